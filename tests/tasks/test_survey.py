import json
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from earnest.study.loading import load_study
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
