import pytest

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
