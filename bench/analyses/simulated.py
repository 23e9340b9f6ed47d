"""People with known parameters for the two-step and beads models. Nothing here uses the code that fits them."""

from itertools import product
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from earnest_tasks.beads.variants import MOST_BEADS, RATIOS, beads_of  # type: ignore[import-not-found]
from earnest_tasks.two_step.players import HybridLearner  # type: ignore[import-not-found]
from earnest_tasks.two_step.schedule import walk  # type: ignore[import-not-found]
from scipy.special import expit, logit

from earnest.measures.arrays import Floats

Rng = np.random.Generator
VARIANTS = list(product(RATIOS, (0, 1), (0, 1)))
PAPER = {"prior_belief": 0.55, "precision": 12, "a_d": -0.53, "a_s": 0.60, "b_d": -0.08, "b_s": 0.11}


def trait_of(people: int, rng: Rng) -> Floats:
    trait = rng.normal(size=people)
    return np.asarray((trait - trait.mean()) / trait.std(ddof=1))


def hybrid_people(trait: Floats, rng: Rng, effect: float = 0) -> pd.DataFrame:
    """Normal on the fitted scales. `effect` is that of the trait on the logit of w."""
    w, alpha1, alpha2, trace, beta1, beta2, stickiness = rng.normal(size=(7, len(trait)))
    shares = {"w": w - 0.3 + effect * trait, "alpha1": alpha1 + 0.2, "alpha2": alpha2 - 0.3, "trace": trace + 0.4}
    betas = {"beta1": np.exp(1.6 + 0.4 * beta1), "beta2": np.exp(1.3 + 0.4 * beta2)}
    return pd.DataFrame(shares).apply(expit).assign(**betas, stickiness=0.7 + 0.5 * stickiness)


def hybrid_players(people: int, rng: Rng) -> pd.DataFrame:
    """The task's own players: not normal, and with one learning rate and one temperature for both stages."""
    learners = (HybridLearner(Random(int(seed)), 0.7) for seed in rng.integers(2**32, size=people))
    rows = [(one.planning, one.rate, one.rate, one.trace, one.beta, one.beta, one.stickiness) for one in learners]
    return pd.DataFrame(rows, columns=["w", "alpha1", "alpha2", "trace", "beta1", "beta2", "stickiness"])


def two_step_trials(people: pd.DataFrame, rng: Rng, trials: int = 201) -> pd.DataFrame:
    w, alpha1, alpha2, trace, beta1, beta2, stickiness = people.to_numpy().T
    count, who, rows = len(people), np.arange(len(people)), []
    chances = np.array([walk(Random(int(seed)), trials, 0.025, 0.25, 0.75) for seed in rng.integers(2**32, size=4)])
    cached, values, last = np.full((count, 2), 0.5), np.full((count, 2, 2), 0.5), np.zeros((count, 2))
    for trial in range(trials):
        planned = values.max(2) @ [[0.7, 0.3], [0.3, 0.7]]
        pulls = beta1[:, None] * (w[:, None] * planned + (1 - w[:, None]) * cached) + stickiness[:, None] * last
        rocket = rng.binomial(1, expit(pulls[:, 1] - pulls[:, 0]))
        planet = rocket ^ rng.binomial(1, 0.3, count)
        alien = rng.binomial(1, expit(beta2 * (values[who, planet, 1] - values[who, planet, 0])))
        reward, value = rng.binomial(1, chances[2 * planet + alien, trial]), values[who, planet, alien]
        cached[who, rocket] += alpha1 * (value - cached[who, rocket]) + alpha1 * trace * (reward - value)
        values[who, planet, alien] += alpha2 * (reward - value)
        last = np.eye(2)[rocket]
        rows.append(np.column_stack([who, np.full(count, trial + 1), rocket, planet, alien, reward]))
    return pd.DataFrame(np.vstack(rows), columns=["participant", "trial", "choice1", "state2", "choice2", "reward"])


def weight_people(trait: Floats, rng: Rng, effect: float = 0) -> pd.DataFrame:
    """`effect` is that of the trait on the log of weight_other."""
    frequent, other, precision = rng.normal(size=(3, len(trait)))
    logs = {"weight_frequent": 0.35 * frequent - 0.2, "weight_other": 0.3 * other + 0.2 * frequent + effect * trait}
    return pd.DataFrame(logs).assign(precision=3.2 + 0.6 * precision).apply(np.exp)


def weight_trials(people: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    table = _beads(len(people), rng)
    frequent, other, precision = people.to_numpy()[table["participant"]].T
    return _rate(table, logit(table["ratio"] / 100) * np.where(table["frequent"], frequent, -other), precision, rng)


def paper_trials(trait: Floats, rng: Rng, effect: float = 1, own_sd: float = 0) -> pd.DataFrame:
    """With PAPER's values, its trait's effects times `effect`, and log weights that also differ by `own_sd`."""
    table = _beads(len(trait), rng)
    means = [PAPER[f"a_{kind}"] + effect * PAPER[f"b_{kind}"] * trait for kind in "ds"]
    log_wd, log_ws = rng.normal(means, own_sd)[:, table["participant"]]
    step = logit(table["ratio"] / 100)
    change = np.where(table["frequent"], log_wd + step, log_ws - step)
    return _rate(table, change + (table["bead"] == 1) * logit(PAPER["prior_belief"]), PAPER["precision"], rng)


def variant_trials(trait: Floats, rng: Rng, draws: Floats, certainty: Floats, effect: float = 0) -> pd.DataFrame:
    """Only the rows with a decision. `draws` (log) and `certainty` (logit) are the means of VARIANTS.

    A round has at least one bead, so Poisson counts suit only means of about 7 or more.
    """
    table = _rounds(len(trait))
    shifts = (effect * trait + rng.normal(0, [[0.2], [0.4]], (2, len(trait))))[:, table["participant"]]
    bead = rng.poisson(np.exp(draws[table["round"] - 1] + shifts[0])).clip(1)
    mean, chose_a = expit(certainty[table["round"] - 1] + shifts[1]), rng.integers(2, size=len(table))
    points = np.round(100 * rng.beta(15 * mean, 15 * (1 - mean)))
    return table.assign(bead=bead, frequent=1, chose_a=chose_a, rating_a=np.where(chose_a, points, 100 - points))


def _rounds(people: int) -> pd.DataFrame:
    rows = [(person, at, *variant) for person in range(people) for at, variant in enumerate(VARIANTS, 1)]
    return pd.DataFrame(rows, columns=["participant", "round", "ratio", "reversed", "replaced"])


def _beads(people: int, rng: Rng) -> pd.DataFrame:
    """About the paper's mean draws."""
    table = _rounds(people)
    draws = (1 + rng.poisson(table["ratio"].map({55: 5, 70: 2.5, 90: 1.5}))).clip(max=MOST_BEADS)
    table = table.assign(draws=draws).loc[table.index.repeat(draws)]
    table = table.assign(bead=table.groupby(level=0).cumcount() + 1).reset_index(drop=True)
    sequences = np.array([beads_of(RATIOS[ratio])[:: 1 - 2 * backwards] for ratio, backwards, _ in VARIANTS])
    return table.assign(frequent=sequences[table["round"] - 1, table["bead"] - 1])


def _rate(table: pd.DataFrame, change: Any, precision: Floats | float, rng: Rng) -> pd.DataFrame:
    log_odds = pd.Series(change).groupby([table["participant"], table["round"]]).cumsum().to_numpy()
    points = np.round(100 * rng.beta(precision * expit(log_odds), precision * expit(-log_odds)))
    return table.assign(rating_a=points, chose_a=np.where(table["bead"] == table["draws"], log_odds > 0, np.nan))
