"""A folder of results whose files appear only when all of them are written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from earnest.errors import UserError


def check_output_folder(folder: Path) -> None:
    """A command can call this before its long work."""
    if not (nearest := next(path for path in (folder, *folder.parents) if path.exists())).is_dir():
        raise UserError(f"{nearest} is a file, and these results need a folder. Give -o another name.")


@contextmanager
def whole_folder(folder: Path, stale: Iterable[Path] = ()) -> Iterator[Path]:
    """Yields a scratch folder, whose files then move into `folder`. `stale` files, of an earlier result, go first."""
    check_output_folder(folder)
    beside = folder if folder.exists() else folder.parent
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=beside, prefix=".unfinished-") as private:
        scratch = Path(private, "result")
        scratch.mkdir()
        yield scratch
        if not folder.exists():
            scratch.rename(folder)
            return
        for path in stale:
            path.unlink(missing_ok=True)
        for path in [path for path in scratch.rglob("*") if path.is_file()]:
            target = folder / path.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
