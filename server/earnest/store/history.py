"""A study's log, newest first: the audit's rows, each step in paying, and its team's sign-ins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select

from earnest.store.accounts import OWNER
from earnest.store.database import Connection
from earnest.store.schema import audit, grants, ledger_steps, participants

TOPICS = {"decisions": "Decisions", "downloads": "Downloads", "payments": "Payments", "access": "Access"}
_TEAM = ("invitation", "invitation cancelled", "joined", "role", "removed", "token", "token revoked", "webhook")


class Line(NamedTuple):
    at: int
    who: str
    action: str
    detail: str
    why: str
    pseudonym: str | None
    mode: str | None
    amount: int | None = None
    currency: str | None = None
    """Set for a step in paying, whose action is the ledger's entry and whose detail is its state."""


def lines(connection: Connection, study: str, topic: str | None, count: int, skip: int = 0) -> list[Line]:
    note, step, person = audit.c, ledger_steps.c, participants.c
    team = select(grants.c.account).where(grants.c.study == study)
    own, sign_ins = note.study == study, note.study.is_(None) & (note.who.in_(team) | (note.who == OWNER))
    by_topic: dict[str | None, list[ColumnElement[bool]]] = {
        None: [own, sign_ins],
        "decisions": [own & note.action.not_in([*_TEAM, "download"])],
        "downloads": [own & (note.action == "download")],
        "payments": [],
        "access": [own & note.action.in_(_TEAM), sign_ins],
    }
    notes = select(note.at, note.who, note.action, note.detail, note.why, person.pseudonym, person.mode)
    notes = notes.outerjoin_from(audit, participants).order_by(note.at.desc(), note.id.desc()).limit(skip + count)
    rows: list[Sequence[Any]] = [row for each in by_topic[topic] for row in connection.execute(notes.where(each))]
    if topic in (None, "payments"):
        steps = select(
            step.at,
            step.who,
            step.entry,
            step.state,
            step.why,
            person.pseudonym,
            person.mode,
            step.amount,
            step.currency,
        )
        steps = steps.join_from(ledger_steps, participants).where(person.study == study).limit(skip + count)
        rows += connection.execute(steps.order_by(step.at.desc(), step.participant_id, step.number.desc()))
    return sorted((Line(*row) for row in rows), key=lambda line: -line.at)[skip : skip + count]
