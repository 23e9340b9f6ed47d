import json
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from browser.own_study import faults, publish
from earnest.study.files import LIBRARY
from support.commands import export

EXAMPLE = """
[[steps]]
task = "custom"
scores.points = { take = "sum", of = "correct", where = { phase = "test" } }
bonus_on = "points"
bonus = { per_point = 0.01, max = 0.10 }
"""
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
NEXT_ARROW = """() => {
    const arrow = document.querySelector("img:not([data-answered])");
    if (!arrow?.naturalWidth || document.querySelector("button:disabled")) return false;
    arrow.dataset.answered = "";
    return arrow.alt.split(" ").pop();
}"""


def start(person, action="Start"):
    person.press(action)
    return person.page.wait_for_selector("iframe").content_frame()


def run_script(site, visit, name, script, settings="", files=None, before=""):
    files = {"experiment/experiment.js": script, **(files or {})}
    person = visit(publish(site, name, f'{before}[[steps]]\ntask = "custom"\n{settings}', files))
    person.begin()
    return person, start(person)


def tables(site, study, person, folder):
    exported, who = export(study, site.folder / "earnest.db", folder), site.person(person.id)["pseudonym"]
    return (exported[name][exported[name]["participant"] == who] for name in ("custom", "participants"))


def answer(person, frame, text, key):
    frame.get_by_text(text).wait_for()
    person.page.keyboard.press(key)


def play_example(person, frame, answers):
    """Nothing is clicked or focused for the keys. Returns the arrows that showed."""
    if person.hand == "touch":
        frame.get_by_role("button", name="Begin").tap()
    else:
        answer(person, frame, "to begin", "Space")
    arrows = []
    for direction in answers:
        arrows.append(frame.wait_for_function(NEXT_ARROW).json_value())
        if person.hand == "touch":
            frame.get_by_role("button", name=direction).tap()
        else:
            person.page.keyboard.press(f"Arrow{direction.title()}")
    return arrows


@pytest.mark.parametrize("hand", ["keyboard", "touch"])
def test_the_example_is_played_through_a_reload_and_only_the_new_attempt_counts(site, visit, hand, tmp_path):
    example = LIBRARY / "templates" / "battery" / "experiment"
    shutil.copytree(example, site.folder / "arrows" / "experiment", dirs_exist_ok=True)
    person = visit(publish(site, "arrows", EXAMPLE), hand)
    person.begin()
    person.sees("the task starts again from its beginning")
    frame = start(person)
    frame.get_by_text("Up or down?").wait_for()
    assert faults(person.page) + faults(frame, runOnly=WCAG) == []
    before, after = ["up", "down"], ["down", "up", "up", "down", "down", "down", "up", "up"]
    seen = play_example(person, frame, before)
    site.events(person.id, "trial", 4)

    person.page.reload()
    frame = start(person, "Start again")
    frame.get_by_text("Up or down?").wait_for()
    person.page.context.set_offline(True)  # what was preloaded needs no network
    arrows = play_example(person, frame, after)
    person.page.context.set_offline(False)
    right = sum(map(str.__eq__, arrows, after))
    person.sees(f"£0.0{right}")

    trials, people = tables(site, "arrows", person, tmp_path / "out")
    tests = trials[trials["phase"] == "test"]
    assert seen == arrows[:2]
    assert (tests["answer"].tolist(), tests["arrow"].tolist()) == (before + after, seen + arrows)
    assert tests["counted"].tolist() == [0] * 2 + [1] * 8
    assert people[["custom_points", "custom_restarts", "script_errors"]].to_numpy().tolist() == [[right, 1, 0]]
    assert trials["focus_lost"].sum() == 0
    pages = [event["page"] for event in site.events(person.id, "trial") if event["data"].get("values", {}).get("phase")]
    assert [page.get("touches" if hand == "touch" else "keys") for page in pages] == [1] * 10


@pytest.fixture
def other_host():
    """A server of the test's own, which notes every request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


PRYING = """
const tried = (look) => { try { return String(look()); } catch (error) { return error.name; } };
const jsPsych = initJsPsych({ display_element: "gone", on_finish() { location.href = OTHER; jatos.endStudy(); } });
const seen = { origin, referrer: document.referrer, query: location.search, condition: earnest.condition,
  parent: tried(() => parent.document), storage: tried(() => localStorage), cookie: tried(() => document.cookie) };
new Image().src = OTHER;
jsPsych.run([
  { type: jsPsychCallFunction, async: true, data: seen, func: (done) => fetch(OTHER).catch((e) => done(e.name)) },
  { type: jsPsychSurveyText, questions: [{ prompt: "Your age?", name: "age" }] },
  { type: jsPsychCallFunction, func: () => jsPsych.data.addProperties({ seed_given: earnest.seed }) },
]);
"""


def test_the_frame_reaches_no_parent_storage_cookie_or_host_but_its_forms_and_late_data_work(
    site, visit, other_host, tmp_path
):
    script = f'const OTHER = "http://127.0.0.1:{other_host.server_port}/";{PRYING}'
    then_text = '[[steps]]\ntask = "text"'
    person, frame = run_script(site, visit, "prying", script, then_text, before='conditions = ["calm"]\n')
    address = frame.wait_for_function("window.earnest && location.href").json_value()
    frame.get_by_text("Your age?").wait_for()
    person.page.keyboard.type("41\n")
    person.page.get_by_role("textbox").fill("Fine")
    person.press("Continue")
    assert person.code()

    trials, _ = tables(site, "prying", person, tmp_path / "out")
    expected = dict.fromkeys(("parent", "storage", "cookie"), "SecurityError")
    only_the_version = f"?version={site.person(person.id)['version']}"
    expected |= {"origin": "null", "referrer": "", "query": only_the_version, "condition": "calm", "value": "TypeError"}
    assert trials.iloc[0][list(expected)].fillna("").to_dict() == expected
    assert other_host.asked == []
    assert json.loads(trials["response"].iloc[1]) == {"age": "41"}
    assert trials["seed_given"].tolist() == [person.step("custom")["view"]["seed"]] * 3
    assert not any("unfocused_ms" in event["page"] for event in site.events(person.id, "trial"))
    person.page.goto(address)
    assert person.page.evaluate("origin") == "null"


FAULTY = """const jsPsych = initJsPsych();
const ask = (stimulus, more) => ({ type: jsPsychHtmlKeyboardResponse, stimulus, ...more });
jsPsych.run([
  ask("First", { on_finish(data) { data.self = data; setTimeout(() => harmless()); } }),
  ask("Second", { on_finish: ({ response }) => response === "x" ? missing() : jsPsych.abortExperiment("<b>Bye</b>") }),
  ask("Never"),
]);
"""


def test_a_script_error_is_stored_and_shown_and_loses_no_trial(site, visit, tmp_path):
    own_copy = {"experiment/jspsych.min.js": (LIBRARY.parents[2] / "static" / "vendor" / "jspsych.js").read_bytes()}
    scripts = 'scripts = ["jspsych.min.js", "experiment.js"]'
    person, frame = run_script(site, visit, "faulty", FAULTY, scripts, own_copy)
    answer(person, frame, "First", "a")
    person.sees("If the task is stuck")
    person.page.locator("#masthead").click()
    answer(person, frame, "Second", "x")
    person.sees("your answers so far are kept")
    assert faults(person.page) == []
    frame = start(person, "Start again")
    answer(person, frame, "First", "b")
    answer(person, frame, "Second", "c")
    person.sees("Bye")
    person.press("Continue")
    assert person.code()

    trials, _ = tables(site, "faulty", person, tmp_path / "out")
    assert trials["response"].tolist() == ["a", "x", "b", "c"]
    assert trials["attempt_ending"].tolist() == ["interrupted"] * 2 + ["aborted"] * 2
    errors = " ".join(event["data"]["message"] for event in site.events(person.id, "error"))
    assert "missing is not defined (experiment.js, line 5)" in errors
    assert "harmless is not defined (experiment.js, line 4)" in errors
    assert "The value of self" in errors


def test_a_script_that_cannot_start_says_so(site, visit):
    person = visit(publish(site, "broken", '[[steps]]\ntask = "custom"', {"experiment/experiment.js": "initJsPsych(;"}))
    person.begin()
    person.press("Start")
    person.sees("Something went wrong")
    assert "SyntaxError" in site.events(person.id, "error", 1)[0]["data"]["message"]
