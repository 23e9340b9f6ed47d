"""The content security policy of every page."""

from earnest.study.model import Study

OWN_FILES = "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'"


def content_policy(study: Study | None) -> str:
    """Only the pages of a study that uses MTurk's links can be framed, or post to another site."""
    if study is None or (mturk := study.settings.recruiting.mturk) is None:
        return f"{OWN_FILES}; form-action 'self'; frame-ancestors 'none'"
    # The form's reply may redirect to the framing site, and browsers hold that to form-action too.
    hosts = " ".join(mturk.submit_hosts + mturk.frame_hosts)
    return f"{OWN_FILES}; form-action 'self' {hosts}; frame-ancestors {hosts}"
