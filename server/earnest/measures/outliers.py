"""How far a person's answers lie from a sample's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earnest.measures.arrays import Floats, blocks, ratio

FEWEST_PEOPLE = 30
PEOPLE_PER_ITEM = 3
_NULL_VARIANCE = 1e-9
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Mahalanobis:
    """The Mahalanobis distance, not squared, from the sample's mean answers.

    It is 0 or more. High is unusual, which careless people are, and so are people with severe symptoms.

    The covariance is the sample's with at least three people per item, and is shrunk (Ledoit & Wolf 2004) with fewer.
    Below 30 people the distance is undefined. Constant and collinear items are handled by a pseudo-inverse. A person
    with missing answers is measured on the rest, times the square root of items / items answered.
    """

    used: NDArray[np.bool_]
    mean: Floats
    whitening: Floats
    precision: Floats

    @classmethod
    def fit(cls, sample: Floats) -> "Mahalanobis | None":
        given = np.isfinite(sample)
        used = given.sum(0) > 1
        kept = np.ix_(given[:, used].any(1), used)
        centred, given = sample[kept], given[kept]
        people, items = centred.shape
        if people < FEWEST_PEOPLE:
            return None
        mean = centred.sum(0, where=given) / given.sum(0)
        # Missing answers count as the mean, and each item is stretched back to its own variance. Unlike
        # pairwise covariances, this cannot give a negative variance in any direction.
        centred -= mean
        centred[~given] = 0
        centred *= np.sqrt((people - 1) / (given.sum(0) - 1))
        enough = people >= PEOPLE_PER_ITEM * items
        variances, axes = np.linalg.eigh(centred.T @ centred / (people - 1) if enough else _ledoit_wolf(centred))
        if variances[-1] <= 0:
            return None
        floor = variances[-1] * _NULL_VARIANCE
        real = variances > floor
        return cls(used, mean, axes[:, real] / np.sqrt(variances[real]), axes / np.maximum(variances, floor) @ axes.T)

    def distance(self, answers: Floats) -> Floats:
        centred = answers[:, self.used] - self.mean
        missing = np.isnan(centred)
        centred[missing] = 0
        answered = (~missing).sum(1)
        # Filling each gap with its expected value gives exactly the distance on the answered items.
        for count in np.setdiff1d(missing.sum(1), [0, len(self.mean)]):
            alike = np.flatnonzero(answered == len(self.mean) - count)
            for rows in (alike[block] for block in blocks(len(alike), max(1, _CELLS_AT_ONCE // count**2))):
                gaps = np.nonzero(missing[rows])[1].reshape(-1, count)
                pull = np.take_along_axis(centred[rows] @ self.precision, gaps, 1)
                filled = np.linalg.solve(self.precision[gaps[:, :, None], gaps[:, None]], -pull[:, :, None])
                centred[rows[:, None], gaps] = filled[:, :, 0]
        squared: Floats = ((centred @ self.whitening) ** 2).sum(1)
        return np.sqrt(squared * ratio(len(self.mean), answered))


def _ledoit_wolf(centred: Floats) -> Floats:
    # scikit-learn has this, but takes a second to import and is no part of a plain install.
    people, items = centred.shape
    covariance = centred.T @ centred / people
    target = np.trace(covariance) / items * np.eye(items)
    distance = ((covariance - target) ** 2).sum()
    noise = (((centred**2).sum(1) ** 2).mean() - (covariance**2).sum()) / people
    weight = min(noise / distance, 1.0) if distance else 0.0
    shrunk: Floats = (1 - weight) * covariance + weight * target
    return shrunk
