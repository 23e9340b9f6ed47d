"""The event log. Requests that wait together are committed together, and share one sync of the disk."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, select, update

from earnest.store.database import Connection, Database, StoreError, insert_into
from earnest.store.schema import events, now_ms, participants

MAX_EVENTS_PER_PERSON = 50_000
Refusal = Literal["unknown_token", "unknown_load", "limit"]


class Event(NamedTuple):
    id: int
    participant_id: int
    load: int
    seq: int
    kind: str
    step: str | None
    trial: int | None
    at: int
    data: str
    page: str


def read(connection: Connection, ids: Sequence[int]) -> dict[int, list[Event]]:
    """Each person's events, in the order of their commits."""
    query = select(*(events.c[name] for name in Event._fields)).where(events.c.participant_id.in_(ids))
    found: dict[int, list[Event]] = {participant_id: [] for participant_id in ids}
    for event in sorted(map(Event._make, connection.execute(query).all())):
        found[event.participant_id].append(event)
    return found


@dataclass
class _Upload:
    participant_id: int
    rows: list[dict[str, Any]]
    outcome: int | Refusal | Exception = "unknown_token"
    settled: threading.Lock = field(default_factory=threading.Lock)


_person = participants.c
_ids = _person.id.in_(bindparam("ids", expanding=True))
# Locking each person first makes their event ids follow commit order on PostgreSQL too.
_lock_people = select(_person.id, _person.load, _person.n_events).where(_ids).order_by(_person.id).with_for_update()
_count_events = (
    update(participants)
    .where(_ids)
    .values(
        n_events=_person.n_events + bindparam("added"),
        changes=_person.changes + bindparam("changed"),
        last_seen_at=bindparam("now"),
    )
)


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: SimpleQueue[_Upload] = SimpleQueue()
        with database.read() as connection:
            new_only = insert_into(events, connection).on_conflict_do_nothing()
        self._insert = new_only.returning(events.c.participant_id, events.c.kind)
        threading.Thread(target=self._write_forever, name="event-log", daemon=True).start()

    def append(self, participant_id: int, rows: list[dict[str, Any]]) -> int | Refusal:
        """Returns the person's newest page load once the rows are on disk, or why none of them was stored."""
        upload = _Upload(participant_id, rows)
        upload.settled.acquire()
        self._waiting.put(upload)
        upload.settled.acquire()
        if isinstance(upload.outcome, Exception):
            raise StoreError(str(upload.outcome)) from upload.outcome
        return upload.outcome

    def _write_forever(self) -> None:
        while True:
            uploads = [self._waiting.get()]
            try:
                with self._database.write() as connection:
                    uploads += [self._waiting.get() for _ in range(self._waiting.qsize())]
                    self._store(connection, uploads)
            except Exception as error:  # whatever went wrong, none of these may be acknowledged
                for upload in uploads:
                    upload.outcome = error
            for upload in uploads:
                upload.settled.release()

    def _store(self, connection: Connection, uploads: list[_Upload]) -> None:
        ids = list({upload.participant_id for upload in uploads})
        people = {row[0]: row for row in connection.execute(_lock_people, {"ids": ids}).all()}
        now, rows = now_ms(), []
        for upload in (upload for upload in uploads if upload.participant_id in people):
            participant_id, load, n_events = people[upload.participant_id]
            if any(row["load"] > load for row in upload.rows):
                upload.outcome = "unknown_load"
            elif n_events + len(upload.rows) > MAX_EVENTS_PER_PERSON:
                upload.outcome = "limit"
            else:
                upload.outcome = load
                rows += [{**row, "participant_id": participant_id, "received_at": now} for row in upload.rows]
        stored = connection.execute(self._insert, rows).all() if rows else []

        # People with the same news share one UPDATE; usually that is everyone.
        changed = {participant_id for participant_id, kind in stored if kind in ("end", "error")}
        alike = defaultdict(list)
        for participant_id, added in Counter(participant_id for participant_id, _ in stored).items():
            alike[added, int(participant_id in changed)].append(participant_id)
        for (added, change), group in alike.items():
            connection.execute(_count_events, {"ids": group, "added": added, "changed": change, "now": now})
