"""How long the questionnaires took. `seconds` and `items` are pages x people."""

import numpy as np

from earnest.measures.arrays import Floats, ratio

FEWEST_FOR_MEDIAN = 10


def reading_time(seconds: Floats, items: Floats) -> Floats:
    """The sum over pages of seconds per item on the page, checks included. Zorowitz et al. (2023).

    It is undefined if a page has no time, since a sum over fewer pages would look fast.
    """
    total: Floats = ratio(seconds, items).sum(0)
    return total


def typical_time(times: Floats) -> float:
    """The sample's median, once ten people have a time."""
    times = times[np.isfinite(times)]
    return float(np.median(times)) if len(times) >= FEWEST_FOR_MEDIAN else np.nan


def speed_factor(times: Floats, typical: float) -> Floats:
    """The sample's median time per item divided by the person's. Above 2 is suspicious. Leiner (2019).

    It is undefined without a time above 0.
    """
    return ratio(typical, np.maximum(times, 0))
