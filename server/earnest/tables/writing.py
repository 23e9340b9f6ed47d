"""CSV that R, Python and spreadsheets all read the same way, and Parquet with the same cells."""

import csv
import gzip
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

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
_TYPES = {"text": pa.large_string(), "number": pa.float64(), "integer": pa.int64(), "flag": pa.int8()}
Write = Callable[[pa.Table], object]
"""Adds a chunk of rows, from `typed`, to an open file."""


def typed(frame: pd.DataFrame, columns: Columns) -> pa.Table:
    """The cells as every format holds them. Columns that the frame lacks are empty, and its others are left out."""
    cells = [
        _cells(frame[name], column) if name in frame else pa.nulls(len(frame), _TYPES[column.kind])
        for name, column in columns.items()
    ]
    return pa.table(cells, names=list(columns))


@contextmanager
def csv_file(path: Path, columns: Columns) -> Iterator[Write]:
    """Honours the endings `.tsv` and `.gz`."""
    separator, header = "\t" if _format(path) == ".tsv" else ",", io.StringIO()
    csv.writer(header, delimiter=separator).writerow(formulas.escape(pa.array(list(columns), pa.string())).to_pylist())
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, batch_size=8192)

    def write(table: pa.Table) -> None:
        kinds = zip(table.columns, (column.kind for column in columns.values()), strict=True)
        cells = [_csv_text(values) if kind == "text" else values for values, kind in kinds]
        pyarrow.csv.write_csv(pa.table(cells, names=list(columns)), file, options)

    with gzip.GzipFile(path, "wb", compresslevel=4) if path.suffix.lower() == ".gz" else path.open("wb") as file:
        file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        yield write


@contextmanager
def parquet_file(path: Path, columns: Columns) -> Iterator[Write]:
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema((name, _TYPES[column.kind]) for name, column in columns.items())
    with ParquetWriter(path, schema) as writer:
        yield lambda table: writer.write_table(table.cast(schema))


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
    with csv_file(path, columns) as write:
        write(typed(frame, columns))


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _csv_text(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    # R cannot hold a NUL, and loses the rest of the row at one.
    if pc.any(pc.match_substring(texts.unique(), "\0")).as_py():
        texts = pc.replace_substring(texts, "\0", "\ufffd")
    return formulas.escape(texts)


def _cells(values: pd.Series, column: Column) -> pa.Array:
    if column.kind == "text":
        texts = pa.array(values.astype("str"))
        return pc.if_else(pc.equal(texts, ""), None, texts)
    if values.dtype == "str":  # Numbers that are passed on as someone wrote them.
        return pa.array(values.replace("", None))
    if pd.api.types.is_integer_dtype(values):
        return pa.array(values)
    if values.dtype == bool:
        return pa.array(values.to_numpy(np.int8))
    numbers = values.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    small = (np.abs(numbers) < _TOO_LARGE_TO_ROUND) & column.rounded
    numbers[small] = numbers[small].round(_DECIMALS) + 0.0  # Adding zero turns -0 into 0.
    cells = pa.array(numbers, mask=~np.isfinite(numbers))
    return cells if column.kind == "number" else cells.cast(pa.int64())
