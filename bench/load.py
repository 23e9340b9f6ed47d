"""The load: many people at once, each sending trials with no pause."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

import aiohttp

Trial = dict[str, Any]
Send = Callable[[list[Trial]], Awaitable[object]]
# One person's visit: it enters the study, yields a way to send trials, then finishes.
Visit = Callable[[aiohttp.ClientSession, int], AbstractAsyncContextManager[Send]]


@dataclass(frozen=True)
class Load:
    people: int
    trials: int
    batch: int = 1

    @property
    def total(self) -> int:
        return self.people * self.trials


@dataclass(frozen=True)
class Timing:
    trials_per_second: float
    p99_ms: float
    cpu_ms_per_trial: float


def trial(number: int) -> Trial:
    """About 300 bytes of JSON, the same for every server."""
    return {"number": number, "choice": number % 3, "rt_ms": 400.5 + number, "device": "keyboard", "pad": "x" * 220}


async def drive(url: str, visit: Visit, load: Load, cpu_seconds: Callable[[], float]) -> Timing:
    """Time from when everyone has entered until the last trial is acknowledged."""
    trials = [trial(number) for number in range(1, load.trials + 1)]
    batches = [trials[first : first + load.batch] for first in range(0, load.trials, load.batch)]
    waits: list[float] = []
    marks: list[tuple[float, float]] = []
    entered = asyncio.Barrier(load.people)

    async def person(number: int) -> None:
        # Give up an idle connection before gunicorn does, or a request can race with its closing.
        connector = aiohttp.TCPConnector(keepalive_timeout=1)
        async with (
            aiohttp.ClientSession(url, connector=connector, raise_for_status=True) as http,
            visit(http, number) as send,
        ):
            await entered.wait()
            if not marks:
                marks.append((time.perf_counter(), cpu_seconds()))
            for batch in batches:
                sent = time.perf_counter()
                await send(batch)
                waits.append(time.perf_counter() - sent)
            if len(waits) == load.people * len(batches):
                marks.append((time.perf_counter(), cpu_seconds()))

    async with asyncio.TaskGroup() as group:
        for number in range(load.people):
            group.create_task(person(number))
    (start, cpu_before), (end, cpu_after) = marks
    return Timing(
        trials_per_second=load.total / (end - start),
        p99_ms=1000 * sorted(waits)[int(0.99 * len(waits))],
        cpu_ms_per_trial=1000 * (cpu_after - cpu_before) / load.total,
    )


async def call(http: aiohttp.ClientSession, method: str, path: str, **options: Any) -> str:
    async with http.request(method, path, **options) as response:
        return await response.text()
