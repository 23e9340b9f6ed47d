"""Participants, their plans and their page loads."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Select, bindparam, case, func, insert, select, update

from earnest.store.database import Connection
from earnest.store.schema import ledger, now_ms, page_loads, participants, plans, scores, studies
from earnest.study.model import Study

Mode = Literal["live", "preview", "simulated"]
MODES: tuple[Mode, ...] = get_args(Mode)
PARTIAL, COMPLETE = "partial", "complete"
SCREENED_OUT, FAILED_QUIZ, WITHDRAWN = "screened_out", "failed_quiz", "withdrawn"
REPLACED = "replaced"
GIVEN_UP = ("RETURNED", "TIMED-OUT")


class Participant(NamedTuple):
    id: int
    study: str
    mode: Mode
    version: str
    pseudonym: str
    platform: str
    platform_id: str
    platform_details: dict[str, str]
    device: str
    browser: str
    ticket: str
    condition: str
    status: str
    started_at: int
    last_seen_at: int
    finished_at: int | None
    sealed_at_event: int | None
    load: int
    n_events: int
    changes: int
    scored: int
    platform_status: str | None
    browser_key: str | None
    duplicate: int
    id_changed: bool
    forgiven_at_event: int
    is_current: bool | None
    bonus: int | None
    currency: str | None

    @property
    def given_id(self) -> str | None:
        """The platform ID in its original case, for payment files. `None` if the link named nobody."""
        return None if self.platform_id == self.ticket else self.platform_details.get("id", self.platform_id)


class Places(NamedTuple):
    usable: int = 0
    """Finishers whom the scorer has included."""
    pending: int = 0
    """People at work, and finishers not yet judged."""


class PageLoad(NamedTuple):
    participant_id: int
    load: int
    at: int
    borrowed_token: str | None
    device: dict[str, Any]


_bonus = (ledger.c.participant_id == participants.c.id) & (ledger.c.entry == "bonus")
_everyone = select(participants, ledger.c.amount, ledger.c.currency).outerjoin(ledger, _bonus)
_by_id = _everyone.where(participants.c.id == bindparam("id"))


def _fetch(connection: Connection, query: Select[*tuple[Any, ...]], **parameters: Any) -> list[Participant]:
    return [Participant(*row) for row in connection.execute(query, parameters)]


def get(connection: Connection, participant_id: int) -> Participant | None:
    return next(iter(_fetch(connection, _by_id, id=participant_id)), None)


def find(connection: Connection, study: str, mode: str, platform: str, platform_id: str) -> Participant | None:
    person = participants.c
    query = _everyone.where(
        person.study == study, person.mode == mode, person.platform == platform, person.platform_id == platform_id
    )
    return next(iter(_fetch(connection, query)), None)


def of_study(connection: Connection, study: str, mode: str) -> list[Participant]:
    query = _everyone.where(participants.c.study == study, participants.c.mode == mode)
    return _fetch(connection, query.order_by(participants.c.started_at, participants.c.id))


def with_ids(connection: Connection, ids: Collection[int]) -> list[Participant]:
    return _fetch(connection, _everyone.where(participants.c.id.in_(ids)))


def unscored(connection: Connection, limit: int) -> list[Participant]:
    query = _everyone.where(participants.c.changes > participants.c.scored)
    return _fetch(connection, query.order_by(participants.c.last_seen_at.desc()).limit(limit))


def count_by_mode(connection: Connection, study: str) -> dict[str, int]:
    query = select(participants.c.mode, func.count()).where(participants.c.study == study)
    return dict(connection.execute(query.group_by(participants.c.mode)).all())


def lock_entry(connection: Connection, study: str) -> None:
    """Admit one person at a time, across hosts."""
    connection.execute(select(studies.c.name).where(studies.c.name == study).with_for_update(key_share=True))


def count_in_condition(connection: Connection, study: str, mode: str, condition: str) -> int:
    person = participants.c
    query = select(func.count()).where(person.study == study, person.mode == mode, person.condition == condition)
    return connection.execute(query).scalar_one()


def places(connection: Connection, study: Study, mode: str = "live") -> dict[str, Places]:
    """Who holds a place in each of the study's current conditions."""
    person = participants.c
    seen_since = now_ms() - round(study.settings.recruiting.idle_minutes * 60_000)
    finished = person.status == COMPLETE
    # Until the scorer has seen the finish, the stored verdict is still "did not finish".
    verdict = select(scores.c.included).where(scores.c.participant_id == person.id).scalar_subquery()
    included = case((finished & (person.scored == person.changes), verdict))
    holding = select(person.condition, func.count().filter(included), func.count().filter(included.is_(None))).where(
        person.study == study.name,
        person.mode == mode,
        finished | (person.status == PARTIAL) & (person.last_seen_at >= seen_since),
        func.coalesce(person.platform_status, "").not_in(GIVEN_UP),
    )
    held = {condition: Places(*counts) for condition, *counts in connection.execute(holding.group_by(person.condition))}
    return {condition: held.get(condition, Places()) for condition in study.steps_by_condition}


def add(connection: Connection, *, seed: int, schedules: str, **person: Any) -> None:
    now = now_ms()
    connection.execute(insert(participants), {**person, "status": PARTIAL, "started_at": now, "last_seen_at": now})
    connection.execute(insert(plans), {"participant_id": person["id"], "seed": seed, "schedules": schedules})


def schedules(connection: Connection, ids: Sequence[int]) -> dict[int, str]:
    query = select(plans.c.participant_id, plans.c.schedules).where(plans.c.participant_id.in_(ids))
    return dict(connection.execute(query).all())


def start_load(
    connection: Connection, participant_id: int, borrowed_token: str | None, device: dict[str, Any], limit: int
) -> None:
    """Number a new page load, unless the run is over or has had too many."""
    person = participants.c
    counted = update(participants).where(person.id == participant_id, person.status == PARTIAL, person.load < limit)
    load = connection.scalar(counted.values(load=person.load + 1, last_seen_at=now_ms()).returning(person.load))
    if load is not None:
        connection.execute(
            insert(page_loads), PageLoad(participant_id, load, now_ms(), borrowed_token, device)._asdict()
        )


def loads(connection: Connection, ids: Sequence[int]) -> list[PageLoad]:
    query = select(page_loads).where(page_loads.c.participant_id.in_(ids)).order_by(page_loads.c.load)
    return [PageLoad(*row) for row in connection.execute(query)]


def seal(connection: Connection, participant_id: int, status: str, last_event: int) -> bool:
    """The one place where a run ends. Only the first call has any effect, and returns true."""
    person = participants.c
    running = update(participants).where(person.id == participant_id, person.status == PARTIAL)
    ended = running.values(status=status, finished_at=now_ms(), sealed_at_event=last_event, changes=person.changes + 1)
    return bool(connection.execute(ended).rowcount)


def enter_bonus(connection: Connection, participant_id: int, amount: int, currency: str) -> None:
    entry = {"participant_id": participant_id, "entry": "bonus", "amount": amount, "currency": currency}
    connection.execute(insert(ledger), {**entry, "at": now_ms()})


def withdraw(connection: Connection, participant_id: int) -> None:
    """Possible during a run and after it. What was earned stays in the ledger."""
    seal(connection, participant_id, WITHDRAWN, 0)
    chosen = update(participants).where(participants.c.id == participant_id)
    connection.execute(chosen.values(status=WITHDRAWN, changes=participants.c.changes + 1))
