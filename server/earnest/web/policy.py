"""The content security policy of every page."""

from urllib.parse import quote

from flask import request

from earnest.study.model import Study

OWN_FILES = "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'"


def framing_hosts(study: Study | None) -> list[str]:
    """Only the pages of a study that uses MTurk's links can be framed, or post to another site."""
    mturk = study.settings.recruiting.mturk if study else None
    return mturk.submit_hosts + mturk.frame_hosts if mturk else []


def content_policy(study: Study | None) -> str:
    if not (hosts := " ".join(framing_hosts(study))):
        return f"{OWN_FILES}; form-action 'self'; frame-ancestors 'none'"
    # The form's reply may redirect to the framing site, and browsers hold that to form-action too.
    return f"{OWN_FILES}; form-action 'self' {hosts}; frame-ancestors {hosts}"


def no_study_scripts() -> str:
    """A second policy, since 'self' takes in uploaded scripts. Both must allow a script, so this needs no host."""
    return f"script-src *:*{quote(request.script_root)}/static/"
