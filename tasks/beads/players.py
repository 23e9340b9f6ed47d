"""Attentive people are Bayesian, with their own weights on the log likelihood ratio; careless ones ignore the beads."""

import math
from collections.abc import Iterator
from typing import Any

from earnest.simulation.people import Act, Person

from . import Beads, Round
from .variants import JAR_SIZE, MOST_BEADS

Move = tuple[int, int | None]
"""Points for the jar on the right, and the side chosen if any."""


def play(task: Beads, view: dict[str, Any], person: Person) -> Iterator[Act]:
    yield from person.instructions(pages=3)
    careless = person.careless_in_task
    for at, plan in enumerate(view["rounds"]):
        start = 50
        for bead, (right, side) in enumerate(_guess(person) if careless else _observe(plan, person), 1):
            rt_ms, moves = person.time(900 if careless else 3200), int(right != start)
            data = {"right": right, "start": start, "moves": moves, "side": side, "rt_ms": rt_ms}
            yield Act(
                "trial", data | {"device": person.pointer}, rt_ms + task.draw_ms, at * MOST_BEADS + bead, 1 + moves
            )
            if side is not None:
                break
            start = right if task.slider_start == "previous" else 50


def _observe(plan: Round, person: Person) -> Iterator[Move]:
    rng = person.rng
    weights = [math.exp(0.3 * person.trait(f"beads_{kind}")) for kind in ("other", "frequent")]
    haste = 0.9 * person.trait("beads_haste")
    step = math.log(plan["ratio"] / (JAR_SIZE - plan["ratio"])) * (1 if plan["side_a"] else -1)
    log_odds = 0.0
    for bead, frequent in enumerate(plan["beads"], 1):
        log_odds += weights[frequent] * (step if frequent else -step)
        felt = log_odds + rng.gauss(0, 0.15)
        # Surer people stop sooner, and everyone tires. The constants give the paper's mean draws.
        stops = rng.random() < _logistic(haste - 3.1 + 1.25 * abs(felt) ** 0.5 + 0.8 * math.log(bead))
        slips = rng.random() < 0.01
        yield round(100 * _logistic(felt)), int((felt > 0) != slips) if stops or bead == MOST_BEADS else None


def _guess(person: Person) -> Iterator[Move]:
    for bead in range(1, MOST_BEADS + 1):
        right = 50 if person.kind == "straightliner" else person.rng.randint(0, 100)
        yield right, person.guess(2) if person.rng.random() < 0.6 or bead == MOST_BEADS else None


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
