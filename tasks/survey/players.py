"""Attentive people answer from their traits by a graded response model; careless ones do not read."""

from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from math import comb
from statistics import NormalDist
from typing import Any

from earnest.simulation.people import Act, Person
from earnest.study.questionnaire import Item

from . import Survey

LOADING = 0.8
SLIP = 0.005


def play(task: Survey, view: dict[str, Any], person: Person) -> Iterator[Act]:
    # Like a reader, the player knows an item only by its text.
    by_text = {item.text: item for item in task.items.values()}
    trait_of = {item.column: scale.column for scale in task.key.distinct_scales() for item in scale.items}
    for number, page in enumerate(view["pages"], 1):
        answers: list[dict[str, Any]] = []
        for shown in page["items"]:
            item = by_text[shown["text"]]
            if person.careless or person.rng.random() < SLIP:
                option, ms = person.guess(len(item.options)), person.time(1100)
            else:
                option, ms = _honest(item, trait_of.get(item.column, task.key.name), person), person.time(3400)
            changes = int(person.rng.random() < 0.06)
            answers.append({"option": option, "ms": ms, "changes": changes, "device": person.pointer})
        page_ms = sum(answer["ms"] for answer in answers) + person.time(1200)
        yield Act("trial", {"ms": page_ms, "items": answers}, page_ms, number, inputs=len(answers) + 1)


def _honest(item: Item, trait: str, person: Person) -> int:
    if item.accepted:
        return person.rng.choice([option for option, value in enumerate(item.values) if value in item.accepted])
    # A scale that counts up from zero is taken for a symptom scale, on which most people report little.
    is_symptom = min(item.values) == 0
    level = LOADING * person.trait(trait, is_symptom) + (1 - LOADING**2) ** 0.5 * person.rng.gauss()
    rising = sorted(range(len(item.values)), key=lambda option: item.values[option], reverse=item.reversed)
    return rising[bisect(_cut_points(len(rising), is_symptom), level)]


@cache
def _cut_points(options: int, skewed: bool) -> list[float]:
    weights = [0.5**k if skewed else comb(options - 1, k) for k in range(options)]
    return [NormalDist().inv_cdf(min(below / sum(weights), 1 - 1e-9)) for below in accumulate(weights[:-1])]
