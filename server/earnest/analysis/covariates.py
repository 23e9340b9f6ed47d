"""A table's column as the columns of a regression."""

import numpy as np
import pandas as pd

from earnest.tables.header import normalise
from earnest.tables.numerals import MISSING_MARKS
from earnest.tables.table import Table

MOST_GROUPS = 8


def covariate_columns(table: Table, name: str) -> pd.DataFrame:
    """A column of words becomes a 0-or-1 column for each word but the first in the alphabet."""
    cells = table.text(name).str.lower()
    known = ~cells.isin(MISSING_MARKS)
    words = sorted(cells[known].unique())
    if not 1 < len(words) <= MOST_GROUPS or cells[known].str.fullmatch(r"[-+.,\d]+").any():
        return pd.DataFrame({name: table.numbers(name)})
    return pd.DataFrame({f"{name}_{normalise(word)}": np.where(known, cells == word, np.nan) for word in words[1:]})
