"""Simulated people who come through the fake Prolific's links, and so count as real. For throwaway databases only."""

from collections.abc import Iterator
from itertools import count
from random import Random
from urllib.parse import urlsplit

from earnest.simulation.crowd import play
from earnest.simulation.fake_prolific import FakeProlific
from earnest.simulation.people import Person
from earnest.simulation.visit import Target, Visit


def population(careless: float, returning: float, seed: int) -> Iterator[Visit]:
    rng = Random(seed)
    for number in count():
        yield Visit(Person(f"{seed}-{number}", rng.random() < careless), gives_up=rng.random() < returning)


def fill_places(fake: FakeProlific, study_id: str, target: Target, people: Iterator[Visit], most: int) -> int:
    """Up to `most` people take open places, and then submit or return them. Returns how many came."""
    begun = [submission for _ in range(most) if (submission := fake.start(study_id))]
    visits = [next(people) for _ in begun]
    for submission, visit in zip(begun, visits, strict=True):
        visit.platform_query = urlsplit(submission.link).query
    play(visits, target, 8, lambda *_: None)
    for submission, visit in zip(begun, visits, strict=True):
        if visit.code:
            fake.submit(submission, visit.code, visit.person.time(540_000) // 1000)
        else:
            fake.give_back(submission)
    return len(begun)
