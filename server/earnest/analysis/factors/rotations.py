"""Rotations that take the steps of R's `varimax` and `GPArotation::oblimin`, and so reach the same local optimum.

The Python libraries rotate one matrix at a time, which for a multiverse takes longer than fitting the factors does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earnest.measures.arrays import Floats

MOST_TRIALS = 10_000
_TOLERANCE = 1e-5
_MOST_HALVINGS = 10


class Rotated(NamedTuple):
    loadings: Floats
    correlations: Floats
    """Between the factors."""
    converged: bool = True


def varimax(loadings: Floats) -> Rotated:
    """Kaiser (1958), with his normalisation."""
    normal = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-12)
    turn = identity = np.eye(loadings.shape[1])
    reached = 0.0
    for _ in range(MOST_TRIALS):
        turned = normal @ turn
        left, values, right = np.linalg.svd(normal.T @ (turned**3 - turned * (turned**2).mean(0)))
        turn, before, reached = left @ right, reached, values.sum()
        if settled := bool(reached <= before * (1 + _TOLERANCE)):
            break
    return Rotated(loadings @ turn, identity, settled)


def oblimin(matrices: Sequence[Floats]) -> list[Rotated]:
    """Jennrich's (2002) gradient projection for quartimin, on many matrices with the same number of factors at once.

    The criterion depends on a matrix only through the fourth moments of its rows, whose shape is the same for all.
    """
    count, size = len(matrices), matrices[0].shape[1]
    products = ((matrix[:, :, None] * matrix[:, None, :]).reshape(-1, size * size) for matrix in matrices)
    moments = np.stack([each.T @ each for each in products])
    turns = np.tile(np.eye(size), (count, 1, 1))
    values, slopes = _quartimin(moments, turns)
    steps, halvings = np.full(count, 2.0), np.zeros(count, int)
    for _ in range(MOST_TRIALS):
        steepness = (slopes**2).sum((1, 2))
        if not len(moving := np.flatnonzero(steepness >= _TOLERANCE**2)):
            break
        tried = turns[moving] - steps[moving, None, None] * slopes[moving]
        tried /= np.sqrt((tried**2).sum(1, keepdims=True))
        new_values, new_slopes = _quartimin(moments[moving], tried)
        better = values[moving] - new_values > steepness[moving] * steps[moving] / 2
        taken = better | (halvings[moving] == _MOST_HALVINGS)
        steps[moving] *= np.where(better, 2, np.where(taken, 1, 0.5))
        halvings[moving] = np.where(taken, 0, halvings[moving] + 1)
        moved = moving[taken]
        turns[moved], values[moved], slopes[moved] = tried[taken], new_values[taken], new_slopes[taken]
    return [
        Rotated(matrix @ np.linalg.inv(turn).T, turn.T @ turn, bool(steep < _TOLERANCE**2))
        for matrix, turn, steep in zip(matrices, turns, steepness, strict=True)
    ]


def _quartimin(moments: Floats, turns: Floats) -> tuple[Floats, Floats]:
    """The criterion of each turn, and its gradient among the turns whose columns have length 1."""
    count, size, _ = turns.shape
    axes = np.linalg.inv(turns)  # Row j gives the loadings on factor j.
    squares = (axes[..., None] * axes[..., None, :]).reshape(count, size, -1)
    others = ((squares.sum(1, keepdims=True) - squares) @ moments).reshape(count, size, size, size)
    by_axis = (others @ axes[..., None])[..., 0]
    gradient = -axes.mT @ by_axis @ axes.mT
    return (by_axis * axes).sum((1, 2)) / 4, gradient - turns * (turns * gradient).sum(1, keepdims=True)


def in_order(rotated: Rotated) -> Rotated:
    """As psych presents factors: loadings sum to a positive number, and the one that explains most comes first."""
    loadings, correlations, converged = rotated
    order = np.argsort(-(correlations @ loadings.T @ loadings).diagonal(), kind="stable")
    signed = (np.eye(len(order)) * np.where(loadings.sum(0) < 0, -1, 1))[:, order]
    return Rotated(loadings @ signed, signed.T @ correlations @ signed, converged)
