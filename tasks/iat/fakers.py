"""Simulated fakers. Each spoils the pairing that they would otherwise be better at."""

from earnest.simulation.people import Person

from .review import STRATEGIES

# The time that a strategy adds to each key, in ms, and its chance of an error. The paper gives no sizes, so these
# are guesses at someone who follows the coaching in full; ten errors in a pairing's 60 trials is its own figure.
EFFECTS = {
    "faker-errors": (0, 10 / 60),
    "faker-counting": (600, 0.0),
    "faker-lap": (500, 0.0),
    "faker-crossed-hands": (200, 0.12),
    "faker-nose": (400, 0.0),
}


class Faker:
    def __init__(self, person: Person, favoured: str) -> None:
        drawn = person.role == "faker"
        strategy = person.rng.choices(list(STRATEGIES), list(STRATEGIES.values()))[0] if drawn else person.role
        self._person, self._favoured, self._effect = person, favoured, EFFECTS.get(strategy)

    def spoil(self, pairing: str, side: int, choice: int, first_key_ms: int) -> tuple[int, int]:
        """The choice and time that replace the honest ones. They are the same for someone with no such role."""
        if self._effect is None or pairing != self._favoured:
            return choice, first_key_ms
        delay_ms, error_chance = self._effect
        slips = self._person.rng.random() < error_chance
        return 1 - side if slips else choice, first_key_ms + self._person.time(delay_ms)
