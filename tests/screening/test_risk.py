from dataclasses import replace

import numpy as np
import pytest
from bench.accuracy import risk_samples as samples
from bench.accuracy.risk import auc, risk, risk_without_key, unfairness
from hypothesis import given, settings
from hypothesis import strategies as st

from earnest.measures.risk import FAST, INCONSISTENT, ONE_OPTION, SLOW, Risk
from earnest.measures.risk_answers import NO_SCALE, Items
from support.studies import reference

# Two symptom scales of 8 items, and an attitude scale of 8 with every other item reversed.
SCALE = np.arange(24) // 8
ITEMS = Items(np.full(24, 4), (SCALE == 2) & (np.arange(24) % 2 == 1), SCALE)


def honest(people, seed=0, symptoms=0.0):
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(people, 3)) + np.array([symptoms, symptoms, 1])
    keyed = np.clip(np.round(0.5 + traits[:, SCALE] + rng.normal(0, 0.6, (people, 24))), 0, 3)
    times = rng.lognormal(0, 0.25, (people, 1)) * rng.lognormal(8, 0.4, (people, 24))
    return np.where(ITEMS.reversed, 3 - keyed, keyed), times


@pytest.fixture(scope="module")
def fitted():
    positions, times = honest(300)
    return Risk.fit(positions, ITEMS, times)


def test_zorowitz_failers_are_found_and_symptomatic_passers_spared():
    sample = samples.zorowitz(reference("zorowitz-2023"))
    scores = risk(sample)
    assert auc(scores, sample.careless, sample.symptoms) == pytest.approx(0.73, abs=0.005)
    assert unfairness(scores, sample.careless, sample.symptoms) <= 2


def test_schroeders_is_ranked_as_well_as_by_its_best_published_index():
    sample = samples.schroeders(reference("schroeders-2022"))
    assert auc(risk(sample), sample.careless, sample.symptoms) >= 0.684


def test_simulated_careless_people_are_found_without_times_or_a_key():
    sample = samples.simulated(200, 0.2).without_times()
    for method in (risk, risk_without_key):
        assert auc(method(sample), sample.careless, np.zeros(200)) > 0.9


def test_honest_people_with_severe_symptoms_are_spared(fitted):
    positions, times = honest(300, seed=1, symptoms=2.5)
    assert (fitted.score(positions, times).risk > 0.85).mean() < 0.15
    assert (fitted.score(positions).risk > 0.85).mean() < 0.15


@pytest.mark.parametrize("items", [ITEMS, replace(ITEMS, scale=np.full(24, NO_SCALE))])
def test_newcomers_to_a_small_sample_rank_like_its_members(items):
    assert Risk.fit(honest(30)[0], items).score(honest(300, seed=1)[0]).risk.mean() == pytest.approx(0.5, abs=0.15)


def test_each_kind_of_carelessness_is_named(fitted):
    careful = np.where(ITEMS.reversed, 1.0, np.where(SCALE == 2, 2.0, 0.0))
    zigzag = np.abs(np.arange(24.0) % 6 - 3)
    pace = np.array([[1], [1], [1], [0.3], [10], [0.3]])
    positions = np.array([careful, zigzag, np.full(24, 3.0), careful, careful, zigzag])
    scores = fitted.score(positions, pace * np.full(24, np.exp(8)))
    assert list(scores.reasons[:5]) == ["", INCONSISTENT, ONE_OPTION, FAST, SLOW]
    assert set(scores.reasons[5].split("; ")) == {INCONSISTENT, FAST}
    assert scores.risk[0] < 0.5 < 0.9 < scores.risk[1:].min()


def test_one_long_break_and_the_unit_of_time_change_nothing(fitted):
    positions, times = honest(300)
    expected = fitted.score(positions, times).risk
    times[np.arange(300), (np.log(times) - fitted.pace.usual).argmax(1)] *= 1000
    np.testing.assert_allclose(fitted.score(positions, times).risk, expected)
    seconds = honest(300)[1] / 1000
    np.testing.assert_allclose(Risk.fit(positions, ITEMS, seconds).score(positions, seconds).risk, expected, atol=1e-4)


def test_a_person_scores_the_same_alone_as_in_a_crowd(fitted):
    positions, times = honest(20_000, seed=2)
    crowd = fitted.score(positions, times)
    for row in (0, 9_999, 19_999):
        alone = fitted.score(positions[[row]], times[[row]])
        assert (alone.risk[0], alone.reasons[0]) == (pytest.approx(crowd.risk[row]), crowd.reasons[row])


def test_risk_needs_30_people_with_5_answers(fitted):
    positions, _ = honest(30)
    positions[0, 5:] = np.nan
    assert Risk.fit(positions, ITEMS) is not None
    positions[0, 4] = np.nan
    assert Risk.fit(positions, ITEMS) is None
    scores = fitted.score(positions[:2])
    assert (list(np.isnan(scores.risk)), scores.reasons[0]) == ([True, False], "")


def test_identical_people_tie_with_no_reason():
    same = np.ones((40, 24))
    scores = Risk.fit(same, ITEMS, same).score(same, same)
    assert (set(scores.risk), set(scores.reasons)) == ({0.5}, {""})


def test_values_in_place_of_positions_are_refused():
    with pytest.raises(ValueError, match="position"):
        Risk.fit(honest(30)[0] + 1, ITEMS)


@pytest.mark.filterwarnings("error")
@settings(max_examples=10, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([12, 40]))
def test_any_awkward_sample_is_ranked_whatever_the_order_of_its_rows(seed, count):
    rng = np.random.default_rng(seed)
    items = Items(rng.choice([1, 2, 2, 4, 5, 101], count), rng.random(count) < 0.3, rng.integers(NO_SCALE, 3, count))
    positions = rng.integers(items.options, size=(36, count)).astype(float)
    positions[rng.random(positions.shape) < 0.1] = np.nan
    positions[0], positions[:, 0], positions[:, 1], positions[1] = 0, 0, np.nan, np.nan
    times = rng.choice([np.nan, 0, -1, np.inf, *range(1, 60)], (36, 3))
    times[2], times[:, 0] = np.nan, np.nan
    scores = Risk.fit(positions, items, times).score(positions, times).risk
    assert list(np.isnan(scores)) == list(np.isfinite(positions).sum(1) < 5)
    assert np.nanmean(scores) == pytest.approx(0.5)
    order = rng.permutation(36)
    shuffled = Risk.fit(positions[order], items, times[order])
    np.testing.assert_allclose(shuffled.score(positions, times).risk, scores, atol=1e-4)
