"""Puts an export in place only when it is whole, and never over someone's own files."""

import csv
from contextlib import AbstractContextManager
from pathlib import Path

from earnest.errors import UserError
from earnest.tables.folder import whole_folder

ENTRIES = ("all", "clean", "study", "versions", "codebook.csv", "report.html")


def replacing(folder: Path) -> AbstractContextManager[Path]:
    """Yields a scratch folder, whose files then replace those of an earlier export in `folder`."""
    earlier = _earlier_tables(folder)
    if not earlier and (taken := [name for name in ENTRIES if (folder / name).exists()]):
        raise UserError(f"{folder / taken[0]} exists and is not from an export. Choose another folder with -o.")
    return whole_folder(folder, earlier)


def _earlier_tables(folder: Path) -> list[Path]:
    if not ((folder / "codebook.csv").is_file() and (folder / "all" / "interactions.csv").is_file()):
        return []
    with (folder / "codebook.csv").open(encoding="utf-8", errors="replace", newline="") as codebook:
        named = {row[0] for row in csv.reader(codebook) if row}
    return [path for sample in ("all", "clean") for path in (folder / sample).glob("*.csv") if path.name in named]
