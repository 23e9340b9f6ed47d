"""Alerts, who acknowledged them, and their way to a webhook."""

from typing import Any, NamedTuple

from sqlalchemy import delete, select, update

from earnest.store import audit_log
from earnest.store.database import Connection, insert_into
from earnest.store.schema import alerts, now_ms, webhooks

_alert = alerts.c


class Alert(NamedTuple):
    id: int
    study: str
    mode: str
    signal: str
    round: int
    title: str
    detail: str
    raised_at: int
    paused_entry: bool
    acknowledged_by: str | None
    acknowledged_at: int | None
    tries: int
    due_at: int | None
    """When the webhook is next tried."""
    problem: str
    sent_at: int | None


def of_study(connection: Connection, study: str, mode: str | None = None) -> list[Alert]:
    """Newest first."""
    query = select(alerts).where(_alert.study == study).order_by(_alert.id.desc())
    return [Alert(*row) for row in connection.execute(query.where(_alert.mode == mode) if mode else query)]


def studies_with_open(connection: Connection) -> set[str]:
    """Only alerts about real people count."""
    return set(connection.scalars(select(_alert.study).where(_alert.mode == "live", _alert.acknowledged_at.is_(None))))


def add(connection: Connection, **alert: Any) -> int | None:
    """`None` if another host has raised this round of the signal."""
    added = insert_into(alerts, connection).values(**alert, raised_at=now_ms()).on_conflict_do_nothing()
    alert_id: int | None = connection.scalar(added.returning(_alert.id))
    return alert_id


def amend(connection: Connection, alert_id: int, **news: Any) -> None:
    connection.execute(update(alerts).where(_alert.id == alert_id).values(news))


def acknowledge(connection: Connection, study: str, alert_id: int, who: str) -> None:
    """The first to do so is the one recorded."""
    still_open = update(alerts).where(_alert.study == study, _alert.id == alert_id, _alert.acknowledged_at.is_(None))
    seen = still_open.values(acknowledged_by=who, acknowledged_at=now_ms())
    if title := connection.scalar(seen.returning(_alert.title)):
        audit_log.record(connection, who, "acknowledge", study=study, detail=title)


def due(connection: Connection) -> list[Alert]:
    query = select(alerts).where(_alert.due_at <= now_ms()).order_by(_alert.tries, _alert.id)
    return [Alert(*row) for row in connection.execute(query)]


def claim(connection: Connection, alert: Alert, next_try_at: int | None) -> bool:
    """Book the next try before making this one. False if another host was first."""
    booked = update(alerts).where(_alert.id == alert.id, _alert.tries == alert.tries)
    return bool(connection.execute(booked.values(tries=alert.tries + 1, due_at=next_try_at)).rowcount)


def webhook(connection: Connection, study: str) -> str:
    return connection.scalar(select(webhooks.c.address).where(webhooks.c.study == study)) or ""


def set_webhook(connection: Connection, study: str, address: str) -> None:
    connection.execute(delete(webhooks).where(webhooks.c.study == study))
    if address:
        connection.execute(insert_into(webhooks, connection).values(study=study, address=address))
