"""Conditions as crossed factors, and counterbalanced orders of steps."""

from collections.abc import Mapping, Sequence
from itertools import product

NO_CONDITION = ""
MAX_CONDITIONS = 200


def crossed(factors: Mapping[str, Sequence[str]]) -> dict[str, dict[str, str]]:
    """Each condition's name, with its level of each factor."""
    return {"+".join(levels): dict(zip(factors, levels, strict=True)) for levels in product(*factors.values())}


def latin_square(size: int) -> list[list[int]]:
    """Orders in which each item comes equally often in each place, and after each other item (Williams 1949)."""
    first = [(-(place // 2) if place % 2 == 0 else place // 2 + 1) % size for place in range(size)]
    rows = [[(item + shift) % size for item in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def counterbalanced(names: Sequence[str], groups: Sequence[Sequence[str]], rank: int) -> tuple[list[str], int]:
    """The order of steps for the person of this rank, and a rank for tasks that does not follow that order."""
    order = list(names)
    for group in groups:
        places = [place for place, name in enumerate(order) if name in group]
        if square := latin_square(len(places)):
            lap, row = divmod(rank, len(square))
            members = [order[place] for place in places]
            for place, member in zip(places, square[row], strict=True):
                order[place] = members[member]
            rank = lap + row
    return order, rank
