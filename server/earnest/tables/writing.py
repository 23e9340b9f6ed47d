"""CSV that R, Python and spreadsheets all read the same way."""

import csv
import gzip
import io
import os
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from earnest.columns import Column, Columns
from earnest.errors import UserError
from earnest.tables import formulas

_DECIMALS = 6
_TOO_LARGE_TO_ROUND = 2.0**33
_OTHER_FORMATS = {
    *(".xlsx", ".xls", ".xlsm", ".ods", ".sav", ".dta", ".rds", ".rdata", ".mat", ".parquet", ".feather", ".pkl"),
    *(".json", ".jsonl", ".xml", ".html", ".pdf", ".docx", ".toml", ".db", ".zip", ".bz2", ".xz", ".zst", ".tar"),
}


class CsvWriter:
    """Writes the header on entering, then a chunk of rows at each `write`. Honours the endings `.tsv` and `.gz`."""

    def __init__(self, path: Path, columns: Columns) -> None:
        self._path = path
        self._columns = columns
        self._separator = "\t" if _format(path) == ".tsv" else ","

    def __enter__(self) -> Self:
        header = io.StringIO()
        names = formulas.escape(pa.array(list(self._columns), pa.string())).to_pylist()
        csv.writer(header, delimiter=self._separator).writerow(names)
        compressed = self._path.suffix.lower() == ".gz"
        self._file = gzip.GzipFile(self._path, "wb", compresslevel=4) if compressed else self._path.open("wb")
        self._file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def write(self, frame: pd.DataFrame) -> None:
        """Columns that the chunk lacks stay empty, and its other columns are left out."""
        cells = {
            name: _cells(frame[name], column) if name in frame else pa.nulls(len(frame))
            for name, column in self._columns.items()
        }
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=self._separator)
        pyarrow.csv.write_csv(pa.table(cells), self._file, options)


def check_output_name(path: Path) -> None:
    """Refuses an ending that promises another format. A command can call this before its long work."""
    if (ending := _format(path)) in _OTHER_FORMATS:
        raise UserError(
            f"{path}: earnest writes CSV, not {ending}. "
            "End the name with .csv, which Excel, SPSS and R all open, or with .tsv or .csv.gz."
        )


def write_table(path: Path, frame: pd.DataFrame, columns: Columns) -> None:
    """Writes the whole table, or leaves the file as it was."""
    check_output_name(path)
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):  # Never replace a pipe or /dev/stdout.
            _write(path, frame, columns)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{os.getpid()}.{path.name}")
        try:
            _write(partial, frame, columns)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Choose another file name, or close the program that has it open."
        ) from None


def _write(path: Path, frame: pd.DataFrame, columns: Columns) -> None:
    with CsvWriter(path, columns) as writer:
        writer.write(frame)


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _cells(values: pd.Series, column: Column) -> pa.Array:
    if column.kind == "text":
        # R cannot hold a NUL, and loses the rest of the row at one.
        texts = pc.replace_substring(pa.array(values.astype("str")), "\0", "\ufffd")
        return pc.if_else(pc.equal(texts, ""), None, formulas.escape(texts))
    if values.dtype == "str":  # Numbers that are passed on as someone wrote them.
        return pa.array(values.replace("", None))
    if pd.api.types.is_integer_dtype(values):
        return pa.array(values)
    numbers = values.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    small = (np.abs(numbers) < _TOO_LARGE_TO_ROUND) & column.rounded
    numbers[small] = numbers[small].round(_DECIMALS) + 0.0  # Adding zero turns -0 into 0.
    cells = pa.array(numbers, mask=~np.isfinite(numbers))
    return cells if column.kind == "number" else cells.cast(pa.int64())
