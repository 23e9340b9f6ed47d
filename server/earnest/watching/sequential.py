"""Tests that may be repeated after every person: e-processes, which average a likelihood ratio over every point at
which trouble could have begun (the Shiryaev-Roberts form of CUSUM).

While nothing is wrong the evidence is a supermartingale that starts at 1. By Ville's inequality it then reaches
1/alpha with a chance of at most alpha, however long the study runs and however often anyone looks.
"""

from collections.abc import Sequence
from typing import NamedTuple

AT_THE_START = 0.15
"""The prior chance that trouble is there from the first person."""
OVERWHELMING = 1e12
Z_95 = 1.959964


class Evidence(NamedTuple):
    strength: float
    """The highest that the e-process has been."""
    stretch: slice
    """The observations that did most to raise it."""


def rate_above(hits: Sequence[bool], limit: float) -> Evidence:
    """Half the limit's odds against twice them, which for a limit of a third is 20% against 50%.

    The error bound holds for any rate up to the lower one. A rate that stays above the limit is always found.
    """
    usual, raised = (odds / (1 + odds) for odds in (limit / (1 - limit) / 2, limit / (1 - limit) * 2))
    return _evidence(hits, raised / usual, (1 - raised) / (1 - usual), early=200)


def often_first(wins: Sequence[bool]) -> Evidence:
    """A sign test: a fair coin against one that wins three times in four, most likely from the start."""
    return _evidence(wins, 1.5, 0.5, early=5)


def _evidence(hits: Sequence[bool], if_hit: float, if_not: float, early: int) -> Evidence:
    """The rest of the prior keeps (1 + n / early) ** -0.5 of its weight for after the n-th observation."""
    begun, unbegun, cusum, start = 0.0, 1.0, 1.0, 0
    best = Evidence(1.0, slice(0, 0))
    for seen, hit in enumerate(hits, 1):
        ratio, later = if_hit if hit else if_not, (1 - AT_THE_START) * (1 + seen / early) ** -0.5
        begun, unbegun, cusum = (begun + unbegun - later) * ratio, later, cusum * ratio
        if cusum <= 1:
            cusum, start = 1.0, seen
        elif begun + unbegun > best.strength:
            best = Evidence(begun + unbegun, slice(start, seen))
            if best.strength > OVERWHELMING:
                break
    return best


def interval(hits: int, size: int) -> tuple[float, float]:
    """Wilson's 95% interval, for showing. Unlike the tests above, it allows for only one look."""
    spread = Z_95 * (hits * (size - hits) / size + Z_95**2 / 4) ** 0.5
    middle, whole = hits + Z_95**2 / 2, size + Z_95**2
    return max((middle - spread) / whole, 0.0), min((middle + spread) / whole, 1.0)
