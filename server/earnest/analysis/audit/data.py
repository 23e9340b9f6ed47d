"""What an audit is given, and who each kind of screening drops."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from earnest.analysis.audit.draws import Mask
from earnest.columns import Column

CHECKS = Column(
    "Failed checks that count as failing: 1 or 2. It is 0 where only the tasks' rules count, or nothing", "integer"
)


class Screening(NamedTuple):
    name: str
    checks: int
    dropped: Mask


@dataclass(frozen=True)
class Data:
    """Every table has the same row for each person. What is unknown is NaN."""

    title: str
    scores: pd.DataFrame
    items: Mapping[str, pd.DataFrame]
    """For each scale, what its items count."""
    cutoffs: Mapping[str, float]
    behaviours: pd.DataFrame
    """Task measures and model parameters."""
    findings: list[str]
    """The behaviours that are not there just to catch carelessness. Only these are counted in the answer."""
    signs: pd.DataFrame
    """Screening measures, each turned so that high is suspicious."""
    checks_failed: pd.Series | None
    """None if the study has no checks."""
    task_failed: pd.Series | None
    """None if no task has a rule that excludes."""
    side_bias: pd.Series | None = None
    notes: tuple[str, ...] = ()
    mode: str = "live"
    """Unless it is live, these are not real people."""
    by_hand: pd.Series | None = None
    """Whether each person is included, where someone decided by hand. Every screening follows it."""

    @cached_property
    def failers(self) -> dict[int, Mask]:
        """Who counts as careless, by `CHECKS`."""
        if self.checks_failed is None:
            return {} if self.task_failed is None else {0: self.task_failed.to_numpy(bool)}
        return {least: (self.checks_failed >= least).to_numpy() for least in (1, 2)}

    @cached_property
    def screenings(self) -> list[Screening]:
        survey = [Screening("survey", checks, failed) for checks, failed in self.failers.items() if checks]
        task = [] if self.task_failed is None else [Screening("task", 0, self.task_failed.to_numpy(bool))]
        both = [Screening("both", s.checks, s.dropped | t.dropped) for s in survey for t in task]
        nobody = Screening("none", 0, np.zeros(len(self.scores), bool))
        screenings = [*task, *survey, *both]
        if self.by_hand is not None:
            kept, dropped = (self.by_hand == 1).to_numpy(), (self.by_hand == 0).to_numpy()
            screenings = [each._replace(dropped=each.dropped & ~kept | dropped) for each in screenings]
        return sorted([nobody, *screenings], key=lambda screening: screening.checks)

    @property
    def strictest(self) -> Screening:
        return [screening for screening in self.screenings if screening.checks < 2][-1]
