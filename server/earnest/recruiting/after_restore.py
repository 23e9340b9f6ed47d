"""Why nothing is paid straight after a restore, and how a person lifts that stop."""

from typing import NamedTuple

from earnest.errors import UserError
from earnest.store import audit_log, restores
from earnest.store.database import Connection, Database
from earnest.store.prolific import Listing
from earnest.store.schema import moment

SETTLING_MS = 3_600_000
"""Prolific pays "within minutes", and shows it later still."""


class Stops(NamedTuple):
    """The reason, or nothing, for every payment and for bonuses that go through Prolific."""

    everything: str = ""
    prolific_bonuses: str = ""


def stops(connection: Connection, study: str, listing: Listing | None) -> Stops:
    restore, checked = restores.latest(connection, study)
    if restore is None:
        return Stops()
    if not checked:
        return Stops(f"May have been paid since the backup of {restore.detail}. See `earnest pay --checked-restore`.")
    settled_at = restore.at + SETTLING_MS
    if listing and (listing.synced_at or 0) < settled_at:
        return Stops("", f"Prolific may not show bonuses from before the restore until {moment(settled_at)}.")
    return Stops()


def advice(study: str) -> str:
    return (
        "Payments are stopped, since a backup knows nothing of what was paid after it was made. Before you go on:\n"
        "  1. Make sure that nobody pays from the old database any more.\n"
        "  2. List whom you have paid since the backup, from your platform's own records. New payment files will\n"
        "     name them again: leave those rows out when you pay. Only --send checks Prolific's records for you.\n"
        f'  3. Run: earnest pay {study} --checked-restore --why "what you checked"'
    )


def require_check(database: Database, study: str) -> None:
    with database.read() as connection:
        restore, checked = restores.latest(connection, study)
    if restore and not checked:
        raise UserError(f"Nothing was paid: this database comes from a backup of {restore.detail}.\n{advice(study)}")


def confirm(database: Database, study: str, who: str, why: str) -> None:
    with database.write() as connection:
        if restores.latest(connection, study)[1]:
            raise UserError(f"No restore has stopped the payments of {study}, so there is nothing to confirm.")
        if not (why.strip() and why.isprintable()):
            raise UserError(advice(study))
        audit_log.record(connection, who, restores.CHECKED, why.strip(), study=study)
