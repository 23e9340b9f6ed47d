"""Attentive people write a few sentences; careless ones give filler, mash keys, paste, or write nothing."""

from collections.abc import Iterator
from typing import Any

from earnest.simulation.people import Act, Person

from . import FreeText

WHEN = ("On Monday", "Last weekend", "A few days ago", "Yesterday evening", "Early on Friday", "After work one day")
WHAT = (
    "I walked along the river with my sister",
    "I cooked a curry for my neighbours",
    "I finally mended the back wheel of my bike",
    "I had a long call with an old friend",
    "I gave a short talk to my team",
    "I took my nephew to the swimming pool",
    "I cleared out the cupboard under the stairs",
)
THEN = (
    "It took longer than I had planned, and it rained on the way home.",
    "I had been putting it off for weeks.",
    "Nothing went quite as I expected, but we laughed about it.",
    "I kept thinking about everything else that I had to do.",
    "It was the first quiet hour that I had had in days.",
)
FELT = ("calm", "proud", "tired", "relieved", "a bit low", "nervous", "cheerful", "restless")
FILLER = ("good", "I don't know", "nothing", "n/a", "very nice survey", "no comment")
STOCK_ANSWER = "There are many factors to consider, and each experience offers a valuable opportunity for growth."


def play(task: FreeText, view: dict[str, Any], person: Person) -> Iterator[Act]:
    for trial, prompt in enumerate(task.prompts, 1):
        text, pasted = _careless(task, prompt, person) if person.careless else (_attentive(person), False)
        text = text[: task.max_characters]
        slips = 0 if person.careless else person.rng.randint(0, len(text) // 15)
        source = "pasted" if pasted else "composed" if person.device == "touch" else "typed"
        keys = 2 if pasted else len(text) + 2 * slips
        first_key_ms = person.time(1500 if person.careless else 7000)
        typing_ms = 0 if pasted else person.time(keys * (90 if person.careless else 240))
        rt_ms = first_key_ms + typing_ms + person.time(1200)
        answer = {"text": text, "rt_ms": rt_ms, "device": person.pointer}
        if text:
            answer |= {"first_key_ms": first_key_ms, "typing_ms": typing_ms, "keys": keys, "pastes": int(pasted)}
            answer |= {"deletions": slips, "deleted_characters": slips, f"{source}_characters": len(text) + slips}
        yield Act("trial", answer, rt_ms, trial, inputs=2, page={"keys": keys, "pastes": int(pasted)})


def _attentive(person: Person) -> str:
    rng = person.rng
    before, after = rng.sample(FELT, 2)
    return f"{rng.choice(WHEN)} {rng.choice(WHAT)}. {rng.choice(THEN)} I felt {before} at first, and {after} later."


def _careless(task: FreeText, prompt: str, person: Person) -> tuple[str, bool]:
    """An answer, and whether it was pasted."""
    rng = person.rng
    mashed = "".join(rng.choices("asdfghjkl ", k=rng.randint(6, 30)))
    ways = [(rng.choice(FILLER), False), (f"a{mashed}f", False), (prompt, True), (STOCK_ANSWER, True)]
    return rng.choice(ways if task.required else [*ways, ("", False)])
