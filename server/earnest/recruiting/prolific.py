"""Prolific: its link parameters and its completion address."""

from collections.abc import Mapping
from contextlib import suppress

from earnest.recruiting.platform import Arrival, BadLinkError, Completion, checked_id
from earnest.study.settings import Recruiting

LINK_QUERY = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
SUBMISSIONS = "https://app.prolific.com/submissions"


def arrival(parameters: Mapping[str, str], settings: Recruiting) -> Arrival | None:
    # Taken even where the study has no code yet: a lost ID is a person who cannot be paid.
    if "prolific_pid" not in parameters:
        return None
    details = {}
    for name in ("study_id", "session_id"):
        with suppress(BadLinkError):
            details[name] = checked_id(parameters.get(name, ""))
    return Arrival("prolific", checked_id(parameters["prolific_pid"]), details)


def completion(settings: Recruiting) -> Completion:
    if settings.prolific is None:
        return Completion(None, SUBMISSIONS)
    code = settings.prolific.completion_code
    return Completion(code, f"{SUBMISSIONS}/complete?cc={code}")


def way_out() -> str | None:
    return SUBMISSIONS
