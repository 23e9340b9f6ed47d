"""Likelihoods of the mixed regressions, with the derivatives that the Laplace approximation and its gradient need.

Every array is people x cells. A cell of weight 0 is padding.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import digamma, expit, gammaln, logit, polygamma

from earnest.measures.arrays import Floats


class Terms(NamedTuple):
    """The log likelihood up to a constant, and how it changes with the linear predictor."""

    value: Floats
    slope: Floats
    information: Floats
    """Minus the second derivative."""
    skew: Floats
    """The derivative of `information`."""


@dataclass(frozen=True)
class Family:
    outcome: Floats
    weight: Floats
    has_precision: ClassVar[bool] = False

    def terms(self, eta: Floats, log_precision: float) -> Terms:
        raise NotImplementedError


class Binomial(Family):
    """`outcome` successes in `weight` tries, with a logit link."""

    def terms(self, eta: Floats, log_precision: float) -> Terms:
        p = expit(eta)
        information = self.weight * p * (1 - p)
        value = self.outcome * eta - self.weight * np.logaddexp(0, eta)
        return Terms(value, self.outcome - self.weight * p, information, information * (1 - 2 * p))


class Poisson(Family):
    """Counts, with a log link."""

    def terms(self, eta: Floats, log_precision: float) -> Terms:
        seen, expected = self.weight * self.outcome, self.weight * np.exp(eta)
        return Terms(seen * eta - expected, seen - expected, expected, expected)


class Beta(Family):
    """Shares strictly between 0 and 1, with a logit link and one precision."""

    has_precision = True

    def terms(self, eta: Floats, log_precision: float) -> Terms:
        precision, mean = np.exp(log_precision), expit(eta)
        a, b = precision * mean, precision * expit(-eta)
        value = gammaln(precision) - gammaln(a) - gammaln(b) + a * np.log(self.outcome) + b * np.log1p(-self.outcome)
        # The chain rule: l1 to l3 are the value's derivatives by a, and a1 to a3 those of a by eta.
        l1 = logit(self.outcome) - digamma(a) + digamma(b)
        l2, l3 = -polygamma(1, a) - polygamma(1, b), polygamma(2, b) - polygamma(2, a)
        a1 = a * b / precision
        a2, a3 = a1 * (1 - 2 * mean), a1 * (1 - 6 * a1 / precision)
        derivatives = l1 * a1, -(l2 * a1**2 + l1 * a2), -(l3 * a1**3 + 3 * l2 * a1 * a2 + l1 * a3)
        return Terms(*(self.weight * each for each in (value, *derivatives)))
