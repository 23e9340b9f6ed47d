from random import Random

import pytest

from earnest.simulation.people import Person
from earnest.simulation.visit import Visit
from support.programs import screened
from support.studies import REVERSAL, SURVEY

TASK = REVERSAL.replace("trials = 6", "trials = 30")
HOUR_MS = 3_600_000


def fish(lab, name, times, gaps=(1,) * 30, page=None):
    visitor = lab.entered(f"id={name}")
    for trial, (rt_ms, gap) in enumerate(zip(times, gaps, strict=False), 1):
        visitor.send(visitor.event("reversal", trial, {"choice": 0, "rt_ms": rt_ms}, page=page, after_ms=gap))


def test_what_a_program_that_speaks_http_gives_away(sqlite_lab):
    lab, rng = sqlite_lab, Random(0)
    lab.publish(TASK)
    lively = [rng.randrange(200, 900) for _ in range(30)]
    fish(lab, "no_input", lively, page={"pointer_moves": 9})
    fish(lab, "claims_slow_answers", [10 * ms for ms in lively])
    fish(lab, "claims_slow_clock", lively, gaps=[5000] * 30)
    fish(lab, "timer", [*(500 + rng.randrange(10) for _ in range(29)), 4000])
    fish(lab, "clock_put_forward", lively, gaps=[1] * 15 + [HOUR_MS] + [1] * 14)
    fish(lab, "clock_put_back", lively, gaps=[1] * 15 + [-HOUR_MS] + [1] * 14)
    fish(lab, "rounded_clock", [500, 500, 500, 600, 600] * 6)
    fish(lab, "too_few_to_tell", [500] * 9)
    lab.entered("id=silent")
    people = screened(lab.database, "study")
    assert {name: signs - {"longest_gap"} for name, signs in people["signs"].items()} == {
        "no_input": {"steps_without_input"},
        "claims_slow_answers": {"impossible_seconds"},
        "claims_slow_clock": {"impossible_seconds"},
        "timer": {"pace_variation"},
        **{
            name: set()
            for name in ("clock_put_forward", "clock_put_back", "rounded_clock", "too_few_to_tell", "silent")
        },
    }
    assert people.loc["silent", ["steps_without_input", "pace_variation", "impossible_seconds"]].isna().all()


def test_circumstantial_signs_exclude_nobody_unless_the_study_says_so(sqlite_lab):
    lab = sqlite_lab
    lab.publish(SURVEY)
    visitor = lab.entered()
    counts = dict.fromkeys(["scripted_answers", "exact_clicks", "rushed_clicks", "hidden_field"], 50)
    visitor.send(visitor.event(None, kind="screen", page=counts))
    visitor.play(person=Person("1", careless=False)).finish()
    person = screened(lab.database, "study").iloc[0]
    assert person["signs"] >= counts.keys()
    assert person["included"] == 1
    lab.publish(f'{SURVEY}[[rules]]\nmeasure = "exact_clicks"\nabove = 2\naction = "exclude"')
    assert screened(lab.database, "study").iloc[0]["included"] == 0


@pytest.mark.parametrize("careless", [False, True])
def test_simulated_people_are_not_taken_for_programs(sqlite_lab, careless):
    lab = sqlite_lab
    tasks = "".join(f'[[steps]]\ntask = "{task}"\n' for task in ("text", "beads", "iat", "custom"))
    study = lab.publish(SURVEY + TASK + tasks, files={"experiment/experiment.js": "initJsPsych().run([]);"})
    for seed in range(4):
        visitor, person = lab.entered(mode="simulated"), Person(str(seed), careless)
        for step in study.steps():
            acts = step.task.play(visitor.steps[step.name]["view"], person)
            page = Visit(person).behaviour
            visitor.send(*(visitor.event(step.name, a.trial, a.data, a.kind, page(a), a.ms) for a in acts))
        visitor.finish()
    people = screened(lab.database, "study", "simulated")
    assert people["signs"].tolist() == [set()] * 4
    assert people["impossible_seconds"].isna().all()
    assert people["steps_without_input"].eq(0).all()
