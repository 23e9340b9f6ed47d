"""Measures become flags, and flags decide who is included."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from earnest.screening.sample import Sample
from earnest.store.participants import COMPLETE, PARTIAL
from earnest.study.catalogue import STATUSES
from earnest.study.model import Study, rules_in_force
from earnest.study.rules import Rule


class Flag(NamedTuple):
    participant: str
    rule: Rule
    value: float

    @property
    def sentence(self) -> str:
        return self.rule.sentence(self.value)


@dataclass
class Verdicts:
    table: pd.DataFrame
    """The measures, with `included`, `reasons` and `review`."""
    flags: list[Flag]


def decide(measures: pd.DataFrame, status: pd.Series, rules: Sequence[Rule]) -> Verdicts:
    """A missing measure raises no flag."""
    flags = []
    for rule in (rule for rule in rules if rule.measure in measures):
        values = measures[rule.measure].astype(float).round(9)  # so that 0.1 + 0.2 is not above 0.3
        met = values > rule.threshold if rule.above is not None else values < rule.threshold
        flags += [Flag(str(name), rule, value) for name, value in values[met].items()]
    ended_early = status[status != COMPLETE].map(STATUSES).fillna(STATUSES[PARTIAL])
    sentences = defaultdict(list, {("exclude", name): [reason] for name, reason in ended_early.items()})
    for flag in flags:
        sentences[flag.rule.action, flag.participant].append(flag.sentence)
    people = measures.index.tolist()
    reasons, review = ([" ".join(sentences.get((kind, name), ())) for name in people] for kind in ("exclude", "review"))
    included = np.array([not reason for reason in reasons], dtype=bool)
    return Verdicts(measures.assign(included=included, reasons=reasons, review=review), flags)


def screen(
    versions: Sequence[Study],
    responses: pd.DataFrame,
    measures: pd.DataFrame,
    status: pd.Series,
    sample: Sample | None = None,
) -> Verdicts:
    """Compare people with the sample, by default the finishers among them, and apply the study's rules."""
    finished = status == COMPLETE
    sample = sample or Sample.fit(versions, responses[finished], measures[finished])
    measures = sample.compare(responses, measures)
    # A few trials of a task look like chance, so only a finished task is judged.
    judged = measures.copy()
    for step in (step for study in versions for step in study.steps() if step.finished_column in measures):
        judged.loc[measures[step.finished_column] != 1, list(step.task_columns())] = np.nan
    verdicts = decide(judged, status, rules_in_force(versions))
    verdicts.table[measures.columns] = measures
    return verdicts
