"""What every source of participants provides."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from earnest.study.settings import Recruiting

_ID = re.compile(r"[a-z0-9][a-z0-9_.@-]{0,63}")
_UNFILLED = {"undefined", "null", "none", "nan", "prolific_pid", "study_id", "session_id"}


class BadLinkError(Exception):
    """The link does not say who this is."""


class Arrival(NamedTuple):
    platform: str
    platform_id: str | None
    """`None` when the link names nobody."""
    details: dict[str, str]


class Completion(NamedTuple):
    code: str | None
    """`None` gives each person a code of their own."""
    return_url: str | None


class Platform(Protocol):
    def arrival(self, parameters: Mapping[str, str], settings: Recruiting) -> Arrival | None:
        """Who has come, if the link is this platform's. The parameters' names are in lower case."""

    def completion(self, settings: Recruiting) -> Completion: ...

    def way_out(self) -> str | None:
        """Where someone goes who does not take part."""


def checked_id(value: str) -> str:
    """An ID in one spelling, so that one person cannot become two."""
    value = value.strip().lower()
    if not _ID.fullmatch(value) or value in _UNFILLED:
        raise BadLinkError
    return value
