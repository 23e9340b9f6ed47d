from pathlib import Path

import pytest

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
FAULTS = """async () => {
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth > clientWidth ? [...faults, "The page scrolls sideways"] : faults;
}"""


@pytest.mark.parametrize("hand", ["mouse", "touch"])
def test_every_page_passes_axe_and_fits_the_screen(visit, hand):
    person, faults = visit("both", hand), {}
    person.page.add_init_script(path=AXE)

    def check(text):
        person.sees(text)
        faults[text] = person.page.evaluate(FAULTS)

    person.arrive()
    check("I agree")
    person.consent()
    person.press("Continue")
    check("Not answered")
    for name in ("Continue without answering", "Continue", "Continue without answering"):
        person.press(name)
    for number in (1, 2, 3):
        check(f"Instructions, {number} of 3")
        person.press("Next")
    check("A quick check")
    person.take_quiz("reversal")
    person.press("Start")
    check("Where will you fish?")
    person.page.context.set_offline(True)
    person.play([0, 1, 2, 0])
    check("not saved yet")
    person.page.context.set_offline(False)
    check("Your completion code")
    person.page.goto(f"{person.study_url}?PROLIFIC_PID=")
    check("This link is incomplete")

    assert {page: found for page, found in faults.items() if found} == {}
