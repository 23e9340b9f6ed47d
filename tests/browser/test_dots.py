from random import Random

import pytest
from earnest_tasks.dots.staircase import Staircase, extra_dots

from browser.own_study import faults, publish

STUDY = """
[[steps]]
task = "dots"
practice_trials = 3
trials = 6
block_length = 4
fixation_ms = 0
stimulus_ms = 20
feedback_ms = 0
"""
# Counts the lit cells of each box, as a trial is drawn.
COUNT_DOTS = """
window.counts = [];
new MutationObserver((changes) => {
    const boxes = changes.flatMap((change) => [...change.addedNodes])
        .flatMap((node) => [...(node.querySelectorAll?.("button canvas") ?? [])]);
    if (boxes.length) window.counts = boxes.map((canvas) => {
        const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const middle = (cell) => (cell + 0.5) * width / 25;
        const lit = (cell) => data[4 * (middle(Math.floor(cell / 25)) * width + middle(cell % 25))] > 0;
        return [...Array(625).keys()].filter(lit).length;
    });
}).observe(document, { childList: true, subtree: true });
"""
CLIMB = """async ([address, runs]) => {
    const { after, extraDots } = await import(address);
    return runs.map(([staircase, answers]) => answers.map((correct, at) => {
        staircase = after(staircase, at + 1, correct);
        return [staircase.level, extraDots(staircase.level)];
    }));
}"""
ANSWERS = [True, True, True, True, False, True, True, False, True]
LEVELS = [4.25, 4.25, 3.85, 3.85, 3.45, 3.85, 3.85, 3.65, 3.85]


@pytest.mark.parametrize("hand", ["keyboard", "touch"])
def test_dots_store_what_was_shown_and_pressed_and_resume_at_the_right_level(visit, site, tmp_path, hand):
    person, expected = visit(publish(site, "dots", STUDY), hand), []
    page = person.page
    page.add_init_script(COUNT_DOTS)
    person.begin()
    assert not faults(page)
    person.press("Next")
    person.press("Start")

    for trial, (correct, level) in enumerate(zip(ANSWERS, LEVELS, strict=True), 1):
        if trial in (2, 7):  # each after one correct answer, which the staircase must remember
            site.events(person.id, "trial", at_least=trial - 1)
            page.reload()
            person.press("Carry on")
        elif trial in (4, 8):
            person.sees("Say how sure you are" if trial == 4 else "finished 1 of 2 rounds")
            assert trial != 4 or not faults(page)
            person.press("Start" if trial == 4 else "Carry on")
        person.await_trial()
        left, right = page.evaluate("counts")
        assert sorted([left, right]) == [312, 312 + extra_dots(level)]
        choice, rating = int((right > left) == correct), trial - 3
        assert trial != 4 or not faults(page)
        person.respond(choice, ("w", "e"))
        if rating > 0:
            person.await_trial()
            assert trial != 4 or not faults(page)
            person.respond(rating - 1, tuple("123456"))
            expected.append([level, abs(left - right), left > right, choice == 0, correct, rating])
    person.code()

    rows = site.export("dots", person.id, tmp_path)["dots"]
    names = ("log_dot_difference", "dot_difference", "target_left", "chose_left", "correct", "confidence")
    assert [[float(row[name]) for name in names] for row in rows] == expected
    assert {row["device"] for row in rows} == {hand}
    assert [event["trial"] for event in site.events(person.id, "trial")] == list(range(1, 10))


def test_the_browsers_staircase_equals_the_servers(visit, site):
    person, rng = visit(publish(site, "dots", STUDY)), Random(0)
    person.begin()
    runs = [[rng.random() < accuracy for _ in range(236)] for accuracy in (0, 0.5, 0.7, 0.7, 0.7, 0.9, 1)]
    address = person.step("dots")["assets"] + "staircase.js"
    climbed = person.page.evaluate(CLIMB, [address, [[Staircase()._asdict(), answers] for answers in runs]])
    for answers, steps in zip(runs, climbed, strict=True):
        staircase = Staircase()
        for trial, (correct, step) in enumerate(zip(answers, steps, strict=True), 1):
            staircase = staircase.after(trial, correct)
            assert step == [staircase.level, extra_dots(staircase.level)]
