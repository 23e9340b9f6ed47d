"""A backup knows nothing of money paid after it was made, so restoring one stops each study's payments."""

from sqlalchemy import select

from earnest.store import audit_log
from earnest.store.database import Connection
from earnest.store.schema import audit, moment, studies

RESTORED, CHECKED = "restored", "checked_restore"


def note(connection: Connection, who: str, made_at: int) -> None:
    for study in connection.scalars(select(studies.c.name)).all():
        audit_log.record(connection, who, RESTORED, study=study, detail=moment(made_at))


def latest(connection: Connection, study: str) -> tuple[audit_log.Note | None, bool]:
    """The study's last restore, whose `detail` dates the backup, and whether payments have been checked since."""
    notes = audit_log.notes(connection, (audit.c.study == study) & audit.c.action.in_((RESTORED, CHECKED)))
    restore = next((each for each in reversed(notes) if each.action == RESTORED), None)
    return restore, restore is None or notes[-1].action == CHECKED
