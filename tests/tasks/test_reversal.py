from itertools import groupby, pairwise
from random import Random

import numpy as np
import pandas as pd
import pytest
from earnest_tasks.reversal import Reversal
from hypothesis import given
from hypothesis import strategies as st

from support.scoring import score


@given(st.integers(), st.integers(1, 200), st.integers(1, 30))
def test_the_best_option_moves_after_every_block(seed, trials, block_length):
    task = Reversal(trials=trials, block_length=block_length)
    schedule = task.schedule(Random(seed), 0)
    runs = [len(list(run)) for _, run in groupby(schedule["best"])]
    assert runs == [min(block_length, trials - start) for start in range(0, trials, block_length)]
    assert schedule == task.schedule(Random(seed), 0)
    assert "best" not in task.view(schedule, {})


def test_rewards_and_moves_follow_their_probabilities():
    schedules = [Reversal().schedule(Random(seed), 0) for seed in range(300)]
    rewards, best = (np.concatenate([schedule[key] for schedule in schedules]) for key in ("rewards", "best"))
    is_best = np.eye(3, dtype=bool)[best]
    assert (rewards[is_best].mean(), rewards[~is_best].mean()) == pytest.approx((0.8, 0.2), abs=0.01)
    moves = [(new - old) % 3 for schedule in schedules for old, new in pairwise(schedule["best"][::15])]
    assert np.mean(np.equal(moves, 1)) == pytest.approx(0.5, abs=0.04)


TRIALS = pd.DataFrame(
    {
        "participant": "a",
        "trial": [1, 2, 3, 4, 5, 6],
        "block": [1, 1, 1, 2, 2, 2],
        "best": [0, 0, 0, 1, 1, 1],
        "choice": [0, 0, 0, 0, 1, 2],
        "reward": [1, 0, 1, 0, 1, 0],
        "rt_ms": [500, 199, 200, 0, 900, 900],
    }
)


def test_measures_on_a_worked_example_whatever_the_order_of_rows(tmp_path):
    expected = {"n_trials": 6, "accuracy": 4 / 6, "points": 3, "win_stay": 2 / 3, "lose_shift": 1 / 2, "wsls": 1 / 6}
    expected |= {"perseveration": 1 / 3, "choice_variability": 4 / 6, "fast_rt": 2 / 6, "at_chance": 1}
    mixed = pd.concat([TRIALS, TRIALS.assign(participant="b", choice=2)]).sample(frac=1, random_state=0)
    for table in (TRIALS, mixed, TRIALS.drop(columns="block")):
        assert score("reversal", table, tmp_path).loc["a", list(expected)].to_dict() == pytest.approx(
            expected, abs=1e-6
        )


def test_a_measure_with_nothing_to_go_on_is_empty(tmp_path):
    result = score("reversal", TRIALS[:3].assign(reward=1).drop(columns="rt_ms"), tmp_path).loc["a"]
    assert result[["lose_shift", "wsls", "perseveration", "fast_rt"]].isna().all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TRIALS.assign(choice=TRIALS["choice"] + 1), "row 7, column 'choice': '3' is not one of 0, 1, 2"),
        (TRIALS.replace({"trial": {2: None}}), "row 3, column 'trial': the number is missing"),
        (TRIALS.drop(columns="reward"), "lacks the column 'reward'"),
        (pd.concat([TRIALS, TRIALS]), "row 8, column 'trial': this person's trial appears twice"),
    ],
)
def test_a_wrong_trial_file_is_refused_by_row_and_column(tmp_path, table, message):
    assert message in score("reversal", table, tmp_path, fails=True)
