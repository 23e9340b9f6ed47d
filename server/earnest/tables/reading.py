"""Opening a table file, whose kind is told from its first bytes rather than its name."""

import gzip
import io
import zlib
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd
from pyarrow import ArrowException
from python_calamine import CalamineError

from earnest.errors import UserError
from earnest.tables.delimited import read_text
from earnest.tables.table import Table
from earnest.tables.text import decode
from earnest.tables.workbook import read_workbook

Data = pd.DataFrame | str | PathLike[str]

MAX_BYTES = 2_000_000_000
"""The largest file that is read, before and after decompressing."""

_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"


def read_table(path: Path, expected: Collection[str], content: bytes | None = None) -> Table:
    """Reads CSV, TSV, `.gz`, xlsx or Parquet. The `expected` column names point out the header row and the sheet.

    `content` stands in for a file that is not on disk, such as a frozen study's.
    """
    try:
        content = _load(path) if content is None else content
        if content.startswith(_PARQUET) and content.endswith(_PARQUET):
            return _read_parquet(path, content, expected)
        if content.startswith(_ZIP):
            _check_size(path, sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()))
        if content.startswith((_ZIP, _OLD_EXCEL)):
            return read_workbook(str(path), content, expected)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path} is damaged or cut short. Download or compress it again.") from None
    except (BadZipFile, CalamineError):
        raise UserError(
            f"{path} is a zip archive, or a workbook that is damaged or has a password. "
            "Unpack or open it, and save the table as CSV or xlsx."
        ) from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    try:
        text = decode(content)
    except UserError:
        raise UserError(f"{path} holds bytes that are not text. Save the table as CSV (UTF-8) or xlsx.") from None
    del content  # It may be large.
    return read_text(str(path), text, expected)


def as_table(data: Data, name: str, expected: Collection[str]) -> Table:
    """A file, or a DataFrame that messages call `name`. A named index counts as a column."""
    if not isinstance(data, pd.DataFrame):
        return read_table(Path(data), expected)
    indexed = any(level is not None and level not in data for level in data.index.names)
    return Table.from_frame(data.reset_index() if indexed else data, name, expected)


def _read_parquet(path: Path, content: bytes, expected: Collection[str]) -> Table:
    try:
        return as_table(pd.read_parquet(io.BytesIO(content)), str(path), expected)
    except (ArrowException, OSError):
        raise UserError(f"{path} is a damaged Parquet file. Download or export it again.") from None


def _load(path: Path) -> bytes:
    _check_size(path, path.stat().st_size)
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP) else file
        content = stream.read(MAX_BYTES + 1)
    _check_size(path, len(content))
    return content


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{path} holds more than {MAX_BYTES / 1e9:g} GB of data, the most that earnest reads. "
            "Delete the columns not needed, or split the file by participant."
        )
