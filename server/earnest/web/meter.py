"""Counts, times and logs requests. It wraps everything else, so it sees uploads too."""

import logging
import mmap
import threading
from bisect import bisect_left
from collections.abc import Iterable
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

KINDS = ("upload", "api", "page", "file", "dashboard", "other")
BUCKET_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
OUTCOMES = ("ok", "refused", "failed")
SLOW_SECONDS = 2.5
ROUTE = "earnest.route"
"""Where the application leaves a request's pattern, such as /s/<name>. The path itself can hold anything."""
ACCOUNT = "earnest.account"

_KIND_OF = {"api": 1, "s": 2, "static": 3, "files": 3, "admin": 4}
_OUTCOME_OF = {"1": 0, "2": 0, "3": 0, "4": 1, "5": 2}
# A kind's cells are its seconds in all, its count of each outcome, and its count in each bucket.
_FIRST_BUCKET = 1 + len(OUTCOMES)
_WIDTH = _FIRST_BUCKET + len(BUCKET_SECONDS) + 1
_ROW = len(KINDS) * _WIDTH

log = logging.getLogger("earnest.requests")


class Meter:
    """Made before the workers fork, in memory that they share. Each adds to its own row, so none waits for another."""

    def __init__(self, rows: int = 1) -> None:
        self.rows, self.row = rows, 0
        self._cells = memoryview(mmap.mmap(-1, 8 * rows * _ROW)).cast("d")

    def totals(self, kind: str) -> tuple[float, list[float], list[float]]:
        """Over all workers: the seconds taken, the count of each outcome, and the count in each bucket."""
        start = KINDS.index(kind) * _WIDTH
        sums = [sum(self._cells[start + at :: _ROW]) for at in range(_WIDTH)]
        return sums[0], sums[1:_FIRST_BUCKET], sums[_FIRST_BUCKET:]

    def around(self, inner: WSGIApplication) -> WSGIApplication:
        cells, turn, log_all = self._cells[self.row * _ROW :], threading.Lock(), log.isEnabledFor(logging.INFO)

        def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            started, status = perf_counter(), "500"

            def start(line: str, *rest: Any) -> Any:
                nonlocal status
                status = line
                return start_response(line, *rest)

            try:
                return inner(environ, start)
            finally:
                seconds, outcome, path = perf_counter() - started, _OUTCOME_OF[status[0]], environ["PATH_INFO"]
                at = 0 if path == "/api/events" else _WIDTH * _KIND_OF.get(path[1:].partition("/")[0], len(KINDS) - 1)
                bucket = at + _FIRST_BUCKET + bisect_left(BUCKET_SECONDS, seconds)
                with turn:
                    cells[at] += seconds
                    cells[at + 1 + outcome] += 1
                    cells[bucket] += 1
                if outcome or log_all or seconds > SLOW_SECONDS:
                    _log(environ, int(status[:3]), seconds)

        return application


def _log(environ: WSGIEnvironment, status: int, seconds: float) -> None:
    route = "/api/events" if environ["PATH_INFO"] == "/api/events" else environ.get(ROUTE)
    # Every public server is asked all day for pages that it does not have.
    notable = seconds > SLOW_SECONDS or (status >= 400 and route)
    level = logging.ERROR if status >= 500 else logging.WARNING if notable else logging.INFO
    fields = {"method": environ["REQUEST_METHOD"], "route": route, "status": status, "ms": round(1000 * seconds, 1)}
    sender = {"account": environ[ACCOUNT]} if environ.get(ACCOUNT) else {}
    log.log(level, "request", extra={"fields": fields | sender})
