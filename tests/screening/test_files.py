import numpy as np
import pandas as pd
import pytest

from earnest import score
from support.commands import earnest
from support.studies import reference, write_study

KEY = """
title = "Example"
items = 4
options = ["No", "Maybe", "Yes"]
values = [1, 2, 3]
reversed = [2]
scales.total = { items = [1, 2, 3, 4], prorate = 3 }
scales.pair = { items = [1, 2] }
item.4.values = [0, 0, 5]
"""
HEADER = "participant,q_1,q_2,q_3,q_4,q_check1,q_seconds\n"


@pytest.fixture
def screen(tmp_path):
    body = "[[steps]]\ntask = 'survey'\ninstrument = 'q'\nchecks = [{ accept = ['No'] }]"
    study = write_study(tmp_path / "study", body, {"instruments/q.toml": KEY})

    def run(text, fails=False):
        (tmp_path / "in.csv").write_text(text)
        output = earnest("screen", tmp_path / "in.csv", "--study", study, "-o", tmp_path / "out.csv", fails=fails)
        return output if fails else pd.read_csv(tmp_path / "out.csv", index_col=0)

    return run


def test_screen_gives_the_authors_values_for_zorowitz(tmp_path):
    folder = reference("zorowitz-2023")
    earnest("screen", folder / "responses.csv", "--study", folder / "study", "-o", tmp_path / "out.csv")
    result, expected = (
        pd.read_csv(path, index_col=0) for path in (tmp_path / "out.csv", folder / "expected-screen.csv")
    )
    for column in expected:
        np.testing.assert_allclose(result[column], expected[column], atol=0.025 if column == "reliability" else 1e-4)
    assert ((result["checks_failed"] > 0).sum(), result["included"].sum()) == (85, 301)


def test_score_gives_the_authors_values_for_zorowitz(tmp_path):
    folder = reference("zorowitz-2023")
    earnest("score", "reversal", folder / "reversal.csv", "-o", tmp_path / "out.csv")
    result, expected = (
        pd.read_csv(path, index_col=0) for path in (tmp_path / "out.csv", folder / "expected-reversal.csv")
    )
    pd.testing.assert_frame_equal(result[expected.columns], expected, atol=1e-4, check_dtype=False)
    assert (result["at_chance"].sum(), result["included"].sum()) == (42, 344)


def test_scores_reverse_prorate_and_leave_out_checks(screen):
    result = screen(HEADER + "a,1,1,2,5,1,10\nb,Yes,,Maybe,Yes,No,20\nc,1,,,0,3,\nd,1,1,1,0,,5\n")
    np.testing.assert_allclose(result["total"], [11, 40 / 3, np.nan, 5], atol=1e-5)
    np.testing.assert_array_equal(result["pair"], [4, np.nan, np.nan, 4])
    np.testing.assert_array_equal(result["reading_time"], [2, 4, np.nan, 1])
    np.testing.assert_array_equal(result["checks_failed"], [0, 0, 1, np.nan])
    assert result["included"].tolist() == [1, 1, 0, 0]
    assert result.loc["d", "reasons"] == "Answered none of the attention checks."


def test_item_times_stand_in_for_the_time_on_a_page(screen):
    result = screen("participant,q_1,q_2,q_3,q_4,q_check1,q_1_ms,q_2_ms\na,1,1,1,0,1,1000,3000\n")
    assert result.loc["a", ["reading_time", "total"]].tolist() == [2, 5]


def test_only_finishers_are_the_sample(screen):
    rng = np.random.default_rng(0)
    rows = [f"p{n},{','.join(map(str, rng.integers(1, 4, 3)))},{5 * (n % 2)},1,{10 + n},complete\n" for n in range(40)]
    header = HEADER.replace("\n", ",status\n")
    alone, with_dropouts = (screen(header + "".join(rows + more)) for more in ([], ["x,3,3,3,5,1,1,partial\n"]))
    pd.testing.assert_frame_equal(with_dropouts.drop("x"), alone, check_dtype=False)
    assert with_dropouts.loc["x", "reasons"] == "Did not finish."
    assert with_dropouts["mahalanobis"].notna().all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,1,1,1,0,1,9\nb,1,7,1,0,1,9\n", "row 3, column 'q_2': '7' is not one of 1, 2, 3"),
        (HEADER + "a,1,1,1,0,1,9\na,1,1,1,0,1,9\n", "row 3, column 'participant': this person appears twice"),
        (HEADER.replace("q_3", "q_33") + "a,1,1,1,0,1,9\n", "lacks the column 'q_3'"),
        (HEADER.replace("\n", ",status\n") + "a,1,1,1,0,1,9,APPROVED\n", "no row has the status 'complete'"),
    ],
)
def test_a_wrong_table_gets_one_message_with_the_place(screen, text, message):
    assert message in screen(text, fails=True)


def test_a_result_never_overwrites_its_input(tmp_path):
    trials = tmp_path / "trials.csv"
    trials.write_text(text := "participant,trial,best,choice,reward\na,1,0,0,1\n")
    assert "would destroy" in earnest("score", "reversal", trials, "-o", trials, fails=True)
    assert trials.read_text() == text


def test_a_missing_answer_column_is_not_mistaken_for_a_time(screen):
    assert "Did you mean" not in screen("participant,q_1,q_2,q_3,q_4,q_seconds\na,1,1,1,0,9\n", fails=True)


def test_an_item_that_nobody_answered_is_named(screen, tmp_path):
    screen(HEADER + "".join(f"p{n},1,,1,0,1,9\n" for n in range(10)))
    said = earnest("screen", tmp_path / "in.csv", "--study", tmp_path / "study", "-o", tmp_path / "out.csv")
    assert "Nobody answered q_2." in said


def test_score_doubts_times_in_seconds_and_takes_a_studys_rules(tmp_path):
    trials = pd.DataFrame({"participant": "a", "trial": range(1, 31), "block": 1, "best": 0, "choice": 0, "reward": 1})
    assert "median of 0.6," in score("reversal", trials.assign(rt_ms=0.6)).attrs["notes"][0]
    usual = score("reversal", trials.assign(rt_ms=600))
    assert (usual.attrs["notes"], usual["included"][0]) == ([], True)
    body = "[[steps]]\ntask = 'reversal'\n[[rules]]\nmeasure = 'reversal_points'\nabove = 9\naction = 'exclude'"
    assert not score("reversal", trials.assign(rt_ms=600), write_study(tmp_path / "study", body))["included"][0]


def test_no_hint_is_repeated_and_a_table_of_scores_is_told_from_answers(screen):
    assert "Did you mean" not in screen("participant,q_x,q_check1\na,1,1\n", fails=True)
    assert "give all/responses.csv" in screen("participant,included,q,checks_failed\na,1,4,0\n", fails=True)
