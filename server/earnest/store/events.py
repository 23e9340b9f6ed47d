"""The event log. Requests that wait together are committed together, and share one sync of the disk."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, repeat
from operator import itemgetter
from queue import SimpleQueue
from typing import Literal, NamedTuple

from pydantic_core import to_json
from sqlalchemy import bindparam, func, select, update

from earnest.store.database import Connection, Database, StoreError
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
    # The index gives this order for nothing, and the driver's own tuples need no second wrapping.
    with connection.execute(query.order_by(events.c.participant_id)) as result:
        rows = map(tuple.__new__, repeat(Event), result.cursor.fetchall())
    for participant_id, log in groupby(rows, itemgetter(1)):
        found[participant_id] = sorted(log, key=itemgetter(0))
    return found


NewRow = tuple[int, int, str, str | None, int | None, int, str, str]
"""An event as it arrives: the fields of `Event` from `load` on."""


@dataclass
class _Upload:
    participant_id: int
    rows: list[NewRow]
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

_recount_events = (
    update(participants)
    .where(_ids)
    .values(n_events=select(func.count()).where(events.c.participant_id == _person.id).scalar_subquery())
)
_ROWS_AT_ONCE = 2000  # SQLite takes 32,766 parameters
_NEW_COLUMNS = ("received_at", *Event._fields[1:])
_SQLITE_ROW = f"({','.join('?' * len(_NEW_COLUMNS))})"
_POSTGRES_ROWS = "SELECT {} FROM jsonb_array_elements(%s::jsonb) AS r".format(
    ", ".join(f"(r->>{at})::{events.c[name].type}" for at, name in enumerate(_NEW_COLUMNS))
)


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: SimpleQueue[_Upload] = SimpleQueue()
        threading.Thread(target=self._write_forever, name="event-log", daemon=True).start()

    def append(self, participant_id: int, rows: list[NewRow]) -> int | Refusal:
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
        now = now_ms()
        rows: list[tuple[object, ...]] = []
        added: Counter[int] = Counter()
        changed = set()
        for upload in (upload for upload in uploads if upload.participant_id in people):
            participant_id, load, n_events = people[upload.participant_id]
            loads, _, kinds, *_ = zip(*upload.rows, strict=True)
            if max(loads) > load:
                upload.outcome = "unknown_load"
            elif n_events + added[participant_id] + len(upload.rows) > MAX_EVENTS_PER_PERSON:
                upload.outcome = "limit"
            else:
                upload.outcome = load
                rows += [(now, participant_id, *row) for row in upload.rows]
                added[participant_id] += len(upload.rows)
                if "end" in kinds or "error" in kinds:
                    changed.add(participant_id)
        stored = sum(
            _insert_new(connection, rows[at : at + _ROWS_AT_ONCE]) for at in range(0, len(rows), _ROWS_AT_ONCE)
        )

        # People with the same news share one UPDATE; usually that is everyone.
        alike = defaultdict(list)
        for participant_id, count in added.items():
            alike[count, int(participant_id in changed)].append(participant_id)
        for (count, change), group in alike.items():
            connection.execute(_count_events, {"ids": group, "added": count, "changed": change, "now": now})
        if stored < len(rows):  # some were repeats
            connection.execute(_recount_events, {"ids": list(added)})


def _insert_new(connection: Connection, rows: list[tuple[object, ...]]) -> int:
    """One statement, straight to the driver: building it through SQLAlchemy would double the cost of an event."""
    parameters: tuple[object, ...]
    if connection.dialect.name == "sqlite":
        source, parameters = "VALUES " + ",".join([_SQLITE_ROW] * len(rows)), tuple(chain.from_iterable(rows))
    else:
        source, parameters = _POSTGRES_ROWS, (to_json(rows).decode(),)
    statement = f"INSERT INTO events ({', '.join(_NEW_COLUMNS)}) {source} ON CONFLICT DO NOTHING"
    return connection.exec_driver_sql(statement, parameters).rowcount
