"""A spot in a study's files, so that what checks a setting need not know where it was written."""

from dataclasses import dataclass, replace

from earnest.study.files import StudyFiles
from earnest.study.section import Location


@dataclass(frozen=True)
class Place:
    files: StudyFiles
    file: str | None = None
    """Otherwise the table of study.toml that is being read."""
    location: Location = ()

    def __truediv__(self, key: str | int) -> "Place":
        return replace(self, location=(*self.location, key))

    def report(self, message: str, *location: str | int, gap: bool = False) -> None:
        self.files.report(message, *self.location, *location, file=self.file, gap=gap)
