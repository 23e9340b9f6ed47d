import json
from itertools import chain
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earnest.study.loading import load_study
from support.every_kind import FILES, HUNCHES, PLACES, SLEEP
from support.studies import write_study

OUTLOOK = """
[[steps]]
task = "survey"
instrument = "outlook"
checks = [{ item = "wheel", accept = ["Disagree"] }, { text = "Pick the last.", accept = ["Strongly agree"] }]
"""


@given(seed=st.integers(), per_page=st.integers(1, 14))
def test_each_item_shows_once_and_no_check_is_first_or_last(tmp_path_factory, seed, per_page):
    folder = write_study(tmp_path_factory.mktemp("study"), OUTLOOK + f"items_per_page = {per_page}")
    pages = next(load_study(folder).steps()).task.schedule(Random(seed), 0)
    shown = [name for page in pages for name in page]
    assert [name for name in shown if "check" not in name] == [f"outlook_{n}" for n in range(1, 13)]
    assert sorted(name for name in shown if "check" in name) == ["outlook_check1", "outlook_check2"]
    ends = [name for page in (pages if per_page > 1 else [shown]) for name in (page[0], page[-1])]
    assert not any("check" in name for name in ends)


def test_nothing_that_the_browser_gets_marks_a_check(sqlite_lab):
    sqlite_lab.publish(OUTLOOK)
    views = [sqlite_lab.entered().steps["outlook"]["view"] for _ in range(8)]
    items = [view["pages"][0]["items"] for view in views]
    assert len({json.dumps(item | {"text": ""}) for item in items[0]}) == 1
    assert not any(word in json.dumps(views[0]) for word in ("check1", "accept", "outlook_"))
    assert len({[item["text"] for item in page].index("Pick the last.") for page in items}) > 1


def survey(folder, body):
    return next(load_study(write_study(folder, body, FILES)).steps()).task


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@given(
    seed=st.integers(),
    per_page=st.integers(1, 9),
    item_order=st.sampled_from(["fixed", "random", "random_within_page"]),
    page_order=st.sampled_from(["fixed", "random"]),
)
def test_any_order_keeps_follow_ups_with_their_item(folder, seed, per_page, item_order, page_order):
    settings = f"items_per_page = {per_page}\nitem_order = '{item_order}'\npage_order = '{page_order}'\n"
    task = survey(folder, SLEEP + settings + "checks = [{ item = 'choose', accept = ['Often'] }]")
    pages = task.schedule(Random(seed), 0)
    shown = list(chain(*pages))
    assert pages == task.schedule(Random(seed), 1)
    assert all(pages)
    assert sorted(shown) == sorted(task.key.questions)
    assert "sleep_check1" not in (shown[0], shown[-1])
    for together in ("sleep_2 sleep_naps sleep_4", "sleep_5 sleep_6"):
        assert any(together in " ".join(page) for page in pages)

    plain = [[name for name in page if "check" not in name] for page in pages]
    usual = [[item.column for block in page for item in block] for page in task.key.pages()]
    if page_order == "random":
        plain, usual = sorted(plain, key=min), sorted(usual, key=min)
    if item_order == "fixed":
        assert plain == usual
    elif item_order == "random_within_page":
        assert list(map(set, plain)) == list(map(set, usual))


@pytest.mark.parametrize(
    ("setting", "firsts"),
    [("item_order = 'random'", 6), ("item_order = 'random_within_page'", 2), ("page_order = 'random'", 3)],
)
def test_a_random_order_is_even(tmp_path, setting, firsts):
    task = survey(tmp_path, f"{SLEEP}items_per_page = 3\n{setting}")
    drawn = [task.schedule(Random(seed), 0)[0][0] for seed in range(1200)]
    assert [drawn.count(name) for name in set(drawn)] == pytest.approx([1200 / firsts] * firsts, rel=0.2)


@pytest.mark.parametrize(("step", "accept"), [(HUNCHES, "No"), (PLACES, "Mild")])
def test_a_check_has_the_parts_of_the_items_around_it(tmp_path, step, accept):
    task = survey(tmp_path, f"{step}checks = [{{ item = 'select', accept = ['{accept}'] }}]")
    items = task.view(task.schedule(Random(0), 0), {})["pages"][0]["items"]
    assert [item["text"] for item in items[2:4]] == [f"Please select “{accept}” for this item."] * 2
    for at, item in enumerate(items):
        item.update(text="", after="after" in item and item["after"] | {"at": at - item["after"]["at"]})
    assert items[:2] == items[2:4] == items[4:]


def test_the_browser_gets_the_same_whatever_screens_out(tmp_path):
    criteria = "screen_out = [{ item = 'naps', above = 7 }, { scale = 'sleep', below = 4 }]"
    plain, screening = survey(tmp_path / "a", SLEEP), survey(tmp_path / "b", SLEEP + criteria)
    schedule = plain.schedule(Random(0), 0)
    assert screening.view(schedule, {}) == plain.view(schedule, {})
    assert (plain.can_screen_out(), screening.can_screen_out()) == (False, True)
