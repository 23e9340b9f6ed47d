"""Attentive people learn by a risk-sensitive temporal-difference rule; careless ones ignore the fish."""

import math
from collections.abc import Iterator
from typing import Any

from earnest.simulation.people import Act, Person

from . import OPTIONS, Reversal


def play(task: Reversal, view: dict[str, Any], person: Person) -> Iterator[Act]:
    yield from person.instructions(pages=3)
    rng = person.rng
    beta = max(2.0, rng.gauss(7, 2))
    after_gain, after_loss = rng.betavariate(5, 3), rng.betavariate(5, 3)
    values = [0.5] * len(OPTIONS)
    for trial, rewards in enumerate(view["rewards"], 1):
        if person.careless_in_task:
            choice, rt_ms = person.guess(len(OPTIONS)), person.time(260)
        else:
            choice, rt_ms = rng.choices(OPTIONS, [math.exp(beta * value) for value in values])[0], person.time(620)
        error = rewards[choice] - values[choice]
        values[choice] += (after_gain if error > 0 else after_loss) * error
        yield Act("trial", {"choice": choice, "rt_ms": rt_ms, "device": person.device}, rt_ms + task.feedback_ms, trial)
