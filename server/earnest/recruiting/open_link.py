"""A link that anyone can follow, with an optional `id` of the researcher's choosing."""

from collections.abc import Mapping

from earnest.recruiting.platform import Arrival, Completion, checked_id
from earnest.study.settings import Recruiting


def arrival(parameters: Mapping[str, str], settings: Recruiting) -> Arrival | None:
    if not settings.takes_open_link:
        return None
    return Arrival("open", checked_id(parameters["id"]) if "id" in parameters else None, {})


def completion(settings: Recruiting) -> Completion:
    return Completion(None, settings.return_url)


def way_out() -> str | None:
    return None
