"""A PostgreSQL connection that gives up on a silent server, which no setting on that server could make it do."""

from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

T = TypeVar("T")


class Impatient(psycopg.Connection[Any]):
    patience: float | None = None

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError as error:
            if self.pgconn.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:
                raise
            self.close()  # its answer may yet come, and must not be taken for another's
            raise psycopg.OperationalError(f"it did not answer ({error})") from error


def connect(patience: float | None, **parameters: Any) -> Impatient:
    connection = Impatient.connect(**parameters)
    connection.patience = patience
    return connection
