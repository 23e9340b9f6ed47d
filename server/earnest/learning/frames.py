"""What the tasks' Python functions take and give back."""

import logging
from collections.abc import Callable, Collection

import pandas as pd

from earnest.tables.reading import Data, as_table
from earnest.tables.table import Table

Source = Data | Table
Tell = Callable[[str], None]
"""Is told what was used and left out."""

to_log: Tell = logging.getLogger("earnest").warning


def opened(source: Source, expected: Collection[str]) -> Table:
    return source if isinstance(source, Table) else as_table(source, "the table", expected)


def aligned(result: pd.DataFrame, source: Source) -> pd.DataFrame:
    """With a DataFrame's own index, so that the two can be joined."""
    return result.set_axis(source.index) if isinstance(source, pd.DataFrame) else result
