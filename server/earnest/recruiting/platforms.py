"""The platforms, in the order in which they are asked about a link."""

from collections.abc import Mapping

from earnest.recruiting import open_link, prolific
from earnest.recruiting.platform import Arrival, BadLinkError, Platform
from earnest.study.settings import Recruiting

PLATFORMS: dict[str, Platform] = {"prolific": prolific, "open": open_link}


def arrival(parameters: Mapping[str, str], settings: Recruiting) -> Arrival:
    lowered = {name.lower(): value for name, value in parameters.items()}
    for platform in PLATFORMS.values():
        if found := platform.arrival(lowered, settings):
            return found
    raise BadLinkError
