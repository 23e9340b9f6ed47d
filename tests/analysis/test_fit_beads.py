import numpy as np
import pandas as pd
import pytest
from bench.analyses import recovery, simulated
from earnest_tasks.beads import model_paper
from earnest_tasks.beads.model_ratings import rated
from earnest_tasks.beads.model_stopping import predicted_draws
from scipy import stats

import earnest
from support.fits import exported, fit

MODELS = {"weights": "weight_other", "paper": "ws", "variants": "draws_intercept"}


@pytest.fixture(scope="module")
def trials():
    rng = np.random.default_rng(0)
    return simulated.weight_trials(simulated.weight_people(np.zeros(12), rng), rng)


def test_the_papers_likelihood_multiplies_the_odds_and_censors_the_ends():
    table = pd.DataFrame({"bead": [1, 2, 3, 4, 6], "frequent": [1, 0, 1, 1, 1], "rating_a": [70, 0, np.nan, 100, 60]})
    _, ratings = rated(table.assign(participant=1, round=1, ratio=70))
    wd, ws = np.exp(-0.5 + 0.1 * 2), np.exp(0.6 - 0.2 * 2)
    odds = 1.5 * np.cumprod([wd * 7 / 3, ws * 3 / 7, wd * 7 / 3, wd * 7 / 3])
    first, second, _, fourth = (stats.beta(3 * each / (1 + each), 3 / (1 + each)) for each in odds)
    point = np.array([[np.log(1.5), np.log(3), -0.5, 0.6, 0.1, -0.2]])
    expected = first.logpdf(0.7) + second.logcdf(0.005) + fourth.logsf(0.995)
    assert model_paper.log_likelihood(ratings, np.array([[1, 2]]), point).item() == pytest.approx(expected)


@pytest.mark.parametrize("effect", [1, 0])
def test_the_papers_model_recovers_its_parameters_and_prefers_the_true_model(effect):
    rng = np.random.default_rng(1)
    trait = simulated.trait_of(60, rng)
    result = recovery.fit("beads", "paper", simulated.paper_trials(trait, rng, effect), trait)
    found = result.tables["effects"].table.query("model == 'trait'").set_index("term")
    truth = pd.Series(simulated.PAPER) * [1, 1, 1, 1, effect, effect]
    width = found["high"] - found["low"]
    assert (abs(found["estimate"] - truth) < 0.8 * width).all()  # About three SDs.
    assert width.drop("precision").max() < 0.06
    assert found["converged"].all()
    comparison = result.tables["comparison"].table.iloc[-1]
    assert (comparison["log_bayes_factor"] > 0) == (comparison["elpd_gain"] > 2 * comparison["elpd_gain_se"]) == effect
    assert "evidence runs backwards at 55:45." in result.notes[-1]


def test_robust_intervals_widen_when_people_differ_beyond_the_trait():
    rng = np.random.default_rng(0)
    for own_sd, least, most in ((0, 0.7, 1.4), (0.3, 2, 9)):
        result = recovery.fit("beads", "paper", simulated.paper_trials(np.zeros(40), rng, own_sd=own_sd))
        row = result.tables["effects"].table.set_index("term").loc["a_d"]
        assert least < (row["robust_high"] - row["robust_low"]) / (row["high"] - row["low"]) < most
        assert result.tables["comparison"].table["model"].tolist() == ["no_trait"]


def test_predicted_draws_stop_at_the_threshold_and_only_for_the_tasks_own_sequences():
    table = pd.DataFrame({"ratio": [55, 70, 90], "round": [1, 2, 3], "frequent": [1, 1, 0]})
    table = table.assign(participant=1, bead=1, chose_a=1)
    for threshold, expected in ((np.log(3), [20, 2, np.nan]), (0.1, [1, 1, np.nan]), (2, [20, 5, np.nan])):
        found = predicted_draws(table, 0.5, np.ones((1, 2)), threshold).filter(like="predicted")
        assert found.iloc[0].tolist() == pytest.approx(expected, nan_ok=True)


def test_peoples_own_weights_are_recovered_with_honest_intervals():
    found = recovery.summary(recovery.weights, people=50, samples=4).drop("effects of the trait")
    assert found["covered"].between(0.9, 0.99).all()
    assert (found["r"] > 0.9).all()
    assert found["converged"].min() == 1


def test_contrasts_find_the_one_variant_that_differs_and_the_traits_effect():
    rng, odd = np.random.default_rng(0), np.eye(12)[5]
    trait = simulated.trait_of(80, rng)
    table = simulated.variant_trials(trait, rng, 2.2 + 0.4 * odd, 1 - 0.6 * odd, effect=0.2)
    result = recovery.fit("beads", "variants", table, trait).tables
    for outcome, size in (("draws", 0.4), ("certainty", -0.6)):
        pairs = result["contrasts"].table.query(f"outcome == '{outcome}' and family == 'variants'")
        sign = 1 * (pairs["first"] == "70_forward_replaced") - (pairs["second"] == "70_forward_replaced")
        assert (len(pairs), abs(sign).sum()) == (66, 11)
        assert (abs(pairs["estimate"] - size * sign) < 3.5 * pairs["se"]).all()
        assert (pairs["p_fdr"][sign != 0] < 0.001).all()
        ranked = pairs.sort_values("p", ascending=False)
        assert ranked["p_fdr"].tolist() == pytest.approx((ranked["p"] * 66 / np.arange(66, 0, -1)).cummin().tolist())
        level = result["contrasts"].table.query(f"outcome == '{outcome}' and first == 'kept'").iloc[0]
        assert level["estimate"] == pytest.approx(-size / 6, abs=3 * level["se"])
        slope = result["effects"].table.query(f"outcome == '{outcome}' and term == 'all'").iloc[1]
        assert 0 < slope["low"] < 0.2 < slope["high"] < 0.4


def test_an_export_is_fitted_as_it_is_with_its_participants_as_covariates(sqlite_lab, tmp_path):
    folder = exported(sqlite_lab, "beads", 15)
    for model, column in MODELS.items():
        options = "--model", model, "--covariates", folder / "participants.csv", "--covariate", "beads_draws"
        found = fit("beads", folder / "beads.csv", tmp_path, *options)
        assert found["people"][column].notna().sum() == found["people"]["converged"].sum() == 15
        assert found["effects"].query("covariate == 'beads_draws'")["high"].notna().sum() >= 2


@pytest.mark.parametrize("model", MODELS)
def test_one_variant_and_someone_without_ratings_are_fitted(trials, tmp_path, model):
    table = trials.query("round == 5").assign(rating_a=lambda rows: rows["rating_a"].where(rows["participant"] != 3))
    people = fit("beads", table, tmp_path, "--model", model)["people"].set_index("participant")
    assert people.loc[3, [MODELS[model], "converged"]].isna().all()
    assert people[MODELS[model]].count() >= 10


def test_exact_ratings_sit_on_a_bound_and_an_unmoved_slider_is_left_out(trials, tmp_path):
    lead = (2 * trials["frequent"] - 1).groupby([trials["participant"], trials["round"]]).cumsum()
    ideal = 100 / (1 + (100 / trials["ratio"] - 1) ** lead)
    table = trials.assign(rating_a=ideal.where(trials["participant"] > 0, 50))
    people = fit("beads", table, tmp_path)["people"]
    assert people["weight_other"].tolist() == pytest.approx([np.nan] + [1] * 11, abs=0.01, nan_ok=True)
    assert people["bounded"][1:].tolist() == ["precision"] * 11


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.query("participant < 9"), ("--model=paper",), "10 or more people"),
        (lambda table: table.assign(rating_a=50), (), "people with ratings that vary"),
        (lambda table: table.assign(rating_a=table["rating_a"] / 100), ("--model=variants",), "points out of 100"),
        (lambda table: table.assign(bead=table["bead"] - 1), (), "beads from 1"),
        (lambda table: table.drop(columns="replaced"), ("--model=variants",), "lacks the column 'replaced'"),
        (lambda table: table, ("--model=paper", "--set=threshold=0"), "above 0"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(trials, tmp_path, change, options, message):
    assert message in fit("beads", change(trials), tmp_path, *options, fails=True)


def test_python_gives_empty_columns_where_there_is_no_trait_to_compare(trials):
    comparison = earnest.fit("beads", trials, "paper")["comparison"]
    assert comparison["elpd_gain"].isna().tolist() == [True]
