"""The fixed sequences, and the ideal observer. Jar A is the one that holds mostly the first of a ratio's colours."""

from math import perm
from typing import NamedTuple

MOST_BEADS = 20
JAR_SIZE = 100


class Ratio(NamedTuple):
    colours: tuple[str, str]
    sequence: str
    """A letter for each bead: the initial of its colour."""


RATIOS = {
    55: Ratio(("green", "purple"), "GPPGPGPGGPPGGGPPGGPP"),
    70: Ratio(("green", "yellow"), "GGYGGYGGYGGGYGGYGGYG"),
    90: Ratio(("pink", "brown"), "PPPPBPPPPPBPPPPBPPPP"),
}
PRACTICE_SHARE, PRACTICE = 80, Ratio(("blue", "orange"), "BOBBBBOBBBBBOBBBOBBB")


def beads_of(ratio: Ratio) -> list[int]:
    """1 for each bead of jar A's main colour, and 0 for the other."""
    return [int(letter.lower() == ratio.colours[0][0]) for letter in ratio.sequence]


def ideal_belief(share: int, replaced: bool, beads: list[int]) -> float:
    """The probability of jar A after these beads, from even odds. `share` of its 100 beads have the main colour."""
    main, other = sum(beads), len(beads) - sum(beads)
    ways = pow if replaced else perm
    from_a: int = ways(share, main) * ways(JAR_SIZE - share, other)
    from_b: int = ways(JAR_SIZE - share, main) * ways(share, other)
    return from_a / (from_a + from_b)
