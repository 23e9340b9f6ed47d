"""Writes a table of verdicts, and sums it up."""

from pathlib import Path

import pandas as pd

from earnest.cli.options import counted, say
from earnest.columns import Columns
from earnest.errors import UserError
from earnest.tables.writing import write_table


def write_result(table: pd.DataFrame, columns: Columns, source: Path, output: Path) -> None:
    if output.exists() and output.samefile(source):
        raise UserError(f"Writing to {output} would destroy the data that it holds. Give -o another file.")
    write_table(output, table, columns)
    included, to_review = table["included"].sum(), (table["included"] & (table["review"] != "")).sum()
    people = counted(len(table), "person", "people")
    say(f"Wrote {output}: {people}, {included:,} included, {to_review:,} of those flagged for review.")
