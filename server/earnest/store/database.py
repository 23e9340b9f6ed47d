"""Opening the database, and its two kinds of transaction."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from earnest.errors import UserError

__all__ = ["Connection", "Database", "StoreError", "insert_into"]

BUSY_SECONDS = 30


class StoreError(UserError):
    """The database failed. Nothing may be acknowledged."""


class Database:
    def __init__(self, location: str) -> None:
        """`location` is a SQLite file, or a `sqlite://` or `postgresql://` URL. Nothing is opened yet."""
        url = _url(location)
        self.file = Path(url.database or "") if url.drivername == "sqlite" else None
        self.location = str(self.file or url.render_as_string(hide_password=False))
        self.name = str(self.file or url.set(drivername="postgresql", query={}))
        if self.file:
            arguments = {"isolation_level": None, "timeout": BUSY_SECONDS}
            self.engine = create_engine(url, connect_args=arguments, max_overflow=-1, hide_parameters=True)
            event.listen(self.engine, "connect", _make_durable)
        else:
            arguments = {"client_encoding": "utf8", "connect_timeout": 10}  # type: ignore[dict-item]
            self.engine = create_engine(
                url, connect_args=arguments, pool_size=10, pool_pre_ping=True, hide_parameters=True
            )
        # SQLite has one writer. Threads queue here, since its own waiting is by sleeps.
        self._write_turn = threading.Lock() if self.file else nullcontext()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot: every query inside sees the same moment."""
        with self._connection() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        with self._write_turn, self._connection() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, PoolTimeout) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"The database {self.name} cannot be used: {cause}") from error


def insert_into(table: Table, connection: Connection) -> sqlite.Insert | postgresql.Insert:
    """An insert that offers ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _url(location: str) -> URL:
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))
    raise UserError("The database must be a file, such as earnest.db, or a URL like postgresql://user@host/name.")


def _make_durable(connection: sqlite3.Connection, _record: object) -> None:
    # fullfsync matters on macOS, whose plain fsync stops at the disk's cache.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
