"""From a correlation matrix to rotated factors with their scoring weights."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from earnest.analysis.factors.likelihood import LEAST_UNIQUENESS, Extraction, at_floor, extract, statistics
from earnest.analysis.factors.rotations import Rotated, in_order, oblimin, varimax
from earnest.measures.arrays import Floats

Rotation = Literal["oblimin", "varimax", "schmid-leiman"]
Scores = Literal["regression", "ten-berge"]


class Batch(NamedTuple):
    """Sets of items to be fitted in the same way."""

    correlations: Floats
    n_people: int
    item_sets: Sequence[NDArray[np.intp]]
    n_factors: int
    rotation: Rotation
    scores: Scores


class Solution(NamedTuple):
    names: list[str]
    loadings: Floats
    weights: Floats
    correlations: Floats
    """Between the factors."""
    uniquenesses: Floats
    statistics: dict[str, float]
    converged: bool
    on_bound: bool

    @property
    def verdict(self) -> dict[str, object]:
        problem = "did not converge" if not self.converged else "a uniqueness is at its floor" if self.on_bound else ""
        return {"converged": self.converged, "on_bound": self.on_bound, "problem": problem}


def solve(batch: Batch) -> list[Solution]:
    matrices = [batch.correlations[np.ix_(items, items)] for items in batch.item_sets]
    found = [extract(matrix, batch.n_factors) for matrix in matrices]
    if batch.rotation == "oblimin":
        rotated = oblimin([each.loadings for each in found])
    else:
        rotated = [varimax(each.loadings) for each in found]
        if batch.rotation == "schmid-leiman":  # psych's `omega` starts its oblimin from varimax.
            rotated = oblimin([in_order(each).loadings for each in rotated])
    return [_solution(batch, *each) for each in zip(matrices, found, map(in_order, rotated), strict=True)]


def _solution(batch: Batch, matrix: Floats, found: Extraction, rotated: Rotated) -> Solution:
    loadings, between, converged = rotated
    names = [f"factor_{number}" for number in range(1, batch.n_factors + 1)]
    converged, on_bound = converged and found.converged, bool(at_floor(found.uniquenesses).any())
    if batch.rotation == "schmid-leiman":
        if batch.n_factors == 2:  # Two factors identify a general one only if they load on it equally.
            general = np.sqrt(abs(between[0, 1])) * np.array([1, np.sign(between[0, 1])])
        else:
            upper = extract(between, 1)
            general = upper.loadings[:, 0]
            converged, on_bound = converged and upper.converged, on_bound or bool(at_floor(upper.uniquenesses).any())
        general = general if (loadings @ general).sum() > 0 else -general
        loadings = np.column_stack([loadings @ general, loadings * np.sqrt(1 - general**2)])
        names, between = ["general", *names], np.eye(batch.n_factors + 1)
        unique = np.maximum(1 - (loadings**2).sum(1, keepdims=True), LEAST_UNIQUENESS)
        weights = _whitened(loadings / unique, matrix)  # Anderson and Rubin (1956)
    elif batch.scores == "ten-berge":
        root = _power(between, 0.5)
        weights = _whitened(dposv(matrix, loadings @ root)[1], matrix) @ root
    else:
        weights = dposv(matrix, loadings @ between)[1]
    fit = statistics(found, batch.n_people)
    return Solution(names, loadings, weights, between, found.uniquenesses, fit, converged, on_bound)


def _whitened(weights: Floats, correlations: Floats) -> Floats:
    return weights @ _power(weights.T @ correlations @ weights, -0.5)


def _power(matrix: Floats, exponent: float) -> Floats:
    """Within the matrix's rank, since a Schmid-Leiman general factor is a mixture of its group factors."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-10 * values[-1]
    return np.asarray(vectors[:, kept] * values[kept] ** exponent @ vectors[:, kept].T)
