"""Whether a person's answers are better explained by reading the questions, or by not reading them."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from earnest.measures.arrays import Floats, ratio

Integers = NDArray[np.intp]

NO_SCALE = -1
FEWEST_ANSWERS = 5
MOST_OPTIONS = 11
SLIP = 0.02
PRIOR_SD = 2
FOLDS = 5
_MOST_STEPS = 50
_LEVELS = np.linspace(-5, 5, 101)


@dataclass(frozen=True)
class Items:
    """What is known of each item."""

    options: Integers
    """How many options it has."""
    reversed: NDArray[np.bool_]
    """Whether its first option scores highest, be it through the key or through values that count down."""
    scale: Integers
    """The number of its scale, or NO_SCALE."""

    def pooled(self, positions: Floats) -> tuple[Floats, Integers]:
        """Positions and numbers of options, with neighbours pooled on a slider or a very long list."""
        if ((positions < 0) | (positions > self.options - 1)).any():
            raise ValueError("A position must be from 0 to one less than the item's number of options.")
        options = np.minimum(self.options, MOST_OPTIONS)
        return np.floor(positions * (options / self.options)), options


@dataclass(frozen=True)
class Reader:
    """How someone who reads the questions answers each item, given their own level on the related ones.

    The level is the mean of the person's standardised, keyed answers to the rest of the item's scale. For an item
    alone in its scale or in none, all other items count, each weighted by the cube of its correlation with the item.
    The chance of option k is proportional to exp(intercept[k] + slope x level x k), an adjacent-category logit with
    normal priors of SD 2, and 2% of answers are slips to any option. Nobody pays for having an unusual level.
    """

    mean: Floats
    sd: Floats
    weights: Floats
    """Items x items: what each row counts towards each column's level."""
    level_sd: Floats
    log_chance: Floats
    """Items x levels x options."""

    @classmethod
    def fit(cls, positions: Floats, options: Integers, items: Items) -> "Reader":
        answered = np.isfinite(positions)
        count = np.maximum(answered.sum(0), 1)
        mean = np.nansum(positions, 0) / count
        sd = _spread(np.nan_to_num(positions - mean), count)
        scores = np.nan_to_num((positions - mean) / sd)
        weights = _weights(scores.T @ scores / np.sqrt(np.outer(count, count)), items)
        levels = _levels(positions, mean, sd, weights)
        level_sd = _spread(levels * answered, count)
        steps = _steps(levels / level_sd)
        log_chance = np.zeros((len(options), len(_LEVELS), options.max()))
        cells = np.nonzero(answered)[1], steps[answered], positions[answered].astype(np.intp)
        counts = np.bincount(np.ravel_multi_index(cells, log_chance.shape), minlength=log_chance.size)
        for size in np.unique(options):
            chances = _option_chances(counts.reshape(log_chance.shape)[options == size, :, :size].astype(float))
            log_chance[options == size, :, :size] = np.log((1 - SLIP) * chances + SLIP / size)
        return cls(mean, sd, weights, level_sd, log_chance)

    def log_likelihood(self, positions: Floats) -> Floats:
        answered = np.isfinite(positions)
        steps = _steps(_levels(positions, self.mean, self.sd, self.weights) / self.level_sd)
        chosen = np.where(answered, positions, 0).astype(np.intp)
        total: Floats = (self.log_chance[np.arange(len(self.mean)), steps, chosen] * answered).sum(1)
        return total


@dataclass(frozen=True)
class AnswerModel:
    """The log-likelihood ratio of not reading to reading, prorated to all items; undefined with fewer than 5 answers.

    A model flatters the people it was fitted to, so in a small sample every newcomer would look careless beside them.
    A checksum of the answers therefore puts everyone, newcomers too, in one of five folds, and each fold is judged by
    a `Reader` fitted to the other four.
    """

    options: Integers
    readers: tuple[Reader, ...]

    @classmethod
    def fit(cls, positions: Floats, options: Integers, items: Items) -> "AnswerModel":
        folds = _folds(positions)
        return cls(options, tuple(Reader.fit(positions[folds != fold], options, items) for fold in range(FOLDS)))

    def evidence(self, positions: Floats) -> tuple[Floats, Floats]:
        """The ratio, and the share of answers that go to the person's favourite position."""
        evidence, favourite = habit(positions, self.options)
        folds = _folds(positions)
        for fold, reader in enumerate(self.readers):
            evidence[folds == fold] -= reader.log_likelihood(positions[folds == fold])
        answered = np.isfinite(positions).sum(1)
        return evidence * ratio(len(self.options), answered * (answered >= FEWEST_ANSWERS)), favourite


def habit(positions: Floats, options: Integers) -> tuple[Floats, Floats]:
    """The log-likelihood of not reading, and the share of answers that go to the person's favourite position.

    Someone who does not read picks positions with chances of their own, whatever the question. Those chances have a
    flat Dirichlet prior, so guessing evenly, keeping to the middle and straight-lining are all one model. Items with
    the same number of options share a habit.
    """
    log_likelihood, favourite = np.zeros((2, len(positions)))
    log_factorial = np.log(np.arange(len(options) + options.max()).clip(1)).cumsum()
    for size in np.unique(options):
        alike = positions[:, options == size]
        counts = np.array([(alike == option).sum(1) for option in range(size)])
        log_likelihood += (
            log_factorial[size - 1] - log_factorial[size - 1 + counts.sum(0)] + log_factorial[counts].sum(0)
        )
        favourite += counts.max(0)
    return log_likelihood, ratio(favourite, np.isfinite(positions).sum(1))


def _folds(positions: Floats) -> Integers:
    return np.array([crc32(row) % FOLDS for row in np.nan_to_num(positions + 1).astype(np.uint8, order="C")], np.intp)


def _spread(centred: Floats, count: Integers) -> Floats:
    """Each column's SD, or 1 where it is constant."""
    sd = np.sqrt((centred**2).sum(0) / count)
    return np.where(sd > 1e-9, sd, 1.0)


def _weights(correlations: Floats, items: Items) -> Floats:
    others = ~np.eye(len(correlations), dtype=bool)
    together = (items.scale[:, None] == items.scale) & (items.scale != NO_SCALE) & others
    keying = np.where(items.reversed[:, None] == items.reversed, 1.0, -1.0)
    return np.where(together.any(0), together * keying, others * correlations**3)


def _levels(positions: Floats, mean: Floats, sd: Floats, weights: Floats) -> Floats:
    answered = np.isfinite(positions)
    total = np.where(answered, (positions - mean) / sd, 0) @ weights
    levels: Floats = total / np.maximum(answered.astype(float) @ np.abs(weights), 1e-9)
    return levels


def _steps(levels: Floats) -> Integers:
    """The nearest of _LEVELS. On a grid, fitting needs only counts and scoring only a look-up."""
    steps: Floats = np.rint((levels - _LEVELS[0]) / (_LEVELS[1] - _LEVELS[0]))
    return np.clip(steps, 0, len(_LEVELS) - 1).astype(np.intp)


def _option_chances(counts: Floats) -> Floats:
    """Fitted chances from counts, both items x levels x options, by Newton's method for all items at once."""
    items, levels, size = counts.shape
    pull = np.outer(_LEVELS, np.arange(size))[:, :, None]
    design = np.concatenate([pull, np.broadcast_to(np.eye(size), (levels, size, size))], axis=2)
    flat, people = design.reshape(-1, size + 1), counts.sum(2, keepdims=True)

    def evaluate(terms: Floats) -> tuple[Floats, Floats]:
        logs = (terms @ flat.T).reshape(counts.shape)
        logs -= logs.max(2, keepdims=True)
        logs -= np.log(np.exp(logs).sum(2, keepdims=True))
        return np.exp(logs), (terms**2).sum(1) / PRIOR_SD**2 / 2 - (counts * logs).sum((1, 2))

    terms = np.zeros((items, size + 1))
    chances, cost = evaluate(terms)
    for _ in range(_MOST_STEPS):
        expected, means = (
            (people * chances).reshape(items, -1),
            np.einsum("ilo,lot->ilt", chances, design, optimize=True),
        )
        slope = (expected - counts.reshape(items, -1)) @ flat + terms / PRIOR_SD**2
        bend = (flat.T * expected[:, None]) @ flat - (people * means).mT @ means + np.eye(size + 1) / PRIOR_SD**2
        step = np.linalg.solve(bend, slope[:, :, None])[:, :, 0]
        if np.abs(step).max() < 1e-8:
            break
        while (overshot := (found := evaluate(terms - step))[1] > cost + 1e-6).any():
            step[overshot] /= 2
        terms, (chances, cost) = terms - step, found
    return chances
