from random import Random

import numpy as np
import pandas as pd
import pytest
from bench.analyses import recovery, simulated
from earnest_tasks.two_step import model_hybrid, model_staying
from earnest_tasks.two_step.players import HybridLearner
from scipy.special import expit, logit

from support.fits import exported, fit
from support.studies import reference

TERMS = list(model_staying.TERMS)


@pytest.fixture(scope="module")
def trials():
    rng = np.random.default_rng(0)
    return simulated.two_step_trials(simulated.hybrid_people(np.zeros(12), rng), rng, 60)


def test_gillans_people_get_lme4s_coefficients_and_the_papers_effect_of_compulsivity(tmp_path):
    folder, people = reference("gillan-2016-two-step"), reference("gillan-2016-items") / "participants.csv"
    names = [f"--covariate={name}" for name in ("published_CIT", "iq", "age", "gender")]
    found = fit("two_step", folder / "trials.csv.gz", tmp_path, "--covariates", people, *names)
    lme4 = pd.read_csv(folder / "ref_glmer_participants.csv")
    assert (found["people"][lme4.columns] - lme4).abs().to_numpy().max() < 0.005
    assert found["people"]["n_pairs"].sum() == 276_205
    assert found["people"][["converged", "at_bound"]].drop_duplicates().to_numpy().tolist() == [[1, 0]]
    lme4 = pd.read_csv(folder / "ref_glmer_compulsivity.csv").set_index("term")
    effects = found["effects"].set_index(["term", "covariate"]).loc["reward_x_transition"]
    for ours, theirs in {"published_cit": "CIT", "iq": "iq", "age": "age", "gender_male": "gender"}.items():
        expected = lme4.loc[f"reward:transition:{theirs}"]
        assert effects.loc[ours, ["estimate", "se"]].tolist() == pytest.approx(expected[:2].tolist(), abs=2e-4)


def test_a_pair_is_two_completed_trials_with_consecutive_numbers():
    rows = [(1, 0, 0, 1), (2, 0, 1, 0), (3, 1, 0, 1), (4, 1, 1, np.nan), (5, 1, 1, 0), (7, 1, 0, 1), (8, 1, 0, 1)]
    table = pd.DataFrame(rows[::-1], columns=["trial", "choice1", "state2", "reward"]).assign(participant=1, choice2=0)
    _, stays, pairs = model_staying.count(table)
    assert (stays.tolist(), pairs.tolist()) == ([[1, 1, 0, 0]], [[1, 1, 0, 1]])


def test_the_hybrid_likelihood_is_the_chance_of_the_players_own_choices():
    learner, rng, chances, rows = HybridLearner(Random(1), 0.7), Random(2), [], []

    def choose(log_odds):
        choice = int(rng.random() < expit(log_odds))
        chances.append(expit(log_odds if choice else -log_odds))
        return choice

    learner._choose = choose
    for _ in range(80):
        rocket, planet, reward = learner.rocket(), rng.randrange(2), rng.randrange(2)
        repeated = 0 if learner.last_rocket is None else 1 if rocket == learner.last_rocket else -1
        learner.learn(rocket, planet, alien := learner.alien(planet), reward)
        rows.append([rocket, 2 * planet + alien, reward, repeated])
    shares = logit([learner.planning, learner.rate, learner.rate, learner.trace])
    point = np.array([*shares, *np.log([learner.beta] * 2), learner.stickiness])[:, None, None]
    padded = np.array([rows + [[np.nan] * 4] * 3])
    found = model_hybrid.log_likelihood(padded, point, p_common=0.7, first_value=0.5)
    assert found.item() == pytest.approx(np.log(chances).sum(), abs=1e-3)


def test_the_hybrid_model_recovers_known_parameters_with_honest_intervals():
    found = recovery.summary(recovery.hybrid, people=50, samples=2).drop("effects of the trait")
    assert 0.92 < found["covered"].mean() < 0.98
    assert found["converged"].min() > 0.97
    assert (found["r"] > 0.45).all()
    assert (found["r"][["alpha2", "beta2", "stickiness"]] > 0.75).all()


def test_an_export_is_fitted_as_it_is_with_its_participants_as_covariates(sqlite_lab, tmp_path):
    folder = exported(sqlite_lab, "two_step", 15, "trials = 40")
    for model, terms in (("logistic", TERMS), ("hybrid", list(model_hybrid.PARAMETERS))):
        options = "--model", model, "--covariates", folder / "participants.csv", "--covariate", "two_step_wsls"
        found = fit("two_step", folder / "two_step.csv", tmp_path, *options)
        assert found["people"][terms].notna().sum().tolist() == [15] * len(terms)
        assert found["effects"].query("covariate == 'two_step_wsls' and se > 0")["term"].tolist() == terms


@pytest.mark.parametrize(("model", "index"), [("logistic", "reward_x_transition"), ("hybrid", "w")])
def test_common_overrides_the_codes_and_someone_without_trials_gets_an_empty_row(trials, tmp_path, model, index):
    usual = fit("two_step", trials, tmp_path, "--model", model)["people"]
    swapped = trials.assign(common=(trials["choice1"] == trials["state2"]) * 1, choice1=1 - trials["choice1"])
    absent = pd.DataFrame({"participant": [99], "trial": [1]})
    found = fit("two_step", pd.concat([absent, swapped]), tmp_path, "--model", model)
    assert found["people"][index].tolist() == pytest.approx([np.nan, *usual[index]], nan_ok=True)
    assert "Rows are empty for people without" in found["said"]


def test_the_hybrid_model_fits_one_person(trials, tmp_path):
    found = fit("two_step", trials.query("participant == 0"), tmp_path, "--model", "hybrid")
    (person,) = found["people"].itertuples()
    assert 0 < person.w_low < person.w < person.w_high < 1
    assert "effects" not in found


def test_fits_that_fail_or_sit_on_a_bound_say_so_in_their_rows(trials, tmp_path):
    found = fit("two_step", trials.assign(common=trials["state2"], choice1=1), tmp_path)
    assert not found["people"]["converged"].any()
    assert found["effects"][["se", "p"]].isna().all(axis=None)
    assert "did not converge" in found["said"]
    clones = pd.concat(trials.query("participant == 2").assign(participant=name) for name in range(10))
    found = fit("two_step", clones, tmp_path)
    assert found["people"]["at_bound"].all()
    assert "singular" in found["said"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.query("participant < 9"), (), "10 or more people with two completed trials in a row"),
        (lambda table: table.assign(state2=1 - table["state2"]), (), "of the transitions are common ones"),
        (lambda table: table.assign(reward=1), (), "after a reward and after none"),
        (lambda table: table.assign(reward=np.nan), ("--model=hybrid",), "people with a completed trial"),
        (lambda table: table, ("--model=hybrid", "--set=p_common=0.3"), "above 0.5"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(trials, tmp_path, change, options, message):
    assert message in fit("two_step", change(trials), tmp_path, *options, fails=True)
    assert not list(tmp_path.glob("fit*"))


def test_coded_genders_are_groups_and_a_tiny_p_is_not_zero(trials, tmp_path):
    many = pd.concat(trials.assign(participant=trials["participant"].astype(str) + copy) for copy in "abcde")
    people = pd.DataFrame({"participant": many["participant"].unique(), "gender": [1, 2, 3] * 20})
    people.to_csv(tmp_path / "people.csv", index=False)
    effects = fit("two_step", many, tmp_path, "--covariates", tmp_path / "people.csv")["effects"]
    assert effects["covariate"].dropna().unique().tolist() == ["gender_2", "gender_3"]
    assert 0 < effects["p"].min() < 1e-7
