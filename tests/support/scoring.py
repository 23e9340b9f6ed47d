"""`earnest score`, on a table and on what simulated people leave in an export."""

import pandas as pd

from earnest.simulation.people import Person
from earnest.store import participants
from support.commands import earnest


def score(task, trials, folder, fails=False):
    """The scores of a file or a DataFrame, or with `fails` the message."""
    if isinstance(trials, pd.DataFrame):
        trials.to_csv(folder / "trials.csv", index=False)
        trials = folder / "trials.csv"
    output = earnest("score", task, trials, "-o", folder / "scores.csv", fails=fails)
    return output if fails else pd.read_csv(folder / "scores.csv", index_col=0)


def play_and_score(lab, task, each=8):
    """The scores of attentive and of careless people on a task with no settings, held equal to participants.csv."""
    study = lab.publish(f'[[steps]]\ntask = "{task}"')
    people = (Person(str(seed), careless=True) for seed in range(100 * each))
    careless = [person for person in people if person.careless_in_task][:each]
    visitors = [lab.entered() for _ in range(2 * each)]
    attentive = [Person(str(seed), careless=False) for seed in range(each)]
    for visitor, person in zip(visitors, attentive + careless, strict=True):
        visitor.play(person=person).finish()
    with lab.database.read() as connection:
        ids = [lab.credentials.read_token(visitor.token).participant_id for visitor in visitors]
        names = [participants.get(connection, each_id).pseudonym for each_id in ids]
    export = lab.export()
    summary = export["participants"].set_index("participant").loc[names]
    scores = score(task, export.folder / "all" / f"{task}.csv", lab.folder).loc[names]
    for name in next(study.steps()).task.measures():
        pd.testing.assert_series_equal(scores[name], summary[f"{task}_{name}"], check_names=False)
    return scores[:each], scores[each:]
