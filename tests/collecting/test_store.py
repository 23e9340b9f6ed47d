import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from earnest.errors import UserError
from earnest.store import participants
from earnest.store.opening import open_database
from earnest.store.schema import metadata


def test_the_migrations_build_exactly_the_declared_tables(lab):
    with lab.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_commits_wait_for_the_disk(lab):
    query, durable = ("PRAGMA synchronous", 2) if lab.database.file else ("SHOW synchronous_commit", "on")
    with lab.database.write() as connection:
        assert connection.scalar(text(query)) == durable


def test_a_read_is_one_snapshot(lab):
    lab.publish()
    lab.entered()
    with lab.database.read() as connection:
        before = participants.of_study(connection, "study", "live")
        lab.entered()
        assert participants.of_study(connection, "study", "live") == before


def test_a_database_from_a_newer_release_is_left_alone(sqlite_lab):
    with sqlite3.connect(sqlite_lab.location) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer earnest"):
        open_database(sqlite_lab.location, create=True)


def test_only_its_owner_can_read_a_new_database(sqlite_lab):
    assert sqlite_lab.database.file.stat().st_mode & 0o077 == 0
