"""Samples in which it is known who was careless: real, simulated, and real with careless people put in."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from earnest_tasks.survey import Survey  # type: ignore[import-not-found]
from earnest_tasks.survey.answers import PageAnswer  # type: ignore[import-not-found]
from earnest_tasks.survey.players import play  # type: ignore[import-not-found]
from numpy.typing import NDArray

from bench.screening import write_keys
from earnest.measures.arrays import Floats
from earnest.simulation.people import Person
from earnest.study.files import LIBRARY
from earnest.study.loading import load_study

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    responses: pd.DataFrame
    study: Path
    careless: Mask
    symptoms: Floats

    def held_out(self) -> "Sample":
        """The half that played no part in choosing the method."""
        people = len(self.careless)
        kept = np.random.default_rng(0).permutation(people) >= people // 2
        return Sample(self.responses[kept], self.study, self.careless[kept], self.symptoms[kept])

    def times(self) -> pd.DataFrame:
        return self.responses.filter(regex="_(ms|seconds)$")

    def without_times(self) -> "Sample":
        return replace(self, responses=self.responses.drop(columns=self.times().columns))


def zorowitz(folder: Path) -> Sample:
    scores = pd.read_csv(folder / "expected-screen.csv")
    symptoms = scores[["susd_up", "susd_down", "gad7"]].to_numpy(float).sum(1)
    failed = scores["checks_failed"].to_numpy() > 0
    return Sample(pd.read_csv(folder / "responses.csv"), folder / "study", failed, symptoms)


def schroeders(folder: Path) -> Sample:
    table = pd.read_csv(folder / "responses.csv")
    return Sample(table, folder / "study", table["careless"].to_numpy() > 0, np.zeros(len(table)))


def simulated(people: int, careless_share: float) -> Sample:
    """The people of `earnest simulate`, in the starter study."""
    folder = LIBRARY / "templates" / "starter"
    steps = list(load_study(folder, keys_only=True).steps())
    careless = np.arange(people) < careless_share * people
    rows = []
    for number in range(people):
        person, row = Person(str(number), careless[number]), dict[str, Any]()
        for done, step in enumerate(steps):
            if isinstance(task := step.task, Survey):
                person.progress = done / len(steps)
                schedule = task.schedule(person.rng, number)
                acts = play(task, task.view(schedule, {}), person)
                row |= task.responses(schedule, {a.trial: PageAnswer.model_validate(a.data) for a in acts if a.trial})
        rows.append(row)
    table = pd.DataFrame(rows)
    symptoms = table.filter(regex=r"^(unease|mood)_\d+$").to_numpy(float).sum(1)
    return Sample(table, folder, careless, symptoms)


def battery(folder: Path, careless_share: float, scratch: Path) -> Sample:
    """The 209 items, already keyed and untimed. Some people's answers give way to a simulated careless person's."""
    table = pd.read_csv(folder / "items.csv", index_col=0).rename(columns=str.lower)
    scales = [name.split("_")[0] for name in table.columns]
    values = {scale: np.unique(table.filter(regex=f"^{scale}_")) for scale in scales}
    answers, options = table.to_numpy(float, copy=True), [values[scale] for scale in scales]
    symptoms = np.mean(
        [np.searchsorted(own, given) / (len(own) - 1) for own, given in zip(options, answers.T, strict=True)], 0
    )
    careless = np.arange(len(table)) < careless_share * len(table)
    for row in np.flatnonzero(careless):
        person = Person(str(row), careless=True)
        for item, own in enumerate(options):
            person.progress = item / len(options)
            if person.careless:
                answers[row, item] = own[person.guess(len(own))]
    study = write_keys(
        scratch / folder.name, {name: (scales.count(name), own.tolist()) for name, own in values.items()}
    )
    return Sample(pd.DataFrame(answers, table.index, table.columns), study, careless, symptoms)
