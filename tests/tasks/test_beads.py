from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest
from earnest_tasks.beads import Beads, Rating
from earnest_tasks.beads.variants import ideal_belief
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, hypergeom

from earnest.errors import UserError
from earnest.simulation.people import Person
from support.scoring import play_and_score, score

SEQUENCES = {
    55: "G P P G P G P G G P P G G G P P G G P P",
    70: "G G Y G G Y G G Y G G G Y G G Y G G Y G",
    90: "P P P P B P P P P P B P P P P B P P P P",
}


@given(st.integers())
def test_everyone_gets_each_of_the_12_variants_once_with_its_sequence(seed):
    schedule = Beads().schedule(Random(seed), 0)
    variants = [(each["ratio"], each["reversed"], each["replaced"]) for each in schedule["rounds"]]
    assert sorted(variants) == list(product(SEQUENCES, (False, True), (False, True)))
    for each in schedule["rounds"]:
        shown = " ".join(each["colours"][1 - bead][0].upper() for bead in each["beads"])
        assert shown == SEQUENCES[each["ratio"]][:: -1 if each["reversed"] else 1]
        assert not set(each["colours"]) & set(schedule["practice"]["colours"])
    assert schedule == Beads().schedule(Random(seed), 0)


def test_order_and_sides_are_drawn_evenly():
    rounds = pd.DataFrame(
        each | {"place": place}
        for seed in range(400)
        for place, each in enumerate(Beads().schedule(Random(seed), 0)["rounds"])
    )
    by_variant = rounds.groupby(["ratio", "reversed", "replaced"])
    assert by_variant["place"].mean().tolist() == pytest.approx([5.5] * 12, abs=0.6)
    assert by_variant["side_a"].mean().tolist() == pytest.approx([0.5] * 12, abs=0.08)
    assert (rounds["side_a"].diff() == 0).mean() == pytest.approx(0.5, abs=0.03)


@given(st.sampled_from([55, 70, 90]), st.lists(st.integers(0, 1), min_size=1, max_size=20))
def test_the_ideal_observer_is_binomial_with_replacement_and_hypergeometric_without(share, beads):
    jars = np.array([share, 100 - share])
    likelihoods = {True: binom(len(beads), jars / 100), False: hypergeom(100, jars, len(beads))}
    for replaced, distribution in likelihoods.items():
        from_a, from_b = distribution.pmf(sum(beads))
        assert ideal_belief(share, replaced, beads) == pytest.approx(from_a / (from_a + from_b))


def rating(right, side=None):
    return Rating(right=right, start=50, moves=1, side=side, rt_ms=900)


def test_a_round_ends_at_its_first_decision_which_the_last_bead_must_bring():
    task = Beads(ratios=[70], sequences=["forward"])
    schedule = task.schedule(Random(0), 0)
    schedule["rounds"][0]["side_a"] = 0
    answers = {1: rating(30), 2: rating(10), 3: rating(35, side=0), 4: rating(99, side=1), 21: rating(50)}
    names = ("round", "bead", "rating_a", "contradiction_change", "draws", "certainty", "jumped", "ideal_agreement")
    assert [[row[name] for name in names] for _, row in task.rows(schedule, answers)] == [
        [1, 1, 70, None, None, None, None, None],
        [1, 2, 90, None, None, None, None, None],
        [1, 3, 65, -25, 3, 65, 0, 1],
        [2, 1, 50, None, None, None, None, None],
    ]
    assert task.view(schedule, answers) == task.view(schedule, {}) | {"decided": [1]}
    assert not task.is_done(schedule, answers)
    assert task.is_done(schedule, answers | {22: rating(50, side=1)})
    offers = [(39, None), (40, None), (40, 1), (41, 1)]
    assert [task.accepts(schedule, trial, rating(50, side)) for trial, side in offers] == [True, False, True, False]


@pytest.mark.parametrize(("ratios", "message"), [("[60]", "55, 70 or 90"), ("[55, 55]", "List each value once")])
def test_impossible_settings_are_named(sqlite_lab, ratios, message):
    with pytest.raises(UserError, match=message):
        sqlite_lab.publish(f'[[steps]]\ntask = "beads"\nratios = {ratios}')


BEADS = pd.DataFrame(
    [
        (1, 1, 70, 1, 70, None, 900),
        (1, 2, 70, 1, 90, None, 0),
        (1, 3, 70, 0, 80, 1, -5),
        (2, 1, 90, 1, 60, 0, 900),
        (3, 1, 55, 0, 40, None, 900),
        (3, 2, 55, 1, 60, 1, 900),
        (4, 1, 55, 0, 50, None, 900),
    ],
    columns=["round", "bead", "ratio", "frequent", "rating_a", "chose_a", "rt_ms"],
).assign(participant="a")


def test_a_worked_example_with_odd_times_whatever_the_order_of_rows(tmp_path):
    expected = {"n_trials": 7, "n_rounds": 3, "draws": 2, "draws_55": 2, "draws_70": 3, "draws_90": 1, "odd_rt": 2}
    expected |= {"certainty": 60, "jumped": 2 / 3, "ideal_agreement": 1 / 2, "contradiction_change": -15}
    expected |= {"against_rating": 1 / 3, "against_evidence": 1, "included": 1}
    mixed = pd.concat([BEADS, BEADS.assign(participant="b", moved=0)]).sample(frac=1, random_state=0)
    result = score("beads", mixed, tmp_path)
    assert result.loc["a", list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)
    assert result.loc["a", ["never_moved", "ideal_distance"]].isna().all()
    assert "Never moved the slider" in result.loc["b", "review"]


def test_always_deciding_on_the_first_bead_raises_no_flag(tmp_path):
    hasty = BEADS[BEADS["bead"] == 1].assign(frequent=1, rating_a=95, chose_a=1, moved=1)
    result = score("beads", hasty, tmp_path).loc["a"]
    assert (result["jumped"], result["included"]) == (1, 1)
    assert result[["review", "contradiction_change"]].isna().all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (BEADS.replace({"ratio": {90: 85}}), "row 5, column 'ratio': '85' is not one of 55, 70, 90"),
        (BEADS.replace({"rating_a": {80: 180}}), "row 4, column 'rating_a': '180' is not from 0 to 100"),
        (BEADS.drop(columns="chose_a"), "lacks the column 'chose_a'"),
        (pd.concat([BEADS, BEADS]), "row 9, column 'bead': this person's trial appears twice"),
    ],
)
def test_a_wrong_trial_file_is_refused_by_row_and_column(tmp_path, table, message):
    assert message in score("beads", table, tmp_path, fails=True)


def test_attentive_players_draw_as_in_the_paper_and_their_rounds_average_to_their_measures():
    task, rows = Beads(), []
    for seed in range(150):
        schedule = task.schedule(Random(seed), 0)
        acts = task.play(task.view(schedule, {}), Person(str(seed), careless=False))
        answers = {act.trial: Rating(**act.data) for act in acts if act.kind == "trial"}
        rows += [row | {"participant": seed} for _, row in task.rows(schedule, answers)]
    table = pd.DataFrame(rows)
    measures = task.measure(table)
    assert measures[["draws_55", "draws_70", "draws_90"]].mean().tolist() == pytest.approx([6, 3.5, 2.5], rel=0.2)
    names = ["draws", "certainty", "jumped", "ideal_agreement", "contradiction_change"]
    pd.testing.assert_frame_equal(measures[names], table.groupby("participant")[names].mean())


def test_score_equals_the_export_and_the_rules_tell_the_careless_from_the_attentive(sqlite_lab):
    attentive, careless = play_and_score(sqlite_lab, "beads")
    assert {*attentive["n_rounds"], *careless["n_rounds"]} == {12}
    flagged = (attentive["review"].notna().mean(), careless["review"].notna().mean())
    assert flagged == pytest.approx((0, 1), abs=0.2)
