"""Which columns `--items` means."""

import re
from collections.abc import Sequence

from earnest.errors import UserError, listed, suggestion
from earnest.screening.tools.gorilla import QUANTISED
from earnest.screening.tools.sheet import Sheet
from earnest.tables.header import matches, normalise
from earnest.tables.table import Table

_NOT_ITEMS = {
    "times": r"(.*_)?(ms|seconds|secs?|rt|time|timestamp|duration|latency)|rt_?\d+|.*_(rt|ms|seconds)_?\d+"
    r"|.*_(first_click|last_click|page_submit|click_count)|duration_in_seconds",
    "checks, which only a study can mark": r".*_check\d+(_.*)?",
    "the order of display": r".*_do(_.*)?|.*_\d+_(page|position)|.*_page\d+_items",
    "the tool's own columns": r"status|condition|.*_complete",
}


def named(pattern: str) -> tuple[str | None, str]:
    """`mood=Q3_*` is a name and a pattern."""
    found = re.fullmatch(r"([A-Za-z][A-Za-z0-9_]*)=(.+)", pattern, re.DOTALL)
    return (found[1].lower(), found[2]) if found else (None, pattern)


def header_names(patterns: Sequence[str]) -> list[str]:
    """What points out the header row."""
    return [name for pattern in patterns for name in re.split("[,:]", named(pattern)[1])]


def select(sheet: Sheet, pattern: str) -> list[str]:
    """The item columns that a pattern matches, in the file's order. The rest of its matches are noted."""
    table, found = sheet.table, columns(sheet.table, pattern)
    left_out: dict[str, list[str]] = {}
    for name in found:
        # A question's wording, as a column's name, can end in "time".
        wording = len(table.spelling(name).split()) > 3 and not name.endswith("_seconds")
        kind = next((kind for kind, names in _NOT_ITEMS.items() if re.fullmatch(names, name) and not wording), None)
        if name == sheet.id_column:
            kind = "the ID"
        elif name.endswith(QUANTISED) and name.removesuffix(QUANTISED) in found:
            kind = "copies of other columns"
        left_out.setdefault(kind or "", []).append(name)
    items = left_out.pop("", [])
    notes = [f"Not taken as items, being {kind}: {listed(map(table.spelling, of))}." for kind, of in left_out.items()]
    if not items:
        raise UserError(f"{table.name}: '{pattern}' matches no item. {' '.join(notes)}")
    sheet.notes += notes
    return items


def columns(table: Table, pattern: str) -> list[str]:
    """A pattern is a name, a glob, FIRST:LAST, or several of these between commas."""
    if found := _columns(table, pattern):
        return found
    every: set[str] = set()
    for part in pattern.split(","):
        if not (found := _columns(table, part)):
            columns = f"The columns are {listed(map(table.spelling, table.names))}."
            hint = suggestion(normalise(part), table.names, columns)
            raise UserError(
                f"{table.name}: no column matches '{part}'. {hint} A pattern such as 'gad7_*' needs quotes."
            )
        every.update(found)
    return [name for name in table.names if name in every]


def _columns(table: Table, pattern: str) -> list[str]:
    if found := [name for name in table.names if matches(pattern, table.spelling(name)) or matches(pattern, name)]:
        return found
    for colon in re.finditer(":", pattern):
        first, last = pattern[: colon.start()], pattern[colon.end() :]
        if first in table and last in table:
            start, end = sorted((table.place(first), table.place(last)))
            return [name for name in table.names if start <= table.place(name) <= end]
    return [normalise(pattern)] if pattern in table and "*" not in pattern else []
