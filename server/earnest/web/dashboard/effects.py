"""What other rules on one measure would do to the finishers, and the histogram that shows it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple

from earnest.store.overrides import Override
from earnest.store.review import Measured
from earnest.study.rules import Rule

MOST_BARS = 40
TAIL = 0.005
"""This share of people at each end is drawn in the last bar, so that one wild value leaves the rest readable."""


class Mover(NamedTuple):
    value: float
    pseudonym: str
    condition: str


class Tally(NamedTuple):
    finished: int
    now: int
    then: int


class Axis(NamedTuple):
    low: float
    width: float
    bars: int
    whole: bool
    """Whether each bar is one whole number, so that a threshold lies between two bars."""

    @property
    def high(self) -> float:
        return round(self.low + self.width * self.bars, 12)

    @property
    def step(self) -> float:
        return 1 if self.whole else 10.0 ** floor(log10(self.width / 2))

    def percent(self, value: float) -> float:
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0), 100), 2)

    def line(self, rule: Rule) -> float:
        if not self.whole:
            return rule.threshold
        return ceil(rule.threshold) - 0.5 if rule.above is None else floor(rule.threshold) + 0.5

    def ticks(self) -> list[float]:
        every = next(step for step in (1, 2, 5, 10, 20) if self.bars <= 7 * step)
        marks = (self.low + self.width * (at + self.whole / 2) for at in range(self.bars + (not self.whole)))
        return [round(mark, 12) + 0.0 for mark in marks if round(mark / self.width) % every == 0]


@dataclass(frozen=True)
class Effects:
    total: Tally
    by_condition: dict[str, Tally]
    going: list[Mover]
    returning: list[Mover]
    flagged: int
    by_hand: int
    """Those whom the change would have moved, had nobody decided on them."""
    unmeasured: int
    axis: Axis | None
    bars: list[Counter[str]]
    """How many in each would be `flagged` by this rule, `out` for another reason, or `kept`."""


def effects(
    people: Measured, before: Sequence[Rule], after: Sequence[Rule], moved: Rule, decided: Mapping[str, Override]
) -> Effects:
    known = sorted(value for value in people.values if value is not None)
    distinct = set(known)
    was_out, now_out = (_meeting(distinct, [r for r in rules if r.action == "exclude"]) for rules in (before, after))
    flagged = _meeting(distinct, [moved] if moved.action != "ignore" else [])
    groups: list[tuple[str, bool, bool]] = []
    drawn: list[tuple[float, str]] = []
    movers: dict[bool, list[Mover]] = {False: [], True: []}
    by_hand = 0
    for name, condition, value, otherwise in zip(*people, strict=True):
        now, then = not (otherwise or value in was_out), not (otherwise or value in now_out)
        if name in decided:
            by_hand += now != then
            now = then = decided[name].decision == "include"
        groups.append((condition, now, then))
        if value is not None:
            drawn.append((value, "flagged" if value in flagged else "kept" if then else "out"))
            if now != then:
                movers[then].append(Mover(value, name, condition))

    axis = _axis(known, [rule.threshold for rule in before]) if known else None
    going, returning = (sorted(some, key=lambda mover: abs(mover.value - moved.threshold)) for some in movers.values())
    sizes = Counter(groups)
    return Effects(
        _tally(sizes),
        {name: _tally(sizes, name) for name in sorted(set(people.conditions))},
        going,
        returning,
        flagged=sum(value in flagged for value in known),
        by_hand=by_hand,
        unmeasured=len(groups) - len(known),
        axis=axis,
        bars=_bars(axis, drawn) if axis else [],
    )


def _meeting(values: set[float], rules: Sequence[Rule]) -> set[float]:
    return {value for rule in rules for value in filter(rule.met_by, values)}


def _tally(sizes: Counter[tuple[str, bool, bool]], only: str | None = None) -> Tally:
    rows = [(size, size * now, size * then) for (name, now, then), size in sizes.items() if only in (None, name)]
    return Tally(*map(sum, zip((0, 0, 0), *rows, strict=True)))


def _axis(known: Sequence[float], thresholds: Sequence[float]) -> Axis:
    """It does not follow the threshold that is being tried, so the picture holds still under the slider."""
    least, most = min([known[0], *thresholds]), max([known[-1], *thresholds])
    if most - least < MOST_BARS and all(value == int(value) for value in known):
        return Axis(floor(least) - 0.5, 1, max(ceil(most) - floor(least) + 1, 2), whole=True)
    cut = int(len(known) * TAIL)
    low, high = min([known[cut], *thresholds]), max([known[-1 - cut], *thresholds])
    rough = max(high - low, 1e-3, abs(high) / 1000) / MOST_BARS
    width = next(size for step in (1, 2, 5, 10) if (size := step * 10.0 ** floor(log10(rough))) >= rough)
    first = floor(low / width)
    return Axis(round(first * width, 12), width, max(ceil(high / width) - first, 2), whole=False)


def _bars(axis: Axis, drawn: Sequence[tuple[float, str]]) -> list[Counter[str]]:
    bars = [Counter[str]() for _ in range(axis.bars)]
    low, width = axis.low, axis.width
    for (at, fate), size in Counter([(int((value - low) / width + 1e-9), fate) for value, fate in drawn]).items():
        bars[min(max(at, 0), axis.bars - 1)][fate] += size
    return bars
