"""A table's column as the columns of a regression."""

import numpy as np
import pandas as pd

from earnest.tables.header import normalise
from earnest.tables.numerals import MISSING_MARKS
from earnest.tables.table import Table

MOST_GROUPS = 8


def covariate_columns(table: Table, name: str) -> pd.DataFrame:
    """A column of words becomes a 0-or-1 column for each word but the first in the alphabet.

    Genders are groups even when they are written as numbers, as an export's are.
    """
    cells = table.text(name).str.lower()
    known = ~cells.isin([*MISSING_MARKS, *map(str.lower, table.missing)]).to_numpy()
    words = sorted(cells[known].unique())
    if 1 < len(words) <= MOST_GROUPS and not cells[known].str.fullmatch(r"[-+.,\d]+").any():
        groups = {normalise(word): (cells == word).to_numpy() for word in words[1:]}
    else:
        values = table.numbers(name)
        codes = np.unique(values[known := np.isfinite(values)])
        if name.rpartition("_")[2] not in ("gender", "sex") or len(codes) < 2:
            return pd.DataFrame({name: values})
        groups = {f"{code:g}": values == code for code in codes[1:]}
    return pd.DataFrame({f"{name}_{group}": np.where(known, within, np.nan) for group, within in groups.items()})
