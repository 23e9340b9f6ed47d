"""Whom a study admits, by what they did in earlier studies."""

from collections.abc import Collection

from earnest.errors import UserError, suggestion
from earnest.participation.credentials import Ticket
from earnest.participation.refusal import RefusalError
from earnest.store import participants
from earnest.store.database import Connection
from earnest.study.model import Study


def check(connection: Connection, study: Study, ticket: Ticket) -> None:
    settings = study.settings.recruiting

    def runs(names: list[str]) -> list[participants.Participant]:
        return participants.runs(connection, names, "live", ticket.platform, ticket.platform_id) if names else []

    if runs(settings.refuse_from):
        raise RefusalError("took_part")
    finished = (run.status == participants.COMPLETE for run in runs(settings.only_from))
    if settings.only_from and not any(finished):
        raise RefusalError("not_invited")


def check_names(study: Study, known: Collection[str]) -> None:
    """A misspelt name would quietly admit the wrong people."""
    settings = study.settings.recruiting
    for key, names in (("refuse_from", settings.refuse_from), ("only_from", settings.only_from)):
        for name in (name for name in names if name not in known):
            raise UserError(
                f"{study.name}/study.toml: recruiting.{key} names '{name}', which has never been served from this "
                f"database. {suggestion(name, set(known) - {study.name})}"
            )
