"""What the scorer has worked out, kept for the dashboard."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from earnest.store.database import Connection
from earnest.store.schema import flags, participants, scores


class Score(NamedTuple):
    participant_id: int
    included: bool
    steps_done: int
    measures: str
    responses: str


def of_study(connection: Connection, study: str, mode: str) -> dict[int, Score]:
    query = select(scores).join(participants).where(participants.c.study == study, participants.c.mode == mode)
    return {row[0]: Score(*row) for row in connection.execute(query)}


def save(
    connection: Connection, results: Sequence[Score], raised: Sequence[Mapping[str, Any]], seen: Mapping[int, int]
) -> None:
    """Replace people's scores and flags, unless another host has since stored newer ones.

    `seen` is each person's count of changes when their events were read.
    """
    person = participants.c
    locked = select(person.id, person.scored).where(person.id.in_(seen)).order_by(person.id).with_for_update()
    current = {row.id for row in connection.execute(locked) if row.scored <= seen[row.id]}
    for table, rows in ((scores, [result._asdict() for result in results]), (flags, raised)):
        connection.execute(delete(table).where(table.c.participant_id.in_(current)))
        if kept := [row for row in rows if row["participant_id"] in current]:
            connection.execute(insert(table), kept)
    if current:
        mark = update(participants).where(person.id == bindparam("who")).values(scored=bindparam("seen"))
        verdict = select(scores.c.included).where(scores.c.participant_id == person.id).scalar_subquery()
        connection.execute(mark.values(included=verdict), [{"who": who, "seen": seen[who]} for who in current])
