"""earnest with the starter study, in two conditions with a quota, and people who take it from the link to the code."""

import asyncio
import json
import re
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp

from bench.servers.earnest import DEVICE, Earnest, boot_of
from earnest.simulation.people import Act, Person
from earnest.study.files import LIBRARY
from earnest.study.loading import load_study

AT_ONCE = 20
Timed = tuple[float, dict[str, Any]]
"""An event, after the seconds that it takes its person."""


class Starter(Earnest):
    acknowledged = 0

    def write_study(self, study: Path) -> None:
        shutil.copytree(LIBRARY / "templates" / "starter", study)
        text = (study / "study.toml").read_text().replace("# conditions =", "conditions =")
        text = text.replace("# places_per_condition = 100", f"places_per_condition = {self.load.people}")
        (study / "study.toml").write_text(text.replace("bonus =", f"trials = {self.load.trials}\nbonus ="))
        self.study = load_study(study)

    def expected(self) -> int:
        return self.acknowledged

    def unscored(self) -> list[str]:
        return self.sql("SELECT id || ' ' || scored FROM participants WHERE changes > scored")

    def await_scorer(self) -> None:
        deadline = time.monotonic() + 300
        while self.sql("SELECT id FROM participants WHERE changes > scored LIMIT 1"):
            if time.monotonic() > deadline:
                raise RuntimeError("The scorer did not catch up.")
            time.sleep(0.1)


class Caller:
    """Everyone's requests, over one pool of connections, as a proxy would pass them on."""

    def __init__(self, server: Starter, http: aiohttp.ClientSession) -> None:
        self.server, self._http, self.errors = server, http, 0
        self.waits: list[tuple[str, float]] = []

    async def ask(self, kind: str, path: str, token: str = "", body: object = None) -> bytes:
        """Anything but a 200 is counted as an error, and tried again."""
        headers, sent = {"Authorization": f"Bearer {token}", "Accept-Encoding": "gzip"}, time.perf_counter()
        for _ in range(20):
            try:
                method = "GET" if body is None else "POST"
                async with self._http.request(
                    method, path, json=body, headers=headers, auto_decompress=kind != "file"
                ) as reply:
                    content = await reply.read()
                self.waits.append((kind, time.perf_counter() - sent))
                return content
            except (aiohttp.ClientError, TimeoutError) as error:
                self.errors, failure = self.errors + 1, error
                await asyncio.sleep(1)
        raise RuntimeError(f"{path} kept failing: {failure!r}")


class Taker:
    def __init__(self, caller: Caller, number: int) -> None:
        self._caller, self._number, self._token = caller, number, ""
        self.ahead: list[Timed] = []

    async def _call(self, name: str, **body: object) -> Any:
        return json.loads(await self._caller.ask(name, f"/api/{name}", self._token, body))

    async def arrive(self, with_files: bool = False) -> None:
        page = (await self._caller.ask("page", f"/s/benchmark?id=person{self._number}")).decode()
        files = set(re.findall(r'(?:href|src)="(/static/[^"]+)"', page)) if with_files else set()
        await together((lambda path: self._caller.ask("file", path)), files, 6)
        self._token = (await self._call("enter", ticket=boot_of(page)["ticket"], browser=f"{self._number:032x}"))[
            "token"
        ]
        state = await self._call("resume", device=DEVICE, nonce="1")
        person, clock = Person(str(self._number), careless=self._number % 5 == 0), 1000 * time.time()
        tasks = {
            step.name: step.task
            for step in self._caller.server.study.steps_by_condition[state["steps"][0]["condition"]]
        }
        for step in state["steps"]:
            for act in (*tasks[step["name"]].play(step["view"], person), Act("end", {}, 0)):
                clock += act.ms
                place = {"load": state["load"], "seq": len(self.ahead) + 1, "step": step["name"], "at": int(clock)}
                what = {"kind": act.kind, "trial": act.trial, "data": act.data, "page": {"clicks": act.inputs}}
                self.ahead.append((act.ms / 1000, place | what))

    async def send(self, count: int) -> None:
        """Sends the next events in one request, and finishes after the last."""
        events, self.ahead = [event for _, event in self.ahead[:count]], self.ahead[count:]
        if events:
            await self._call("events", events=events)
            self._caller.server.acknowledged += sum(event["kind"] == "trial" for event in events)
            if not self.ahead and (await self._call("finish"))["ending"]["status"] != "complete":
                raise RuntimeError("Someone could not finish.")


@asynccontextmanager
async def calling(server: Starter) -> AsyncIterator[Caller]:
    pool = aiohttp.TCPConnector(limit=0, keepalive_timeout=20)
    async with aiohttp.ClientSession(server.url, connector=pool, raise_for_status=True) as http:
        yield Caller(server, http)


async def together(job: Callable[[Any], Awaitable[object]], items: Iterable[Any], width: int = AT_ONCE) -> None:
    waiting = iter(items)

    async def work() -> None:
        for item in waiting:
            await job(item)

    await asyncio.gather(*(work() for _ in range(width)))
