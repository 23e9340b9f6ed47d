"""Two down, one up, on the log of the number of extra dots. static/staircase.js is its twin, for the browser."""

import math
from typing import NamedTuple

CELLS = 25 * 25
BASE_DOTS = CELLS // 2
FLOOR = 1.0


class Staircase(NamedTuple):
    level: float = 4.25
    run: int = 0
    """Correct answers since the last step."""

    def after(self, trial: int, correct: bool) -> "Staircase":
        """Where it stands for the trial after this one. Practice trials count."""
        if correct and not self.run:
            return Staircase(self.level, 1)
        coming = trial + 1
        step = 0.4 if coming <= 6 else 0.2 if coming <= 11 else 0.1
        return Staircase(max(FLOOR, round(self.level + (-step if correct else step), 2)))


def extra_dots(level: float) -> int:
    """The level has no ceiling, but a box can be no more than full."""
    return round(math.exp(min(level, math.log(CELLS - BASE_DOTS))))
