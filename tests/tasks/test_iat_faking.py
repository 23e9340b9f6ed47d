import json
import re
from random import Random

import numpy as np
import pandas as pd
import pytest
from earnest_tasks.iat import Iat, Sorting, api, training
from earnest_tasks.iat.features import FEATURES, faking_ratio, features
from earnest_tasks.iat.review import STRATEGIES
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier

from earnest import UserError
from earnest.simulation.people import Person
from support.commands import earnest, export, serving
from support.live import stored
from support.studies import reference, write_study

STEP = '[[steps]]\ntask = "iat"\n'


def player(seed, role=""):
    person = Person(str(seed), careless=False)
    person.role = role
    return person


def simulated(roles, first=0):
    task, rows = Iat(), []
    for number, role in enumerate(roles, first):
        schedule = task.schedule(Random(number), number)
        acts = task.play(task.view(schedule, {}), player(number, role))
        answers = {act.trial: Sorting(**act.data) for act in acts if act.kind == "trial"}
        rows += [
            {"participant": f"p{number}", "faked": int(bool(role)), **row} for _, row in task.rows(schedule, answers)
        ]
    return pd.DataFrame(rows)


def train(source, model, *options, label="faked", **how):
    return earnest("iat-faking", "train", source, "--label", label, "-o", model, *options, **how)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder with features.csv and model.json, from six simulated people with eight attempts each."""
    folder = tmp_path_factory.mktemp("faking")
    simulated(["", "", "faker", "faker"] * 12).to_csv(folder / "trials.csv", index=False)
    earnest("iat-faking", "features", folder / "trials.csv", "--label", "faked", "-o", folder / "features.csv")
    table = pd.read_csv(folder / "features.csv").assign(participant=np.arange(48) // 8, order=range(48))
    table.to_csv(folder / "features.csv", index=False)
    output = train(folder / "features.csv", folder / "model.json")
    assert "Columns not used: order." in output
    assert float(re.search(r"Leave-one-person-out.*\n.*F1 (\S+)", output)[1]) > 0.8
    return folder


def test_python_gives_the_commands_features_model_and_verdicts(trained, caplog):
    written = pd.read_csv(trained / "features.csv")
    trials = simulated(["", "", "faker"])
    own = api.features(trials.assign(participant=trials["participant"].str[1:].astype(int)), "faked")
    assert own[["participant", "faked"]].to_numpy().tolist() == [[0, "0"], [1, "0"], [2, "1"]]
    assert own[list(FEATURES)].to_numpy() == pytest.approx(written[list(FEATURES)][:3].to_numpy(), rel=1e-4, abs=1e-5)
    model, own = api.train(written, "faked").model, own.set_index("participant")[::-1]
    assert "Columns not used: order." in caplog.text
    verdicts = api.predict(model, own)
    assert verdicts["faking"].to_dict() == {2: 1, 1: 0, 0: 0}
    pd.testing.assert_frame_equal(verdicts, api.predict(trained / "model.json", own))
    with pytest.raises(UserError, match="No column of the table matches 'mean_"):
        api.train(written, "faked", also="mean_*")


@given(st.lists(st.integers(100, 5000), min_size=4, max_size=41, unique=True))
def test_features_follow_their_definitions(times):
    table = pd.DataFrame(
        {"participant": "a", "block": 4, "pairing": "congruent", "first_key_ms": times, "latency_ms": 9999, "error": 0}
    )
    row = features(pd.concat([table.assign(participant="b", block=2), table])).loc["a"]
    n, ordered = len(times), sorted(times)
    expected = {
        "MIN": min(times),
        "1Q": np.median(ordered[: (n + 1) // 2]),
        "MAX": max(times),
        "MAD": 1.4826 * stats.median_abs_deviation(times),
        "IQR": stats.iqr(times),
        "VAR": np.var(times, ddof=1),
        "SKEW": stats.skew(times) * (1 - 1 / n) ** 1.5,
        "KURT": (stats.kurtosis(times) + 3) * (1 - 1 / n) ** 2 - 3,
    }
    assert {name: row[f"4_{name}"] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert (row["F4"], row["E4"]) == (np.mean(np.less(times, 300)), 0)
    assert row[["E2", "2_MIN", "2_VAR", "7_MAD", "AS1"]].isna().all()


def test_blocks_3_and_4_stand_for_the_congruent_pairing_whichever_came_first():
    trials = simulated(["", ""])
    assert trials.groupby("participant")["congruent_first"].first().tolist() == [1, 0]
    longest = trials.groupby(["pairing", "participant"])["first_key_ms"].max()
    for pairing, columns in (("congruent", ["3_MAX", "4_MAX"]), ("incongruent", ["6_MAX", "7_MAX"])):
        assert features(trials)[columns].max(axis=1).tolist() == longest[pairing].tolist()


def test_the_features_cover_the_papers_and_the_ratio_matches_the_reference():
    folder = reference("boldt-2018")
    for part in ("pruned", "unpruned"):
        assert set(pd.read_csv(folder / f"features_{part}.csv")) - set(FEATURES) == {"attempt", "second_attempt"}
    trials = [
        {"participant": row, "block": block, "pairing": "", "latency_ms": means[f"mean_ms_{block}"]}
        for row, means in pd.read_csv(folder / "block_means.csv").iterrows()
        for block, twenties in enumerate([1, 1, 1, 2, 2, 1, 2], 1)
        for _ in range(twenties)
    ]
    expected = pd.read_csv(folder / "ref_ratio.csv")["ratio"].tolist()
    assert faking_ratio(pd.DataFrame(trials)).tolist() == pytest.approx(expected, abs=1e-5)


def test_trees_as_plain_data_give_the_forests_own_probabilities():
    x = np.random.default_rng(0).normal(size=(80, 3))
    forest = ExtraTreesClassifier(5, min_samples_leaf=3, random_state=0).fit(x[:50], x[:50, 0] * x[:50, 1] > 0)
    plain = np.mean([training._plain(tree.tree_).probabilities(x) for tree in forest.estimators_], axis=0)
    assert plain == pytest.approx(forest.predict_proba(x)[:, 1])


def test_nothing_about_a_test_row_reaches_its_model(trained):
    table, seen = pd.read_csv(trained / "features.csv"), np.arange(4, 48)
    values, labels = table[list(FEATURES)], table["faked"].to_numpy(bool)
    held_out = np.arange(48) < 4
    changed = training.Training(values.mul(1 + 9 * held_out, axis=0), labels ^ held_out)
    assert training.Training(values, labels).fit(seen) == changed.fit(seen)


@pytest.mark.parametrize("role", STRATEGIES)
def test_each_strategy_lowers_the_score_and_a_model_tells_it_in_new_people(role, trained, tmp_path):
    honest, faked = simulated([""] * 8, 100), simulated([role] * 8, 100)
    trials = pd.concat([honest, faked.assign(participant=faked["participant"] + " again")])
    trials.to_csv(tmp_path / "trials.csv", index=False)
    earnest("iat-faking", "features", tmp_path / "trials.csv", "-o", tmp_path / "features.csv")
    earnest("iat-faking", "predict", trained / "model.json", tmp_path / "features.csv", "-o", tmp_path / "out.csv")
    d, marked = Iat().measure(trials)["d_600"], pd.read_csv(tmp_path / "out.csv")["faking"]
    assert d[8:].mean() < d[:8].mean() - 0.2
    assert marked[8:].mean() > marked[:8].mean()


def test_an_attempt_without_a_block_is_not_judged(trained, tmp_path):
    table = pd.read_csv(trained / "features.csv")[:2]
    table.loc[0, table.filter(regex="^7_|^[EF]7").columns] = table.loc[1, "4_SKEW"] = np.nan
    table.to_csv(tmp_path / "some.csv", index=False)
    said = earnest("iat-faking", "predict", trained / "model.json", tmp_path / "some.csv", "-o", tmp_path / "out.csv")
    result = pd.read_csv(tmp_path / "out.csv")
    assert "lack of features: 1" in said
    assert result["faking"].isna().tolist() == [True, False]
    pd.testing.assert_frame_equal(result[table.columns], table, check_dtype=False)


def test_mistakes_are_named(trained, tmp_path):
    (tmp_path / "other.csv").write_text("row,faked\n1,0\n")
    assert "none of the features" in train(tmp_path / "other.csv", tmp_path / "m", fails=True)
    assert "would destroy" in train(tmp_path / "other.csv", tmp_path / "other.csv", fails=True)
    circular = json.loads((trained / "model.json").read_text())
    circular["trees"][0]["left"][0] = 0
    study = write_study(tmp_path / "s", f'{STEP}model = "m.json"', {"m.json": json.dumps(circular)})
    assert "one of its trees is broken" in earnest("check", study, fails=True)
    write_study(study, f'{STEP}model = "gone"\n[[rules]]\nmeasure = "iat_faking"\nabove = 0\naction = "exclude"')
    problems = earnest("check", study, fails=True)
    assert "There is no file gone" in problems
    assert "too often to exclude" in problems


@pytest.mark.parametrize(("setting", "words"), [("", "slower than usual"), ('model = "m.json"', "steer the result")])
def test_faking_asks_for_review_live_and_never_excludes(sqlite_lab, trained, setting, words):
    sqlite_lab.publish(STEP + setting, files={"m.json": (trained / "model.json").read_bytes()})
    for role in ("", "faker-counting"):
        sqlite_lab.entered().play(person=player(2, role)).finish()
    sqlite_lab.entered()
    sqlite_lab.scorer.work()
    people = sqlite_lab.export()["participants"]
    assert people["review"].str.contains(words, na=False).tolist() == [0, 1, 0]
    assert people["included"].tolist() == [1, 1, 0]
    for name in people.filter(like="faking"):
        live = stored(sqlite_lab)[name].dropna().tolist()
        assert live == pytest.approx(people[name][:2].tolist(), abs=1e-6)


def test_simulate_casts_fakers(tmp_path):
    study, database = write_study(tmp_path / "study", STEP), tmp_path / "earnest.db"
    with serving(study, database=database) as server:
        command = "simulate", study, "--url", server.url, "--database", database, "-n", 4, "--careless", 0, "--seed", 1
        assert "Did you mean 'faker'?" in earnest(*command, "--role", "fakers", 0.5, fails=True)
        earnest(*command, "--role", "faker-counting", 0.5, "--log", tmp_path / "log.csv")
    people = export(study, database, tmp_path / "out", "--mode", "simulated")["participants"]
    ratios = people.merge(pd.read_csv(tmp_path / "log.csv").fillna("")).groupby("role")["iat_faking_ratio"]
    assert ratios.size().tolist() == [2, 2]
    assert ratios.mean()["faker-counting"] > ratios.mean()[""]
