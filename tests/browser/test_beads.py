import pytest
from playwright.sync_api import expect

from browser.own_study import publish
from browser.test_accessibility import AXE, FAULTS

STEP = '[[steps]]\ntask = "beads"\nratios = [70]\nsequences = ["forward"]\ndraw_ms = 0\n'
BLANK_SLIDER = """async () => {
    const { Slider } = await import(new URL("slider.js", document.querySelector("script[type=module]").src));
    window.slider = new Slider("How much?", { labels: ["None", "All"], max: 10 });
    document.querySelector("#stage").replaceChildren(slider.element);
}"""


def await_bead(person, bead):
    person.page.get_by_role("img", name=f"Bead {bead}:").wait_for()
    person.await_trial()


def slide(person, towards):
    """Moves the slider towards 0 (left) or 1 (right), and returns its value."""
    slider = person.page.get_by_role("slider")
    if person.hand == "touch":
        slider.tap(position={"x": slider.bounding_box()["width"] * (0.25 + towards / 2), "y": 20})
    else:
        expect(slider).to_be_focused()
        for key in [("PageDown", "ArrowLeft"), ("PageUp", "ArrowRight")][towards] * 2:
            person.page.keyboard.press(key)
    return int(slider.input_value())


@pytest.mark.parametrize("hand", ["keyboard", "touch"])
def test_each_rating_is_stored_once_and_a_reload_resumes_in_the_middle_of_a_round(visit, site, tmp_path, hand):
    person, faults = visit(publish(site, "jars", STEP), hand), []
    page = person.page
    page.add_init_script(path=AXE)
    person.begin()
    for name in ("Next", "Next", "Next", "Draw the first bead"):
        faults += page.evaluate(FAULTS) if hand == "touch" else []
        person.press(name)
    await_bead(person, 1)
    person.press("It’s the blue jar")
    person.take_quiz("beads")
    person.press("Start")

    def green_points(right):
        return right if "green" in page.locator(".jar strong").last.inner_text() else 100 - right

    told = [page.locator("#stage .note").inner_text()]
    person.press("Draw the first bead")
    await_bead(person, 1)
    first = slide(person, 1)
    person.press("Another bead")
    await_bead(person, 2)
    faults += page.evaluate(FAULTS)
    page.reload()
    person.press("Carry on")
    await_bead(person, 2)
    assert int(page.get_by_role("slider").input_value()) == first > 50
    person.press("Another bead")
    await_bead(person, 3)
    shown = [bead.get_attribute("alt").split()[-1] for bead in page.locator(".tray img").all()]
    ratings = [green_points(right) for right in (first, first, slide(person, 0))]
    person.press("It’s the yellow jar")

    person.sees("Round 2 of 2")
    page.reload()
    person.press("Carry on")
    told.append(page.locator("#stage .note").inner_text())
    person.press("Draw the first bead")
    await_bead(person, 1)
    person.press("It’s the green jar")
    person.code()

    rows = site.export("jars", person.id, tmp_path)["beads"]
    assert [(row["round"], row["bead"], row["moved"], row["chose_a"]) for row in rows] == [
        ("1", "1", "1", ""),
        ("1", "2", "0", ""),
        ("1", "3", "1", "0"),
        ("2", "1", "0", "1"),
    ]
    assert [float(row["rating_a"]) for row in rows] == [*ratings, 50]
    assert [row["colour"] for row in rows[:3]] == shown == ["green", "green", "yellow"]
    assert [row["replaced"] == "0" for row in rows[2:]] == ["not put back" in sentence for sentence in told]
    assert {row["device"] for row in rows} == {hand}
    events = site.events(person.id, "trial")
    assert [(event["trial"], event["data"]["moves"]) for event in events] == [(1, 1), (2, 0), (3, 1), (21, 0)]
    assert not any("scripted_events" in event["page"] for event in events)
    assert len(site.events(person.id, "practice")) == 1
    assert faults == site.events(person.id, "error") == []


def test_the_twentieth_bead_must_be_decided_on(visit, site):
    person = visit(publish(site, "one_jar", f"{STEP}replaced = [true]\npractice = false"))
    person.begin()
    person.get_briefed("beads")
    person.press("Draw the first bead")
    for _ in range(19):
        person.await_trial()
        person.page.keyboard.press("Tab")
        person.page.keyboard.press("Tab")
        person.page.keyboard.press("Enter")
        expect(person.page.get_by_role("slider")).to_be_focused()
    await_bead(person, 20)
    expect(person.page.get_by_role("button", name="Another bead")).to_have_count(0)
    person.press("It’s the green jar")
    person.code()
    assert [event["trial"] for event in site.events(person.id, "trial")] == list(range(1, 21))


@pytest.mark.parametrize("hand", ["mouse", "touch"])
def test_a_slider_with_no_start_is_answered_by_a_press_at_its_middle_but_not_by_a_scroll(visit, site, hand):
    person = visit(publish(site, "jars", STEP), hand)
    person.begin()
    person.page.evaluate(BLANK_SLIDER)
    state = "[slider.value, slider.moves, slider.device]"
    person.use(person.page.get_by_text("How much?"))
    if hand == "touch":
        box, screen = person.page.get_by_role("slider").bounding_box(), person.page.context.new_cdp_session(person.page)
        for kind, down in [("touchStart", [20]), ("touchMove", [60]), ("touchMove", [120]), ("touchEnd", [])]:
            points = [{"x": box["x"] + 60, "y": box["y"] + y} for y in down]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert person.page.evaluate(state) == [None, 0, None]
    person.use(person.page.get_by_role("slider"))
    assert person.page.evaluate(state) == [5, 1, hand]
