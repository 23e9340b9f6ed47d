"""Values that are no answer to a rating, such as -99."""

import numpy as np

from earnest.measures.arrays import Floats
from earnest.measures.outliers import FEWEST_PEOPLE
from earnest.measures.risk_answers import MOST_OPTIONS

_GAP, _MOST_CODES = 4, 3


def least_gap(people: int) -> int:
    """How far from the others a value must lie. In a small sample, real options go unchosen."""
    return _GAP if people >= FEWEST_PEOPLE else MOST_OPTIONS


def usual_run(answers: Floats, gap: int) -> tuple[float, float] | None:
    """The ends of a short run of values that holds the answers, if a few other values lie `gap` or more from it."""
    seen, counts = np.unique(answers[np.isfinite(answers)], return_counts=True)
    if not len(seen):
        return None
    runs = (np.diff(seen, prepend=seen[0]) >= gap).cumsum()
    usual = seen[runs == np.argmax(np.bincount(runs, counts) * (np.bincount(runs) > 1))]
    apart = len(usual) > 1 and 0 < len(seen) - len(usual) <= _MOST_CODES and usual[-1] - usual[0] < MOST_OPTIONS
    return (usual[0], usual[-1]) if apart else None
