"""Puts an export in place only when it is whole, and never over someone's own files."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from earnest.errors import UserError

ENTRIES = ("all", "clean", "study", "versions", "codebook.csv", "report.html")


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder, whose files then replace those of an earlier export in `folder`."""
    earlier = _earlier_tables(folder)
    if not earlier and (taken := [name for name in ENTRIES if (folder / name).exists()]):
        raise UserError(f"{folder / taken[0]} exists and is not from an export. Choose another folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".unfinished-") as scratch:
        yield Path(scratch)
        for path in earlier:
            path.unlink(missing_ok=True)
        for path in [path for path in Path(scratch).rglob("*") if path.is_file()]:
            target = folder / path.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)


def _earlier_tables(folder: Path) -> list[Path]:
    if not ((folder / "codebook.csv").is_file() and (folder / "all" / "interactions.csv").is_file()):
        return []
    with (folder / "codebook.csv").open(encoding="utf-8", errors="replace", newline="") as codebook:
        named = {row[0] for row in csv.reader(codebook) if row}
    return [path for sample in ("all", "clean") for path in (folder / sample).glob("*.csv") if path.name in named]
