"""A study's files. Whatever is read through here is remembered, and becomes the frozen version."""

import hashlib
import tomllib
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from earnest.errors import UserError
from earnest.study.section import Location, Section, mistakes, place
from earnest.tables.text import decode

LIBRARY = Path(str(files("earnest.library")))
MAX_STUDY_BYTES = 200 * 2**20

SectionT = TypeVar("SectionT", bound=Section)


class StudyFiles:
    """Reads a study from a folder or a frozen version, and gathers every problem instead of stopping at the first."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self.used: dict[str, bytes] = {}
        self.problems: list[str] = []
        self.gaps: list[str] = []
        """What people need in order to take part, and scoring can do without."""
        self.location: Location = ()
        """The table of study.toml that is being read."""

    @classmethod
    def in_folder(cls, folder: Path) -> "StudyFiles":
        root = folder.resolve()

        def read(name: str) -> bytes | None:
            path = (root / name).resolve()
            if not path.is_relative_to(root):
                raise UserError(f"{name} lies outside the study folder {folder}. Copy it in.")
            if not path.is_file():
                return None
            if path.stat().st_size > MAX_STUDY_BYTES:
                raise UserError(f"{path} is larger than the {MAX_STUDY_BYTES >> 20} MB that a study may hold.")
            return path.read_bytes()

        return cls(read)

    def find(self, name: str) -> bytes | None:
        if name not in self.used and (content := self._read(name)) is not None:
            self.used[name] = content
        return self.used.get(name)

    def borrow(self, name: str) -> str | None:
        """The name of a library file, which joins the study so that an upgrade cannot change a frozen version."""
        borrowed = f"library/{name}"
        if self.find(borrowed) is None:
            if not (LIBRARY / name).is_file():
                return None
            self.used[borrowed] = (LIBRARY / name).read_bytes()
        return borrowed

    def text(self, name: str) -> str | None:
        content = self.find(name)
        try:
            return None if content is None else decode(content)
        except UserError as error:
            self.report(str(error), file=name)
            return None

    def toml(self, name: str) -> dict[str, Any] | None:
        text = self.text(name)
        try:
            return None if text is None else tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            self.report(f'{error}. Text goes in straight quotes, as in title = "My study".', file=name)
            return None

    def parse(
        self, model: type[SectionT], data: Any, *, file: str | None = None, other_keys: Iterable[str] = ()
    ) -> SectionT | None:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            for location, message in mistakes(model, error, other_keys):
                self.report(message, *location, file=file)
            return None

    def report(self, message: str, *location: str | int, file: str | None = None, gap: bool = False) -> None:
        """Note a problem in `file`, or else in the table of study.toml that is being read."""
        where = place(location if file else (*self.location, *location))
        line = f"{file or 'study.toml'}{', ' if where else ''}{where}: {message}"
        found = self.gaps if gap else self.problems
        if line not in found:  # each condition reads the same step again
            found.append(line)

    def version(self, study_name: str) -> str:
        digest = hashlib.sha256(study_name.encode())
        for name, content in sorted(self.used.items()):
            digest.update(f"\0{name}\0{len(content)}\0".encode() + content)
        return digest.hexdigest()[:16]
