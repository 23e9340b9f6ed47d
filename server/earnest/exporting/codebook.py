"""`codebook.csv`: what every column of every file means."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from earnest.columns import Column, Columns
from earnest.tables.writing import write_table

APOSTROPHE = ". Text that starts with =, +, -, @, a tab or an apostrophe has an apostrophe put before it"
COLUMNS = {name: Column(name, "text") for name in ("file", "column", "description", "type", "unit")}


def write_codebook(path: Path, files: Mapping[str, Columns]) -> None:
    rows = [
        (f"{file}.csv", name, column.description + APOSTROPHE * column.free_text, column.kind, column.unit)
        for file, columns in files.items()
        for name, column in columns.items()
    ]
    write_table(path, pd.DataFrame(rows, columns=list(COLUMNS)), COLUMNS)
