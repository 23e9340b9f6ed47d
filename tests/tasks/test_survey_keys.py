from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earnest.errors import UserError
from earnest.simulation.people import Person
from earnest.study.loading import load_frozen, load_study
from support.commands import earnest
from support.every_kind import FILES, HUNCHES, SLEEP, SLEEP_KEY, SLEEP_WORDING
from support.studies import write_study

KEY, WORDING, STUDY = "instruments/sleep.toml", "instruments/sleep.txt", "study.toml"


def problems(folder, *edits):
    """What `check` says once each (file, old, new) is made. An empty `old` adds to the end."""
    files = FILES | {STUDY: f"title = 'T'\ncontact = 'a@b.org'\n{HUNCHES}{SLEEP}"}
    for file, old, new in edits:
        assert old in files[file]
        files[file] = files[file].replace(old, new, 1) if old else files[file] + new + "\n"
    return earnest("check", write_study(folder, files=files), fails=True)


MISTAKES = [
    (KEY, "item = 2,", "item = 12,", "item.3.after.item: There is no item '12'. The items run from 1 to 9"),
    (KEY, 'item = "naps"', 'item = "nap"', "Did you mean 'naps'?"),
    (KEY, 'item = 5, answers = ["Noise"]', "item = 9, above = 0", "must come after the item that it follows"),
    (KEY, 'answers = ["Noise"]', 'answers = ["Noisy"]', "'Noisy' is not an option. Did you mean 'Noise'?"),
    (KEY, "above = 2 }", "above = 20 }", "Nobody can meet this, as sleep_naps runs from 1 to 20"),
    (KEY, "min = 1, ", "", "needs 'min' and 'max'"),
    (KEY, "step = 0.5", "step = 3", "max (5) must be a whole number of steps (3) above min (-5)"),
    (KEY, 'kind = "choice"', 'kind = "choice", max = 3', "item.6.max: A choice item has no use for this"),
    (KEY, "", "item.8.options = ['No', 'Yes']", "item.8: values has 4 entries for 2 options"),
    (KEY, "", "item.8.name = 'seconds'", "Two columns would be named 'sleep_seconds'"),
    (KEY, "", "scales.x.items = [5]", "sleep_5 is a multiple choice"),
    (KEY, "", "scales.x.items = [6]", "sleep_6 is a follow-up"),
    (KEY, "", "scales.x.of = ['x']", "There is no scale 'x' above this one"),
    (KEY, "", "scales.x.part = 'fear'", "There is no part 'fear'"),
    (KEY, "[0, 0, 1, 1]", "[0, 1]", "sleep_1 must have 2 options"),
    (WORDING, "9. I wake", "10. I wake", "The key has 9 items, but this file has items numbered"),
    (WORDING, "\n1.", "options: a | b\n1.", "has 2 labels, but the key has 4"),
    (WORDING, "\n6.", "\noptions: Light | Noise | Nothing\n6.", "under '5' changes the order"),
    ("instruments/hunches.txt", "[worry]", "[wory]", "has [wory]. After the items, give each part's question"),
    (STUDY, "item = 8", "item = 80", "steps[2].support[1].item: There is no item '80'"),
    (STUDY, "", "screen_out = [{ scale = 'slep', above = 1 }]", "Did you mean 'sleep'?"),
    (STUDY, "", "screen_out = [{ scale = 'sleep', above = 12 }]", "runs from 0 to 12"),
    (STUDY, "", "screen_out = [{ item = 'rested', above = -1, below = 1 }]", "screens out everyone"),
    (STUDY, "", "screen_out = [{ item = 'rested', answers = ['Rested'] }]", "use 'below' or 'above'"),
    (STUDY, "", "screen_out = [{ item = 1 }]", "No answer to sleep_1 meets this"),
    (STUDY, "", "checks = [{ item = 'choose', accept = ['Never', 'Often'] }]", "names one option"),
    (STUDY, '"hunches"', '"demographics"\nchecks = [{ item = "wheel", accept = ["No"] }]', "this key has none"),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake[-1])
def test_a_mistake_is_named(tmp_path, mistake):
    assert mistake[3] in problems(tmp_path, mistake[:3])


def test_mistakes_in_the_key_the_wording_and_the_step_are_named_at_once(tmp_path):
    some = [MISTAKES[at] for at in (0, 6, 7, 12, 15, 16, 19, 20)]
    message = problems(tmp_path, *(mistake[:3] for mistake in some))
    assert f"has {len(some)} problems" in message
    assert all(mistake[3] in message for mistake in some)


def test_a_library_key_is_translated_by_its_wording_alone(tmp_path):
    items = [f"{n}. Frage {n}" for n in range(1, 11)]
    items[8] += "\n   Options: Nein | Ja, früher | Ja, dieses Jahr"
    wording = "\n".join(
        ["[mehr](https://example.org)", "options: Nie | Selten | Monatlich | Wöchentlich | Täglich", *items]
    )
    body = "[[steps]]\ntask = 'survey'\ninstrument = 'audit'\n"
    body += "checks = [{ text = 'Wählen Sie {option}.', accept = ['Weekly'] }, { text = 'Mond?', accept = ['Nie'] }]"
    study = load_study(write_study(tmp_path, body, {"instruments/audit.txt": wording}))
    (audit,) = load_frozen("study", study.files, study.version).questionnaires()
    assert audit.prompt == "[mehr](https://example.org)"
    assert [audit.items[at].options[0] for at in (1, 2, 8)] == ["1 or 2", "Nie", "Nein"]
    assert (audit.items[8].text, audit.items[8].values) == ("Frage 9", (0, 2, 4))
    assert [(check.text, check.accepted) for check in audit.checks] == [
        ("Wählen Sie Wöchentlich.", (3,)),
        ("Mond?", (0,)),
    ]
    assert [[item.column for item in group] for group in audit.shared_ratings()] == [
        [f"audit_{n}" for n in range(3, 9)]
    ]


SETTINGS = [
    *(f"kind = '{kind}'" for kind in ("rating", "choice", "multiple", "number", "slider")),
    *("options = []", "options = ['a']", "options = ['a', 'b']", "values = []", "values = [1, 1]", "exclusive = ['a']"),
    *("min = 200", "max = 1e308", "step = 1e-320", "otherwise = 0", "name = 'naps'", "name = 'check1'"),
    *("after = { item = 1, above = 0 }", "after = { item = 8 }", "after = { answers = ['Never'] }"),
]


@given(table=st.sampled_from(["item.1", "item.8", "parts.x"]), lines=st.lists(st.sampled_from(SETTINGS), max_size=3))
def test_any_key_is_refused_with_a_message_or_can_be_played(tmp_path_factory, table, lines):
    files = {
        KEY: SLEEP_KEY + "\n".join([f"[{table}]", *lines]),
        WORDING: SLEEP_WORDING + ("[x] And?" if table == "parts.x" else ""),
    }
    body = SLEEP + "screen_out = [{ scale = 'sleep', below = 1 }]\nchecks = [{ item = 'mark', accept = ['Often'] }]"
    with suppress(UserError):
        task = next(load_study(write_study(tmp_path_factory.mktemp("study"), body, files)).steps()).task
        schedule = task.schedule(Random(0), 0)
        act = next(task.play(task.view(schedule, {}), Person("someone", careless=False)))
        assert task.accepts(schedule, 1, task.answer_model.model_validate(act.data))
