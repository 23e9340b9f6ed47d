"""A large SQLite database: one person takes part through the real server, and their rows are then copied."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from random import Random
from tempfile import mkdtemp
from typing import Any

from bench.load import Load, drive
from bench.servers.base import Server
from bench.servers.earnest import Earnest
from bench.servers.otree import OTree
from bench.servers.psiturk import PsiTurk

Row = dict[str, Any]
AT_ONCE = 50
"""The trials of this many people lie interleaved, as if they had taken part together."""


def filled(kind: type[Server], scratch: Path, people: int, trials: int) -> Server:
    server = kind(Path(mkdtemp(dir=scratch)), None, Load(1, trials))
    with server.start():
        asyncio.run(drive(server.url, server.visit, server.load, lambda: 0))
    with closing(sqlite3.connect(server.sqlite)) as database, database:
        database.row_factory = sqlite3.Row
        COPIERS[kind](database, range(2, people + 1))
    return server


def _rows(database: sqlite3.Connection, table: str) -> list[Row]:
    return list(map(dict, database.execute(f"SELECT * FROM {table}")))


def _insert(database: sqlite3.Connection, table: str, rows: Iterable[Row]) -> None:
    rows = iter(rows)
    if first := next(rows, None):
        database.executemany(f"INSERT INTO {table} VALUES (:{', :'.join(first)})", chain([first], rows))


def _copy(database: sqlite3.Connection, table: str, people: range, own: Callable[[int, Row], Row]) -> None:
    rows = _rows(database, table)
    groups = (people[at : at + AT_ONCE] for at in range(0, len(people), AT_ONCE))
    _insert(database, table, (row | own(person, row) for group in groups for row in rows for person in group))


def _earnest(database: sqlite3.Connection, people: range) -> None:
    best, rng = json.loads(_rows(database, "plans")[0]["schedules"])["reversal"]["best"], Random(0)

    def event(person: int, row: Row) -> Row:
        data = json.loads(row["data"])
        if row["trial"]:  # Four in five learn, so that clean/ has its usual share to write.
            learnt = person % 5 and rng.random() < 0.7
            data |= {"choice": best[row["trial"] - 1] if learnt else rng.randrange(3), "rt_ms": rng.randrange(300, 900)}
        return {"id": None, "participant_id": person, "data": json.dumps(data)}

    _copy(database, "participants", people, lambda n, _: {"id": n, "pseudonym": f"p{n:012x}", "platform_id": str(n)})
    for table in ("plans", "page_loads"):
        _copy(database, table, people, lambda n, _: {"participant_id": n})
    _copy(database, "events", people, event)
    database.execute("UPDATE participants SET scored = changes, sealed_at_event = (SELECT max(id) FROM events)")


def _otree(database: sqlite3.Connection, people: range) -> None:
    _copy(database, "otree_participant", people, lambda n, _: {"id": n, "code": f"p{n:07x}", "id_in_session": n})
    _copy(database, "trials_player", people, lambda n, _: {"id": n, "participant_id": n})
    _copy(database, "trials_trial", people, lambda n, _: {"id": None, "player_id": n})


def _psiturk(database: sqlite3.Connection, people: range) -> None:
    _copy(database, "assignments", people, lambda n, _: {"uniqueid": f"w{n}:a{n}", "workerid": f"w{n}"})


COPIERS: dict[type[Server], Callable[[sqlite3.Connection, range], None]] = {
    Earnest: _earnest,
    OTree: _otree,
    PsiTurk: _psiturk,
}
