"""Finding the row of column names, and spelling those names one way."""

import re
from collections.abc import Collection, Sequence
from statistics import median
from typing import NamedTuple

ROWS_SEARCHED = 50


class Header(NamedTuple):
    matches: int
    """How many of the expected names it holds."""
    position: int
    names: list[str]
    spelled: Sequence[tuple[str, str]] = ()
    """Each name, with the file's own spelling of it."""


def normalise(name: str) -> str:
    """`RT (ms)`, `rt-ms` and R's `rt.ms` are all `rt_ms`."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Header:
    """The first row with the most expected names. A title is told from a header by its few cells."""
    spellings = {_without_word_breaks(name): name for name in map(normalise, expected)}
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = median([count for count in filled if count] or [0])
    best = Header(0, 0, [])
    best_rank = (0, False)
    for position, row in enumerate(rows):
        # Most cells are numbers, which need no closer look.
        words = {_without_word_breaks(normalise(cell)) for cell in set(row) if not cell.isdigit()}
        matches = len(words & spellings.keys())
        if (rank := (matches, filled[position] > usual / 2)) > best_rank:
            names = [spellings.get(_without_word_breaks(name), name) for name in map(normalise, row)]
            best, best_rank = Header(matches, position, names, list(zip(names, row, strict=True))), rank
    return best


def _without_word_breaks(name: str) -> str:
    """Makes `RtMs` match `rt_ms`, but keeps `gad7_1` apart from `gad71`."""
    return re.sub(r"(?<!\d)_|_(?!\d)", "", name)
