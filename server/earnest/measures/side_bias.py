"""Whether a person leans to the first options or to the last, whatever the question."""

from dataclasses import dataclass

import numpy as np

from earnest.measures.arrays import Floats, blocks, evenly_spaced
from earnest.measures.outliers import FEWEST_PEOPLE
from earnest.measures.risk_answers import FEWEST_ANSWERS, NO_SCALE, Items

MOST_PEOPLE = 2000
_ROUNDS = 20
_MOST_STEPS = 50
_PEOPLE_PER_PASS = 200


@dataclass(frozen=True)
class SideBias:
    """The person's intercept in a cumulative-logit model of option position. Zorowitz et al. (2023).

    The log odds of choosing beyond a position are the person's intercept + their level on the item's scale - the item's
    cut-point there; a level counts negatively where the first option scores highest. Intercepts and levels have
    standard normal priors and are posterior modes. Cut-points are fitted in turn with them, to at most 2,000 evenly
    spaced people, whose mean intercept is 0. Positive leans to the last options, which are on the right.

    Missing answers and items in no scale are left out. It is undefined below 30 people, for a person with fewer than 5
    answers, and with a single scale that has no reversed item, where a lean cannot be told from a level.
    """

    items: Items
    odds: Floats
    """Items x cut-points, as exp(cut-point), from 0 below the first option to infinity above the last."""

    @classmethod
    def fit(cls, positions: Floats, items: Items) -> "SideBias | None":
        rows = np.flatnonzero(_enough(positions, items))
        if len(rows) < FEWEST_PEOPLE or not can_tell_bias(items):
            return None
        sample, options = items.pooled(positions[evenly_spaced(rows, MOST_PEOPLE)])
        cuts, design = np.arange(options.max() + 1), _design(items)
        given = np.isfinite(sample).astype(float)
        # Half an answer more for each option keeps the cut-points finite and apart.
        beyond = ((sample[:, :, None] >= cuts).sum(0) + (options[:, None] - cuts) / 2).clip(0)
        share = beyond / beyond[:, :1]
        with np.errstate(divide="ignore"):
            odds = 1 / share - 1
        terms = np.zeros((len(sample), len(design)))
        for _ in range(_ROUNDS):
            terms += _newton_step(terms, design, *_bounds(odds, sample))
            terms -= terms.mean(0)
            odds = _refit(odds, np.exp(terms @ design), given, share)
        return cls(items, odds)

    def intercepts(self, positions: Floats) -> Floats:
        design, (pooled, _) = _design(self.items), self.items.pooled(positions)
        terms = np.zeros((len(positions), len(design)))
        for rows in blocks(len(positions), _PEOPLE_PER_PASS):
            bounds = _bounds(self.odds, pooled[rows])
            for _ in range(_MOST_STEPS):
                terms[rows] += (step := _newton_step(terms[rows], design, *bounds))
                if np.abs(step).max(initial=0) < 1e-4:  # The error left is about the square of the last step.
                    break
        return np.where(_enough(positions, self.items), terms[:, 0], np.nan)


def can_tell_bias(items: Items) -> bool:
    return len({kind for kind in zip(items.scale, items.reversed, strict=True) if kind[0] != NO_SCALE}) > 1


def _enough(positions: Floats, items: Items) -> np.ndarray:
    return np.asarray((np.isfinite(positions) & (items.scale != NO_SCALE)).sum(1) >= FEWEST_ANSWERS)


def _design(items: Items) -> Floats:
    """The intercept and then each scale's level x items."""
    scaled = items.scale != NO_SCALE
    member = np.unique(items.scale[scaled])[:, None] == items.scale
    return np.vstack([scaled, member * np.where(items.reversed, -1.0, 1.0)])


def _bounds(odds: Floats, positions: Floats) -> tuple[Floats, Floats]:
    """The cut-points below and above each answer. A missing one could lie anywhere."""
    given, item = np.isfinite(positions), np.arange(len(odds))
    chosen = np.where(given, positions, 0).astype(np.intp)
    return odds[item, chosen], odds[item, np.where(given, chosen + 1, -1)]


def _newton_step(terms: Floats, design: Floats, lower: Floats, upper: Floats) -> Floats:
    own = np.exp(terms @ design)
    past_lower, past_upper = own / (own + lower), own / (own + upper)
    slope = (1 - past_lower - past_upper) @ design.T - terms
    bend = past_lower * (1 - past_lower) + past_upper * (1 - past_upper)
    # Levels are linked only through the intercept, so no matrix need be inverted.
    links, bends = bend @ design[1:].T, bend @ np.abs(design).T + 1
    shares = links / bends[:, 1:]
    intercept = (slope[:, 0] - (shares * slope[:, 1:]).sum(1)) / (bends[:, 0] - (shares * links).sum(1))
    step = np.column_stack([intercept, slope[:, 1:] / bends[:, 1:] - shares * intercept[:, None]])
    shortened: Floats = step / np.maximum(np.abs(step).max(1, keepdims=True), 1)
    return shortened


def _refit(odds: Floats, own: Floats, given: Floats, share: Floats) -> Floats:
    """Moves each cut-point by a Newton step towards predicting the share of people beyond it."""
    moved = odds.copy()
    for cut in range(1, odds.shape[1] - 1):
        past = given * own / (own + odds[:, cut])
        excess = past.sum(0) - share[:, cut] * given.sum(0)
        moved[:, cut] *= np.exp((excess / ((past * (1 - past)).sum(0) + 1e-9)).clip(-1, 1))
    return np.sort(moved)
