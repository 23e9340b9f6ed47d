"""Whether a person answers the items of a scale alike. Each scale is a people x items array of keyed answers."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np

from earnest.measures.arrays import Floats, ratio

SPLITS = 1000
_PEOPLE_PER_PASS = 32  # keeps people x scales x splits in the processor's cache


def isd(scales: Sequence[Floats]) -> Floats:
    """Individual standard deviation: the sum over scales of the sample SD of the person's answers.

    It is 0 or more, and high is inconsistent. Missing answers are left out; with fewer than two answers in any scale
    it is undefined, since a sum over fewer scales would look consistent. Marjanovic et al. (2015).
    """
    total = np.zeros(len(scales[0]))
    for answers in scales:
        count = np.isfinite(answers).sum(1)
        deviations = answers - ratio(np.nansum(answers, 1), count)[:, None]
        total += np.sqrt(ratio(np.nansum(deviations**2, 1), np.maximum(count - 1, 0)))
    return total


def reliability(scales: Sequence[Floats], seed: int = 0) -> Floats:
    """Resampled personal reliability: split each scale at random into halves, correlate the two half means across
    scales, and average over 1,000 splits.

    It runs from -1 to 1, and low is inconsistent. A split counts when three or more scales have an answer in both
    halves and both sets of means vary; with no such split it is undefined. Curran (2016).
    """
    rng = np.random.default_rng(seed)
    halves = [_splits(answers.shape[1], rng) for answers in scales]
    result = np.full(len(scales[0]), np.nan)
    for start in range(0, len(result), _PEOPLE_PER_PASS) if len(scales) >= 3 else ():
        rows = slice(start, start + _PEOPLE_PER_PASS)
        first = np.stack([_half_means(answers[rows], half) for answers, half in zip(scales, halves, strict=True)])
        second = np.stack([_half_means(answers[rows], 1 - half) for answers, half in zip(scales, halves, strict=True)])
        r = _correlation_across_scales(first, second)
        result[rows] = ratio(np.nansum(r, 1), np.isfinite(r).sum(1))
    return result


def _splits(items: int, rng: np.random.Generator) -> Floats:
    """Items x splits, with 1 for the first half."""
    if comb(items, items // 2) > 20 * SPLITS:
        return rng.permuted(np.tile(np.arange(items) < items // 2, (SPLITS, 1)), axis=1).T.astype(float)
    # Using each possible split equally often takes most of the chance out of the average.
    every = np.eye(items)[list(combinations(range(items), items // 2))].sum(1)
    chosen: Floats = every[rng.permutation(np.resize(rng.permutation(len(every)), SPLITS))].T
    return chosen


def _half_means(answers: Floats, half: Floats) -> Floats:
    given = np.isfinite(answers)
    if given.all():
        return answers @ ratio(half, half.sum(0))
    return ratio(np.where(given, answers, 0) @ half, given @ half)


def _correlation_across_scales(first: Floats, second: Floats) -> Floats:
    unpaired = np.isnan(first + second)
    first[unpaired] = second[unpaired] = 0
    count = len(first) - unpaired.sum(0)

    def comoment(x: Floats, y: Floats) -> Floats:
        result: Floats = np.einsum("spk,spk->pk", x, y) - ratio(x.sum(0) * y.sum(0), count)
        return result

    spread_first, spread_second = comoment(first, first), comoment(second, second)
    defined = (count >= 3) & (spread_first > 1e-9) & (spread_second > 1e-9)
    return ratio(comoment(first, second), np.sqrt(np.where(defined, spread_first * spread_second, 0)))
