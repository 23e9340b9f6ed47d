"""Each study's counterpart on Prolific, and its submissions as last read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, select, update

from earnest.store.database import Connection, insert_into
from earnest.store.schema import participants, prolific_studies, prolific_submissions


class Listing(NamedTuple):
    study: str
    prolific_id: str
    workspace_id: str
    currency: str
    fee_rate: float
    """Fees and VAT, as a share of what people are paid."""
    reward: int
    places: int
    status: str
    budget: int | None = None
    paused: bool = False
    synced_at: int | None = None


class Submission(NamedTuple):
    study: str
    id: str
    platform_id: str
    status: str
    seconds: int | None
    return_requested: bool
    bonuses: list[int]


def listing(connection: Connection, study: str) -> Listing | None:
    row = connection.execute(select(prolific_studies).where(prolific_studies.c.study == study)).first()
    return Listing(*row) if row else None


def add_listing(connection: Connection, listed: Listing) -> bool:
    """False if the study, or its counterpart, has one already."""
    added = insert_into(prolific_studies, connection).values(listed._asdict()).on_conflict_do_nothing()
    return connection.scalar(added.returning(prolific_studies.c.study)) is not None


def change_listing(connection: Connection, study: str, **values: Any) -> None:
    connection.execute(update(prolific_studies).where(prolific_studies.c.study == study).values(values))


def submissions_by_person(
    connection: Connection, study: str, platform_ids: Select[str] | None = None
) -> dict[str, list[Submission]]:
    query = select(prolific_submissions).where(prolific_submissions.c.study == study)
    if platform_ids is not None:
        query = query.where(prolific_submissions.c.platform_id.in_(platform_ids))
    found = defaultdict(list)
    for row in connection.execute(query.order_by(prolific_submissions.c.id)):
        found[row.platform_id].append(Submission(*row))
    return dict(found)


def save_submissions(connection: Connection, changed: Sequence[Submission], statuses: Mapping[int, str]) -> None:
    """`statuses` are by participant."""
    if changed:
        added = insert_into(prolific_submissions, connection)
        news = {name: added.excluded[name] for name in ("status", "seconds", "return_requested", "bonuses")}
        saved = added.on_conflict_do_update(index_elements=["study", "id"], set_=news)
        connection.execute(saved, [each._asdict() for each in changed])
    if statuses:
        mark = update(participants).where(participants.c.id == bindparam("who"))
        rows = [{"who": who, "now": status} for who, status in sorted(statuses.items())]
        connection.execute(mark.values(platform_status=bindparam("now")), rows)
