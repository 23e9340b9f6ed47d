"""`codebook.csv`: what every column of every table means. The scripts that load an export go by it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from earnest.columns import Column, Columns
from earnest.tables.writing import write_table

APOSTROPHE = ". Text that starts with =, +, -, @, a tab or an apostrophe has an apostrophe put before it"
COLUMNS = {name: Column(name, "text") for name in ("file", "column", "description", "type", "unit", "labels", "table")}


class Written(NamedTuple):
    table: str
    file: str
    columns: Columns


def write_codebook(path: Path, tables: Iterable[Written]) -> None:
    rows = [
        (file, name, _description(column, file), column.kind, column.unit, labels_text(column), table)
        for table, file, columns in tables
        for name, column in columns.items()
    ]
    write_table(path, pd.DataFrame(rows, columns=list(COLUMNS)), COLUMNS)


def labels_text(column: Column) -> str:
    """`1 = Never | 2 = Often` for numbers, and `left | right` for text that has fixed values."""
    labels = {0: "no", 1: "yes"} if column.kind == "flag" else column.labels
    parts = (column.codes or ()) if column.kind == "text" else (f"{value:g} = {text}" for value, text in labels.items())
    return " | ".join(str(part).replace("|", "/") for part in parts)


def _description(column: Column, file: str) -> str:
    return column.description + APOSTROPHE * (column.free_text and file.endswith(".csv"))
