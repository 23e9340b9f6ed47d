"""Errors that are shown to people as they are, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 8


class UserError(Exception):
    """A mistake that the user can mend. The message names the cause and the remedy."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that points from an unknown name to the nearest known one."""
    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1, cutoff=0.55):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "None is defined."


def listed(names: Iterable[object]) -> str:
    """The first few, and how many more there are."""
    every = list(map(str, names))
    more = f" and {len(every) - _MOST_LISTED:,} more" if len(every) > _MOST_LISTED else ""
    return ", ".join(every[:_MOST_LISTED]) + more
