"""Who was lost between consent and the clean data, and why. The report's figure and prose both count from this."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from earnest.screening.decisions import Flag
from earnest.store.participants import COMPLETE, WITHDRAWN
from earnest.study.rules import Rule


class Tally(NamedTuple):
    rule: Rule
    met: int
    """Finishers who met the rule."""
    first: int
    """Those of them who are excluded, and met no earlier rule."""


@dataclass(frozen=True)
class Flow:
    consented: int
    ended_early: dict[str, int]
    """By status."""
    finished: int
    tallies: list[Tally]
    unreadable: int
    excluded_by_hand: int
    """Excluded although they met no rule."""
    kept_by_hand: int
    """Included although they met one."""
    included: int

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        rules: Sequence[Rule],
        flags: Sequence[Flag],
        withdrawn: int,
        unreadable: Collection[str],
    ) -> "Flow":
        """The table's `included` has the last word, so the counts add up whoever decided it."""
        finishers, included = set(table.index[table["status"] == COMPLETE]), set(table.index[table["included"]])
        met: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for flag in flags:
            met[flag.rule.measure, flag.rule.test, flag.rule.action].add(flag.participant)
        unexplained, kept, tallies = finishers - included - set(unreadable), set[str](), []
        for rule in rules:
            people = met[rule.measure, rule.test, rule.action] & finishers
            excluding = people if rule.action == "exclude" else set()
            tallies.append(Tally(rule, len(people), len(excluding & unexplained)))
            unexplained -= excluding
            kept |= excluding & included
        early = {str(status): count for status, count in table["status"].value_counts().items() if status != COMPLETE}
        return cls(
            consented=len(table) + withdrawn,
            ended_early=early | ({WITHDRAWN: withdrawn} if withdrawn else {}),
            finished=len(finishers),
            tallies=tallies,
            unreadable=len(finishers.intersection(unreadable) - included),
            excluded_by_hand=len(unexplained),
            kept_by_hand=len(kept),
            included=len(included),
        )

    @property
    def excluded(self) -> int:
        return self.finished - self.included

    @property
    def excluding(self) -> list[Tally]:
        return [tally for tally in self.tallies if tally.rule.action == "exclude"]
