"""A backup's file: gzip around one JSON value to a line. Its checksum and its last line prove that it is whole."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from pydantic_core import from_json, to_json

from earnest.errors import UserError

FIRST_LINE, LAST_LINE = b'"earnest backup 1"\n', b'"end"\n'
LONGEST_LINE = 2**29  # room for the largest file that a study can hold


def write(path: Path, values: Iterable[object]) -> None:
    """The file appears only once it is whole and on disk, and only its owner can read it."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-", delete=False) as file:
        try:
            with gzip.GzipFile("", "wb", 3, file) as packed:
                packed.write(FIRST_LINE)
                for value in values:
                    packed.write(to_json(value) + b"\n")
                packed.write(LAST_LINE)
            file.flush()
            os.fsync(file.fileno())
            file.close()
            Path(file.name).rename(path)
        except OSError as error:
            raise UserError(f"{path} could not be written: {error.strerror}. There is no new backup.") from error
        finally:
            Path(file.name).unlink(missing_ok=True)


def read(path: Path) -> Iterator[Any]:
    """Damage may show only at the end, so act on these values in a transaction."""
    with gzip.open(path) as packed:
        try:
            first = packed.readline(len(FIRST_LINE))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            first = b""
        if first != FIRST_LINE:
            raise UserError(f"{path} is not a backup. Give a file that `earnest backup` wrote, without unpacking it.")
        try:
            while (line := packed.readline(LONGEST_LINE)) != LAST_LINE:
                yield from_json(line)
            if packed.read(1):  # which also makes gzip compare its checksum
                raise ValueError
        except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
            raise UserError(
                f"{path} is cut short or damaged, so nothing was restored. Copy it again, or use another backup."
            ) from error
