"""Arithmetic in which what is undefined stays missing."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """top / bottom, and NaN where bottom is 0."""
    return np.asarray(np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom)), dtype=np.float64)
