import numpy as np
import pandas as pd
import pytest
from earnest_tasks.reversal import model, model_posterior
from scipy.special import softmax
from scipy.stats import norm

import earnest as api
from earnest.analysis.models import Fit, Model, Sheet
from earnest.columns import Column
from support.commands import earnest
from support.studies import reference


def played(truth, n_trials=90, seed=0):
    """People who follow the model exactly. `truth` has beta, eta_pos and eta_neg for each."""
    rng, rows = np.random.default_rng(seed), []
    for person, (beta, eta_pos, eta_neg) in enumerate(truth):
        values = np.full(3, 0.5)
        for trial in range(n_trials):
            best, choice = (person + trial // 15) % 3, np.argmax(beta * values + rng.gumbel(size=3))
            reward = int(rng.random() < (0.8 if choice == best else 0.2))
            values[choice] += (eta_pos if reward else eta_neg) * (reward - values[choice])
            rows.append((f"p{person}", trial + 1, best, choice, reward))
    return pd.DataFrame(rows, columns=["participant", "trial", "best", "choice", "reward"])


@pytest.fixture
def fitted(tmp_path):
    def run(trials, *options, fails=False):
        trials.to_csv(tmp_path / "trials.csv", index=False)
        printed = earnest("fit", "reversal", tmp_path / "trials.csv", "-o", tmp_path / "fit.csv", *options, fails=fails)
        return printed if fails else (pd.read_csv(tmp_path / "fit.csv", index_col=0), printed)

    return run


def test_the_medians_agree_with_stan(fitted):
    folder = reference("zorowitz-2023")
    found, _ = fitted(pd.read_csv(folder / "reversal.csv"))
    stan = pd.read_csv(folder / "expected-reversal-fit.csv", index_col=0).query("r_hat <= 1.1").drop(columns="r_hat")
    assert found[stan.columns].corrwith(stan, method="spearman").min() >= 0.98
    assert ((found[stan.columns] - stan).abs().mean() < 0.05 * stan.std()).all()
    assert found["ess"].min() >= 200


def test_intervals_and_curves_cover_people_drawn_from_the_prior(fitted, tmp_path):
    a, b, c = np.random.default_rng(1).normal(size=(3, 150))
    truth = pd.DataFrame({"beta": 10 * a, "eta_pos": norm.cdf(b + c), "eta_neg": norm.cdf(b - c)})
    found, _ = fitted(played(truth.to_numpy()))
    for name, values in truth.items():
        assert 0.9 <= values.between(*found[[f"{name}_low", f"{name}_high"]].to_numpy().T).mean() <= 0.99
    curves = pd.read_csv(tmp_path / "fit_curves.csv")
    assert curves["n_choices"].tolist() == [150] * 15 + [750] * 15
    assert curves["observed"].between(curves["simulated_low"], curves["simulated_high"]).mean() >= 0.85
    assert found["simulated_accuracy"].corr(found["observed_accuracy"]) > 0.85


def test_a_careless_players_heavy_tailed_posterior_is_as_on_a_grid(fitted):
    trials = played([(0, 0.5, 0.5)], n_trials=45)
    a, b, c = np.mgrid[-3:3:241j, -4:4:25j, -4:4:25j].reshape(3, -1)
    values, density = np.full((3, len(a)), 0.5), norm.pdf([a, b, c]).prod(0)
    rates = norm.cdf([b - c, b + c])
    for choice, reward in zip(trials["choice"], trials["reward"], strict=True):
        density *= softmax(10 * a * values, 0)[choice]
        values[choice] += rates[reward] * (reward - values[choice])
    grid, mass = np.unique(10 * a), density.reshape(241, -1).sum(1) / density.sum()
    found = fitted(trials)[0].loc["p0", ["beta", "beta_low", "beta_high"]].astype(float)
    assert np.interp(found, grid, mass.cumsum() - mass / 2) == pytest.approx([0.5, 0.025, 0.975], abs=0.015)


def test_a_persons_estimates_depend_on_nobody_else_nor_on_the_order_of_rows(fitted):
    trials = played([(8, 0.6, 0.4), (0, 0.5, 0.5), (3, 0.1, 0.9)])
    together, alone = fitted(trials.sample(frac=1, random_state=0))[0], fitted(trials.query("participant == 'p2'"))[0]
    pd.testing.assert_frame_equal(together.loc[["p2"], list(model.ESTIMATES)], alone[list(model.ESTIMATES)])


def test_the_function_gives_the_commands_tables(fitted):
    trials = played([(8, 0.6, 0.4)] * 2).assign(participant=lambda table: table.index // 90 + 7)
    tables = api.fit("reversal", trials, seed=3)
    written, _ = fitted(trials, "--seed", 3)
    pd.testing.assert_frame_equal(tables["people"].set_index("participant"), written, check_dtype=False, atol=1e-6)
    assert list(tables["curves"]) == list(model.CURVES)


def test_gaps_a_stuck_key_and_a_long_session_all_get_honest_rows(fitted):
    trials = played([(8, 0.6, 0.4)] * 3).astype({"choice": float, "reward": float})
    trials.loc[trials["participant"] == "p0", "choice"] = np.nan
    trials.loc[trials["participant"] == "p1", "choice"] = 0
    trials.loc[[200, 201], "choice"], trials.loc[210, "reward"] = np.nan, np.nan
    found, printed = fitted(pd.concat([trials, played([(6, 0.7, 0.3)], 2000).assign(participant="long")]))
    assert found["n_trials"].tolist() == [0, 90, 88, 2000]
    assert found.loc["p0"].drop("n_trials").isna().all()
    assert found["converged"].iloc[1:].tolist() == [1, 1, 1]
    assert "did not converge" not in printed
    assert found.loc["long", ["beta", "eta_pos", "eta_neg"]].tolist() == pytest.approx([6, 0.7, 0.3], rel=0.15)


def test_a_fit_that_did_not_converge_says_so(fitted, monkeypatch):
    monkeypatch.setattr(model_posterior, "MOST_ROUNDS", 1)
    found, printed = fitted(played([(6, 0.7, 0.3)], 600))
    assert found["converged"].tolist() == [0]
    assert "1 fit did not converge" in printed


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda trials: trials[:0], [], "no trials"),
        (lambda trials: trials.assign(choice=np.nan), [], "'choice' is empty"),
        (lambda trials: trials.drop(columns="reward"), [], "lacks the column 'reward'"),
        (lambda trials: trials, ["--model", "other"], "Choose from: risk_sensitive"),
        (lambda trials: trials, ["--set", "speed=2"], "no setting 'speed'"),
        (lambda trials: trials, ["--set", "speed"], "a name and a number"),
    ],
)
def test_a_mistake_gets_a_message_and_no_file(fitted, tmp_path, change, options, message):
    assert message in fitted(change(played([(5, 0.5, 0.5)], 3)), *options, fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["trials.csv"]


def test_a_model_gets_covariates_as_numbers_in_the_order_of_the_trials(fitted, tmp_path, monkeypatch):
    def echo(request):
        table = request.covariates * request.settings["times"]
        return Fit(Sheet(table.reset_index(), {"participant": Column("", "text"), **dict.fromkeys(table, Column(""))}))

    monkeypatch.setitem(model.MODELS, "echo", Model(echo, covariates="required", settings={"times": 1}))
    (tmp_path / "people.csv").write_text("participant,Age,sex,iq\np2,30,Male,1\np0,NA,female,2\nother,50,male,3\n")
    trials, options = played([(5, 0.5, 0.5)] * 3, 2), ["--model", "echo", "--covariates", tmp_path / "people.csv"]
    found, _ = fitted(trials, *options, "--covariate", "age", "--covariate", "sex", "--set", "times=2")
    assert found.fillna(-1).to_dict("list") == {"age": [-1, -1, 60], "sex_male": [0, -1, 2]}
    found, _ = fitted(trials, *options, "--missing", 1, "--missing", 30)
    assert found.fillna(-1)[["age", "iq"]].to_dict("list") == {"age": [-1, -1, -1], "iq": [2, -1, -1]}
    assert "table of --covariates" in fitted(trials, "--missing", -99, fails=True)
    assert "Nobody in" in fitted(trials.assign(participant="x" + trials["participant"]), *options, fails=True)
    assert "takes no covariates" in fitted(trials, *options[2:], fails=True)
    assert "Give --covariates" in fitted(trials, *options[:2], fails=True)
