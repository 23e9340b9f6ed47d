import pytest

from browser.driver import NEXT_TRIAL
from browser.own_study import faults, publish

KEYS = ("e", "i")
SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><rect width="9" height="9" fill="teal"/></svg>'
STUDY = """
[[steps]]
task = "iat"
blocks = [2, 2, 4, 4, 2, 4, 4]
pause_ms = 0
concepts = [{ label = "Squares", pictures = ["shapes/a #1.svg"] }, { label = "Rounds <b>", words = ["<i>Ring"] }]
"""
ON_SCREEN = """() => ({
    stimulus: document.querySelector(".iat-item img")?.naturalWidth ? "shapes/a #1.svg"
        : document.querySelector(".iat-item").textContent,
    sides: [...document.querySelectorAll("button.iat-side")]
        .map((side) => [...side.querySelectorAll("[dir]")].map((label) => label.textContent).join("/")),
})"""


@pytest.mark.parametrize("hand", ["keyboard", "touch"])
def test_the_iat_stores_what_was_shown_and_pressed_through_a_reload(visit, site, tmp_path, hand):
    study = publish(site, "sorting", STUDY, {"shapes/a #1.svg": SQUARE})
    person, expected = visit(study, hand), []
    page = person.page
    person.begin()
    for _page in range(2):
        assert not faults(page)
        person.press("Next")

    for at, trial in enumerate(person.step("iat")["view"]["trials"]):
        if at == 6:
            page.reload()
            person.press("Carry on")
        if trial["number"] == 1 or at == 6:
            person.sees(f"Round {trial['block']} of 7")
            assert at != 4 or not faults(page)
            person.respond(0, (" ",))
        person.await_trial()
        shown, wrong = page.evaluate(ON_SCREEN), at in (5, 13)
        expected.append([str(trial["block"]), shown["stimulus"], *shown["sides"], str(int(wrong)), hand])
        person.respond(trial["side"] ^ wrong, KEYS)
        if wrong:
            person.sees("Wrong side")
            assert at != 5 or not faults(page)
            correct = page.locator("button.iat-side").nth(trial["side"])
            correct.tap() if hand == "touch" else page.keyboard.press(KEYS[trial["side"]])
    person.code()

    rows = site.export(study, person.id, tmp_path)["iat"]
    assert [
        [row[name] for name in ("block", "stimulus", "left", "right", "error", "device")] for row in rows
    ] == expected
    assert [row["load"] for row in rows] == ["1"] * 6 + ["2"] * 16
    for row in rows:
        assert row["category"] in row[row["correct_side"]].split("/")
        assert (float(row["latency_ms"]) > float(row["first_key_ms"])) == (row["error"] == "1")


def test_the_keys_work_on_a_layout_that_types_no_latin_letters(visit, site):
    person = visit(publish(site, "layouts", '[[steps]]\ntask = "iat"\npause_ms = 0'))
    person.begin()
    person.read_instructions()
    person.respond(0, (" ",))
    keyboard = person.page.context.new_cdp_session(person.page)
    trials = person.step("iat")["view"]["trials"]
    # Hebrew goes by the key's place. A Latin layout goes by its letter, wherever that lies.
    hebrew, dvorak = [("\u05e7", "KeyE"), ("\u05df", "KeyI")], [("e", "KeyD"), ("i", "KeyG")]
    decoy = ("c", ("KeyI", "KeyE")[trials[1]["side"]])
    for presses in ([hebrew[trials[0]["side"]]], [decoy, dvorak[trials[1]["side"]]]):
        person.page.evaluate(NEXT_TRIAL, True)
        for key, code in presses:
            keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})
    stored = site.events(person.id, "trial", at_least=2)
    assert [event["data"]["choice"] for event in stored] == [trial["side"] for trial in trials[:2]]
