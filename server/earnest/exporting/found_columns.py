"""Columns that are known only from the data, such as those of a researcher's own experiment."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from earnest.columns import FOUND, Column, Columns, Kind
from earnest.tables.header import normalise
from earnest.tables.numerals import spell

KINDS: tuple[Kind, ...] = ("flag", "integer", "number", "text")
"""Each can hold the values of those before it."""
LONGEST_NAME = 60
RESERVED = {"row_id"}
"""Psych-DS wants a different value of it in every row."""


class FoundColumns:
    """Sees every chunk of every table first, so that a column has one name and one kind for everyone."""

    def __init__(self) -> None:
        self._kinds: dict[str, dict[str, Kind]] = defaultdict(dict)
        self._names: dict[str, dict[str, str]] = {}

    def see(self, tables: Mapping[str, pd.DataFrame]) -> None:
        for file, table in tables.items():
            kinds = self._kinds[file]
            for key in (key for key in table.columns if key.startswith(FOUND)):
                kinds[key] = max(kinds.get(key, KINDS[0]), _kind(table[key]), key=KINDS.index)

    def added_to(self, files: Mapping[str, Columns]) -> dict[str, Columns]:
        whole: dict[str, Columns] = {}
        for file, declared in files.items():
            kinds = self._kinds[file]
            names = self._names[file] = _names(kinds, declared)
            found = {
                names[key]: Column(f"The experiment's own '{key.removeprefix(FOUND)}'", kind, free_text=kind == "text")
                for key, kind in kinds.items()
            }
            whole[file] = {**declared, **found}
        return whole

    def settled(self, file: str, table: pd.DataFrame) -> pd.DataFrame:
        """A chunk as it is written. Call `added_to` first."""
        texts = {key: _texts(table[key]) for key in table.columns if self._kinds[file].get(key) == "text"}
        return table.assign(**texts).rename(columns=self._names[file]) if self._names[file] else table


def _texts(column: pd.Series) -> pd.Series:
    cells = column.dropna()
    return cells if cells.dtype == "str" else pd.Series(map(_text, cells.tolist()), cells.index, dtype="str")


def _text(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return str(value).lower() if isinstance(value, bool) else spell(value)


def _kind(cells: pd.Series) -> Kind:
    values = cells.dropna().tolist()
    types = set(map(type, values))
    if str in types:
        return "text"
    if types <= {bool}:
        return "flag"
    return "integer" if all(value % 1 == 0 and abs(value) < 2**53 for value in set(values)) else "number"


def _names(keys: Iterable[str], declared: Columns) -> dict[str, str]:
    """Names that R takes as they are, and that differ in more than case and punctuation."""
    reserved = {*map(normalise, declared), *RESERVED}
    taken, names = set(reserved), {}
    # A name that needs no mending keeps its spelling, whoever came first.
    for key in sorted(keys, key=lambda key: (normalise(key[len(FOUND) :]) != key[len(FOUND) :], key)):
        stem = re.sub(r"[\W_]+", "_", key.removeprefix(FOUND)).strip("_")[:LONGEST_NAME]
        if not stem[:1].isalpha() or normalise(stem) in reserved:
            stem = f"own_{stem}".rstrip("_")
        name, number = stem, 1
        while normalise(name) in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(normalise(name))
        names[key] = name
    return names
