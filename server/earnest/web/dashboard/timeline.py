"""What happened in a person's browser, along the time that they took."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from earnest.store.events import Event
from earnest.web.dashboard.wording import duration

LONGEST_DRAWN_MS = 300_000
"""A longer pause is drawn this long, so that a night's sleep does not squeeze out the rest."""
ANSWERS, AWAY, PAUSED = "Answers", "Away from the page", "Paused over 5 min"
COUNTED = {
    "pastes": "Pasted",
    "copies": "Copied",
    "fullscreen_exits": "Left full screen",
    "scripted_answers": "Input by a script",
}


class Stretch(NamedTuple):
    """In percent of the whole."""

    start: float
    width: float


@dataclass(frozen=True)
class Timeline:
    took: str
    steps: list[tuple[str, str, Stretch]]
    """Each with its time."""
    lanes: list[tuple[str, str, list[Stretch]]]
    """Each with its total."""


def timeline(events: Sequence[Event], hidden_steps: Collection[str]) -> Timeline | None:
    ordered = sorted(events, key=attrgetter("load", "seq"))
    steps: dict[str, tuple[int, int, int]] = {}
    lanes: dict[str, list[tuple[int, int]]] = defaultdict(list, {ANSWERS: [], AWAY: []})
    totals, clock, took = Counter[str](), 0, 0
    for before, event in zip([*ordered[:1], *ordered], ordered, strict=False):
        if event.step in hidden_steps:
            continue
        gap = max(_own_time(event) if event is before else event.at - before.at, 0)
        drawn = min(gap, LONGEST_DRAWN_MS)
        clock, took = clock + drawn, took + gap
        if event.step:
            start, _, spent = steps.get(event.step, (clock - drawn, 0, 0))
            steps[event.step] = start, clock, spent + gap
        for lane, amount in _happenings(before, event, gap):
            totals[lane] += amount
            lanes[lane].append((clock - min(amount, drawn) if lane in (AWAY, PAUSED) else clock, clock))
    if not clock:
        return None

    def placed(start: int, end: int) -> Stretch:
        return Stretch(min(round(100 * start / clock, 1), 99.7), round(100 * (end - start) / clock, 1))

    def total(lane: str) -> str:
        return (
            "never"
            if not totals[lane] and lane == AWAY
            else (duration if lane in (AWAY, PAUSED) else str)(totals[lane])
        )

    return Timeline(
        duration(took),
        [(name, duration(spent), placed(start, end)) for name, (start, end, spent) in steps.items()],
        [(lane, total(lane), sorted({placed(*span) for span in spans})) for lane, spans in lanes.items()],
    )


def _own_time(first: Event) -> int:
    """Nothing marks when the first page appeared, but its answer may say how long it took."""
    data = json.loads(first.data)
    ms = data.get("ms", data.get("rt_ms"))
    return round(ms) if isinstance(ms, int | float) else 0


def _happenings(before: Event, event: Event, gap: int) -> Iterator[tuple[str, int]]:
    page = json.loads(event.page)
    amounts = {
        ANSWERS: event.kind == "trial",
        AWAY: max(page.get("hidden_ms", 0), page.get("unfocused_ms", 0)),
        PAUSED: gap * (gap > LONGEST_DRAWN_MS),
        "Reloaded": event.load != before.load,
        "Script error": event.kind == "error",
        **{lane: page.get(name, 0) for name, lane in COUNTED.items()},
    }
    return ((lane, int(amount)) for lane, amount in amounts.items() if amount)
