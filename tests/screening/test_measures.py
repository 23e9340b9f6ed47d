from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from earnest.measures import consistency
from earnest.measures.outliers import Mahalanobis
from earnest.measures.trials import at_chance

seeds = st.integers(0, 2**32)


def answers(seed, people, items):
    rng = np.random.default_rng(seed)
    return np.clip(np.round(rng.normal(size=(people, 1)) + rng.normal(size=(people, items)) + 2), 0, 4)


def by_definition(sample, row):
    difference = row - sample.mean(0)
    return np.sqrt(difference @ np.linalg.pinv(np.cov(sample, rowvar=False), hermitian=True, rcond=1e-9) @ difference)


@given(seeds)
def test_mahalanobis_matches_its_definition_with_gaps_and_with_constant_or_repeated_items(seed):
    sample = answers(seed, 60, 6)
    sample = np.column_stack([sample, sample[:, 0], np.ones(60)])
    kept = np.random.default_rng(seed).permutation(8) > 2
    distances = Mahalanobis.fit(sample).distance(np.array([sample[0], np.where(kept, sample[0], np.nan), [np.nan] * 8]))
    expected = (
        by_definition(sample, sample[0]),
        by_definition(sample[:, kept], sample[0, kept]) * np.sqrt(8 / 5),
        np.nan,
    )
    np.testing.assert_allclose(distances, expected, rtol=1e-4)


def test_mahalanobis_needs_30_people_and_is_shrunk_when_items_outnumber_them():
    assert Mahalanobis.fit(answers(0, 29, 3)) is None
    assert Mahalanobis.fit(np.ones((40, 3))) is None
    sample = answers(0, 30, 50)
    sample[0] = np.tile([0, 4], 25)
    distances = Mahalanobis.fit(sample).distance(sample)
    # Unshrunk, everyone would lie at the same distance.
    assert distances.argmax() == 0
    assert distances.std() > 0.1


@given(seeds)
def test_reliability_is_the_mean_over_splits(seed):
    scales = np.split(np.random.default_rng(seed).normal(size=(1, 12)) + np.repeat([0, 2, 4], 4), 3, axis=1)
    halves = [np.isin(range(4), half) for half in combinations(range(4), 2)]
    every = [
        np.corrcoef(
            [[scale[0, half == side].mean() for scale, half in zip(scales, split, strict=True)] for side in (0, 1)]
        )[0, 1]
        for split in product(halves, repeat=3)
    ]
    assert consistency.reliability(scales)[0] == pytest.approx(np.mean(every), abs=0.05)


def test_what_cannot_be_computed_is_missing():
    scales = np.split(np.array([[1.0] * 9, [1, 2, 3] * 2 + [np.nan] * 3, [np.nan] * 9]), 3, axis=1)
    assert np.isnan(consistency.reliability(scales)).all()
    assert np.isnan(consistency.reliability(np.split(answers(0, 5, 8), 2, axis=1))).all()
    np.testing.assert_array_equal(consistency.isd(scales), [0, np.nan, np.nan])
    assert np.isnan(at_chance(np.zeros(1), np.zeros(1), 1 / 3)).all()


@given(seeds)
def test_a_persons_indices_do_not_depend_on_who_is_scored_with_them(seed):
    table = answers(seed, 40, 15)
    table[np.random.default_rng(seed).random(table.shape) < 0.03] = np.nan
    for index in (consistency.isd, consistency.reliability):
        together, alone = (index(np.split(rows, 3, axis=1)) for rows in (table, table[-1:]))
        np.testing.assert_allclose(together[-1:], alone, atol=1e-9)


@given(st.integers(1, 300), st.data())
def test_at_chance_is_the_exact_binomial_test(trials, data):
    correct = data.draw(st.integers(0, trials))
    expected = stats.binomtest(correct, trials, 1 / 3, "greater").pvalue >= 0.05
    assert at_chance(np.array([correct], float), np.array([trials], float), 1 / 3)[0] == expected
