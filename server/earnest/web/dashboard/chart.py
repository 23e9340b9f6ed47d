"""Running totals of arrivals and finishes, as points in a box of 100 by 100."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from earnest.store import overview
from earnest.store.database import Connection
from earnest.store.overview import Group
from earnest.web.dashboard.scope import Scope

INTERVALS = 120
# The axes grow in jumps, so that the picture holds still between updates.
SPANS_IN_MINUTES = (1, 2, 4, 6, 10, 20, 30, 40, 60, 120, 240, 360, 720, 1440, 2880)


class Chart(NamedTuple):
    arrived: str
    finished: str
    right_edge: float
    most: int
    start: int
    span: int


def traffic_chart(connection: Connection, scope: Scope, groups: Sequence[Group]) -> Chart:
    start = min(group.first_arrival for group in groups)
    running = any(group.state == "active" for group in groups)
    elapsed = max(scope.now if running else start, *(group.last_news for group in groups)) - start
    longest = SPANS_IN_MINUTES[-1] * 60_000
    spans = (minutes * 60_000 for minutes in SPANS_IN_MINUTES)
    span = next((span for span in spans if span > elapsed), (elapsed // longest + 1) * longest)
    width = span // INTERVALS

    arrivals: Counter[int | None] = Counter()
    finishes: Counter[int | None] = Counter()
    for arrived, finished, people in overview.traffic(connection, scope.cohort, start, width):
        arrivals[arrived] += people
        finishes[finished] += people
    tops = (digit * 10**power for power in count() for digit in (2, 4, 6, 10, 16))
    most, shown = next(top for top in tops if top >= arrivals.total()), elapsed // width + 1
    lines = (_points(people, shown, most) for people in (arrivals, finishes))
    return Chart(next(lines), next(lines), round(100 * shown / INTERVALS, 2), most, start, span)


def _points(people: Counter[int | None], intervals: int, most: int) -> str:
    points, total = ["0,100"], 0
    for interval in range(intervals):
        total += people[interval]
        points.append(f"{100 * (interval + 1) / INTERVALS:.2f},{100 - 100 * total / most:.2f}")
    return " ".join(points)
