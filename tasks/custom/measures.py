"""What every custom step measures, and the study's own scores."""

import pandas as pd

from earnest.columns import FOUND

from . import Custom


def measure(task: Custom, table: pd.DataFrame) -> pd.DataFrame:
    counted = table[table["counted"] == 1]
    people = counted["participant"]
    measures = pd.DataFrame(
        {
            "n_trials": people.groupby(people).size(),
            "restarts": table.groupby("participant", sort=False)["attempt"].nunique() - 1,
            "aborted": (counted["attempt_ending"] == "aborted").groupby(people).max().astype(float),
        }
    )
    names = list({name: None for score in task.scores.values() for name in score.columns()})
    cells = counted.reindex(columns=[FOUND + name for name in names]).astype(object)
    trials = [dict(zip(names, row, strict=True)) for row in cells.where(cells.notna(), None).to_numpy().tolist()]
    by_person = {person: [trials[row] for row in rows] for person, rows in people.groupby(people).indices.items()}
    for name, score in task.scores.items():
        measures[name] = pd.Series({person: score.of_trials(own) for person, own in by_person.items()}, dtype=float)
    return measures
