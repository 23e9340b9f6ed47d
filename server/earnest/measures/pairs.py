"""Whether a person's answers agree on the pairs of items on which the sample's do."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earnest.measures.arrays import Floats, blocks, correlation

FEWEST_PAIRS = 3


@dataclass(frozen=True)
class Pairs:
    """Psychometric synonyms and antonyms, as in R package careless. Meade & Craig (2012).

    Synonyms are the pairs of items whose answers, as given, correlate above a cut-off in the sample; antonyms correlate
    below a negative one. `psychsyn` and `psychant` are the person's correlation across those pairs, always of the later
    item with the earlier, so reruns agree. Low `psychsyn` and high `psychant` are inconsistent.

    A pair with a missing answer is left out. The index is undefined with fewer than three pairs, or when the answers on
    either side do not vary. A constant item is in no pair.
    """

    items: NDArray[np.intp]
    linked: Floats
    """Those items x those items, with 1 where the row is the later of a pair and the column the earlier."""

    @classmethod
    def where(cls, paired: NDArray[np.bool_]) -> "Pairs":
        linked = np.tril(paired, -1)
        items = np.flatnonzero(linked.any(0) | linked.any(1))
        return cls(items, linked[np.ix_(items, items)].astype(float))

    def __len__(self) -> int:
        return int(self.linked.sum())

    def agreement(self, answers: Floats) -> tuple[Floats, Floats]:
        """The index, and the number of pairs that the person answered."""
        given, x = _given_and_values(answers[:, self.items])
        partners, later, later_squared = given @ self.linked, x @ self.linked, x**2 @ self.linked
        products = (
            (partners, given),
            (later, given),
            (partners, x),
            (later_squared, given),
            (partners, x**2),
            (later, x),
        )
        n, *sums = (np.einsum("pi,pi->p", left, right) for left, right in products)
        return correlation(n, *sums), n


def item_correlations(sample: Floats) -> Floats:
    """Items x items, each from the people who answered both."""
    n, total, squares, products = np.zeros((4, sample.shape[1], sample.shape[1]))
    for rows in blocks(len(sample), 5000):
        given, x = _given_and_values(sample[rows])
        n += given.T @ given
        total += x.T @ given
        squares += (x**2).T @ given
        products += x.T @ x
    return correlation(n, total, total.T, squares, squares.T, products)


def _given_and_values(answers: Floats) -> tuple[Floats, Floats]:
    given = np.isfinite(answers)
    return given.astype(float), np.where(given, answers, 0)
