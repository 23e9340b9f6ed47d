"""Samples in which it is known who was careless: real, simulated, and real with careless people put in."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from earnest_tasks.survey import Survey  # type: ignore[import-not-found]
from earnest_tasks.survey.answers import PageAnswer  # type: ignore[import-not-found]
from earnest_tasks.survey.players import play  # type: ignore[import-not-found]
from numpy.typing import NDArray

from earnest.measures.arrays import Floats
from earnest.measures.risk_answers import Items
from earnest.simulation.people import Person
from earnest.study.files import LIBRARY
from earnest.study.loading import load_study

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    items: Items
    positions: Floats
    times: Floats | None
    careless: Mask
    symptoms: Floats

    def rows(self, kept: Mask) -> "Sample":
        times = None if self.times is None else self.times[kept]
        return Sample(self.items, self.positions[kept], times, self.careless[kept], self.symptoms[kept])

    def held_out(self) -> "Sample":
        """The half that played no part in choosing the method."""
        people = len(self.careless)
        return self.rows(np.random.default_rng(0).permutation(people) >= people // 2)


def zorowitz(folder: Path) -> Sample:
    scores = pd.read_csv(folder / "expected-screen.csv")
    symptoms = scores[["susd_up", "susd_down", "gad7"]].to_numpy(float).sum(1)
    arrays = _arrays(pd.read_csv(folder / "responses.csv"), folder / "study", "_seconds")
    return Sample(*arrays, scores["checks_failed"].to_numpy() > 0, symptoms)


def schroeders(folder: Path) -> Sample:
    table = pd.read_csv(folder / "responses.csv")
    return Sample(*_arrays(table, folder / "study", "_ms"), table["careless"].to_numpy() > 0, np.zeros(len(table)))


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
    return Sample(*_arrays(table, folder, "_ms"), careless, symptoms)


def battery(folder: Path, careless_share: float) -> Sample:
    """The 209 items, already keyed and untimed. Some people's answers give way to a simulated careless person's."""
    table = pd.read_csv(folder / "items.csv", index_col=0)
    scale = np.unique([name.split("_")[0] for name in table.columns], return_inverse=True)[1]
    positions, options = table.to_numpy(float, copy=True), np.zeros_like(scale)
    for own in np.unique(scale)[:, None] == scale:
        values, positions[:, own] = np.unique(positions[:, own], return_inverse=True)
        options[own] = len(values)
    symptoms = (positions / (options - 1)).mean(1)
    careless = np.arange(len(table)) < careless_share * len(table)
    for row in np.flatnonzero(careless):
        person = Person(str(row), careless=True)
        for item, size in enumerate(options):
            person.progress = item / len(options)
            if person.careless:
                positions[row, item] = person.guess(size)
    return Sample(Items(options, np.zeros(len(scale), bool), scale), positions, None, careless, symptoms)


def without_key(sample: Sample) -> Sample:
    options = sample.items.options
    return replace(sample, items=Items(options, np.zeros(len(options), bool), np.full(len(options), -1)))


def _arrays(table: pd.DataFrame, study: Path, time_suffix: str) -> tuple[Items, Floats, Floats]:
    positions, times, facts = [], [], []
    for path in sorted((study / "instruments").glob("*.toml")):
        key = tomllib.loads(path.read_text("utf-8"))
        values = key["values"]
        for number in range(1, key["items"] + 1):
            positions.append(table[f"{path.stem}_{number}"].map({value: at for at, value in enumerate(values)}))
            scale = next(name for name, scale in key["scales"].items() if number in scale["items"])
            facts.append((len(values), (number in key.get("reversed", ())) != (values[0] > values[-1]), scale))
        times.append(table.filter(regex=rf"^{path.stem}(_\d+)?{time_suffix}$").to_numpy(float))
    options, reversed_, scales = map(np.array, zip(*facts, strict=True))
    items = Items(options, reversed_, np.unique(scales, return_inverse=True)[1])
    return items, np.array(positions, float).T, np.hstack(times)
