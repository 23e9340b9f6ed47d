"""Attentive people answer from their traits by a graded response model; careless ones do not read."""

from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from math import comb, exp
from statistics import NormalDist
from typing import Any

from earnest.simulation.people import Act, Person
from earnest.study.questionnaire import Criterion, Given, Item

from . import Survey
from .answers import PageAnswer

LOADING = 0.8
SLIP = 0.005
DECLINE = 0.02
TICK = 0.3
MOST_TRIES = 2000
SLIDER_STOPS = 11


def play(task: Survey, view: dict[str, Any], person: Person) -> Iterator[Act]:
    pages = _recognise(task, view)
    trait_of = {item.column: scale.column for scale in task.key.distinct_scales() for item in scale.items}
    schedule = [[item.column for item in page] for page in pages]
    # An attentive person is one whom the study is for: their traits are moved until that is so.
    shifts: dict[str, float] = {}
    for _ in range(MOST_TRIES):
        filled = [_fill_in(page, trait_of, shifts, person) for page in pages]
        if person.careless or not task.can_screen_out():
            break
        answers = {number: PageAnswer.model_validate(data) for number, (data, _) in enumerate(filled, 1)}
        if not task.screens_out(schedule, answers):
            break
        shifts = {trait_of.get(name, name): person.rng.gauss(0, 2) for name in task.key.questions}

    for number, (page, (data, given)) in enumerate(zip(view["pages"], filled, strict=True), 1):
        yield Act(
            "trial", data, data["ms"], number, inputs=sum(answer["ms"] is not None for answer in data["items"]) + 1
        )
        if any(Criterion("", x["options"], x["below"], x["above"]).met_by(given[x["at"]]) for x in page["support"]):
            yield Act("screen", {"screen": "support", "page": number}, person.time(8000))


def _recognise(task: Survey, view: dict[str, Any]) -> list[list[Item]]:
    """Like a reader, the player knows an item only by its wording."""
    unseen, pages = [*task.key.blocks, *task.key.check_blocks], list[list[Item]]()
    for page in view["pages"]:
        shown = [(item["text"], item["kind"], tuple(item["options"])) for item in page["items"]]
        items: list[Item] = []
        pages.append(items)
        while ahead := shown[len(items) :]:
            block = next(b for b in unseen if [(i.text, i.kind, i.options) for i in b] == ahead[: len(b)])
            unseen.remove(block)
            items += block
    return pages


def _fill_in(
    page: list[Item], trait_of: dict[str, str], shifts: dict[str, float], person: Person
) -> tuple[dict[str, Any], list[Given]]:
    given: dict[str, Given] = {}
    answers: list[dict[str, Any]] = []
    for item in page:
        given[item.column] = ()
        answer: dict[str, Any] = {"option": None, "ms": None}
        answers.append(answer)
        if item.after and not item.after.met_by(given[item.after.column]):
            continue
        if person.careless or person.rng.random() < SLIP:
            given[item.column], ms = _guess(item, person), person.time(1100)
        elif item.prefer_not and not item.accepted and person.rng.random() < DECLINE:
            answer["declined"], ms = True, person.time(3400)
        else:
            trait = trait_of.get(item.column, item.column)
            given[item.column], ms = _honest(item, trait, shifts.get(trait, 0), person), person.time(3400)
        if item.kind == "multiple":
            answer["options"] = given[item.column]
        elif given[item.column]:
            answer["number" if item.numeric else "option"] = given[item.column][0]
        answer |= {"ms": ms, "changes": int(person.rng.random() < 0.06), "device": person.pointer}
    page_ms = sum(answer["ms"] or 0 for answer in answers) + person.time(1200)
    return {"ms": page_ms, "items": answers}, list(given.values())


def _guess(item: Item, person: Person) -> Given:
    if item.numeric:
        return [_number(item, person.guess(SLIDER_STOPS) / (SLIDER_STOPS - 1))]
    return [person.guess(len(item.options))]


def _honest(item: Item, trait: str, shift: float, person: Person) -> Given:
    rng, options = person.rng, range(len(item.options))
    if item.accepted:
        return [rng.choice([option for option in options if item.values[option] in item.accepted])]
    if item.kind == "multiple":
        ticked = [option for option in options if option not in item.exclusive and rng.random() < TICK]
        return ticked or [rng.choice(item.exclusive or options)]
    if item.kind == "choice":
        # The commonest answers tend to be listed first.
        return rng.choices(options, None if shift else [1 / (1 + option) for option in options])
    # A scale that counts up from zero is taken for a symptom scale, on which most people report little.
    is_symptom = min(item.values) == 0
    level = LOADING * (person.trait(trait, is_symptom) + shift) + (1 - LOADING**2) ** 0.5 * rng.gauss()
    if item.numeric:
        # Typed numbers, such as ages, lie well below their limit.
        share = NormalDist().cdf(0.7 * level) if item.kind == "slider" else 1 / (1 + exp(1 - level / 2))
        return [_number(item, 1 - share if item.reversed else share)]
    rising = sorted(options, key=lambda option: item.values[option], reverse=item.reversed)
    return [rising[bisect(_cut_points(len(rising), is_symptom), level)]]


def _number(item: Item, share: float) -> float:
    lowest, highest = item.values
    return min(highest, round(lowest + round(share * (highest - lowest) / item.step) * item.step, 9))


@cache
def _cut_points(options: int, skewed: bool) -> list[float]:
    weights = [0.5**k if skewed else comb(options - 1, k) for k in range(options)]
    return [NormalDist().inv_cdf(min(below / sum(weights), 1 - 1e-9)) for below in accumulate(weights[:-1])]
