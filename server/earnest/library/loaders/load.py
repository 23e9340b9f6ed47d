"""Loads this export with the types that codebook.csv gives. The next export replaces this file.

    from load import load_export
    d = load_export("export")  # the included; load_export("export", "all") for everyone
    trials = d["reversal"].merge(d["participants"], on="participant", suffixes=("", "_person"))

It needs pandas; xlsx also needs python-calamine, and Parquet needs pyarrow.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

TYPES = {"text": "string", "number": "float64", "integer": "Int64", "flag": "Int64"}
ONLY_EMPTY_IS_MISSING: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}


def load_export(
    folder: str | Path = Path(__file__).parent, sample: str = "clean", tables: list[str] | None = None
) -> dict[str, pd.DataFrame]:
    root = Path(folder)
    codebook = pd.read_csv(root / "codebook.csv", dtype=str, keep_default_na=False)
    if (root / "dataset_description.json").exists():
        root /= "data"
    return {
        str(table): read_typed(root / sample / columns["file"].iloc[0], columns)
        for table, columns in codebook.groupby("table", sort=False)
        if tables is None or table in tables
    }


def read_typed(path: Path, columns: pd.DataFrame) -> pd.DataFrame:
    types: dict[Any, Any] = columns.set_index("column")["type"].map(TYPES).to_dict()
    if path.suffix == ".parquet":
        return pd.read_parquet(path).astype(types)
    if path.suffix == ".xlsx":
        sheet: pd.DataFrame = pd.read_excel(path, engine="calamine", dtype=object, **ONLY_EMPTY_IS_MISSING)
        return sheet.astype(types)
    data: pd.DataFrame = pd.read_csv(path, dtype=types, **ONLY_EMPTY_IS_MISSING)
    for name in columns["column"][columns["type"] == "text"]:  # The apostrophe that guards against formulas comes off.
        data[name] = data[name].str.replace(r"^'(['\t\r]|\s*[=+@-])", r"\1", regex=True)
    return data
