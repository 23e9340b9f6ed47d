"""Keeps PostgreSQL's idea of the tables' sizes current.

A launch fills in less than the minute that autovacuum waits. Until then the planner takes the new study for empty,
and has every arrival read everyone who came before.
"""

from collections import Counter

from sqlalchemy import text

from earnest.store import site
from earnest.store.database import Database
from earnest.store.schema import metadata, participants

_DOUBLED = text(
    "SELECT relname FROM pg_class WHERE relname = ANY(:names) AND pg_table_is_visible(oid) "
    "AND pg_relation_size(oid) > (2 * relpages + 4) * 8192::bigint"
)
FEW_PEOPLE = 20


class Statistics:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._people: Counter[tuple[str, str]] = Counter()

    def refresh(self) -> None:
        """Of each table that has doubled, and of `participants` when any one study has."""
        if self._database.file:
            return
        with self._database.read() as connection:
            stale = set(connection.scalars(_DOUBLED, {"names": list(metadata.tables)}))
            people: Counter[tuple[str, str]] = Counter()
            for study, mode, _, count in site.headcount(connection):
                people[study, mode] += count
        if any(count > 2 * self._people[cohort] + FEW_PEOPLE for cohort, count in people.items()):
            stale.add(participants.name)
            self._people = people
        for name in stale:
            with self._database.write() as connection:
                connection.exec_driver_sql(f'ANALYZE (SKIP_LOCKED) "{name}"')
