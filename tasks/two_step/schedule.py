"""What is drawn before a person starts. Rocket 0 is always the one that usually flies to planet 0."""

from random import Random
from typing import TypedDict

ROCKETS = ("red", "blue", "yellow", "green")
PLANETS = ("ice", "desert", "jungle", "crystal")
ALIENS = ("pip", "momo", "zed", "lulu", "ogg", "tiki", "bix", "nova")


class Trial(TypedDict):
    left: list[int]
    """The option on the left at each stage."""
    common: int
    rewards: list[int]
    """What each alien would give: planet 0's two, then planet 1's."""


class World(TypedDict):
    """The pictures that stand for the options, in the order of their codes, and the trials played with them."""

    rockets: list[str]
    planets: list[str]
    aliens: list[str]
    trials: list[Trial]


class Schedule(TypedDict):
    game: World
    practice: World
    walks: list[list[float]]
    """Each alien's chance of paying on each trial."""


def walk(rng: Random, length: int, step_sd: float, low: float, high: float) -> list[float]:
    """A Gaussian walk from a uniform start, reflected at its bounds."""
    span = high - low
    value, values = rng.uniform(low, high), []
    for _ in range(length):
        values.append(min(max(round(value, 4), low), high))
        value = high - abs((value + rng.gauss(0, step_sd) - low) % (2 * span) - span)
    return values


def exact_share(rng: Random, length: int, share: float) -> list[int]:
    """Ones and zeros in a random order. Practice is too short to leave its shares to chance."""
    return rng.sample([int(at < round(length * share)) for at in range(length)], length)


def worlds(rng: Random, game: list[Trial], practice: list[Trial]) -> tuple[World, World]:
    """The two share no picture, so that nothing learnt in practice carries over."""
    rockets, planets, aliens = (rng.sample(looks, len(looks)) for looks in (ROCKETS, PLANETS, ALIENS))
    return (
        World(rockets=rockets[:2], planets=planets[:2], aliens=aliens[:4], trials=game),
        World(rockets=rockets[2:], planets=planets[2:], aliens=aliens[4:], trials=practice),
    )


def option(trial: Trial, stage: int, key: int) -> int:
    """The option under the left (0) or right (1) key at stage 1 or 2. The same call turns an option into its key."""
    return trial["left"][stage - 1] ^ key


def destination(trial: Trial, rocket: int) -> int:
    return rocket if trial["common"] else 1 - rocket
