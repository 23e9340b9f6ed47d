"""earnest, exactly as `earnest serve` starts it, called as the participant's page calls it."""

import json
import re
import sysconfig
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import ClientSession

from bench.load import Send, Trial, call
from bench.processes import Process, running
from bench.servers.base import Server

STUDY = """\
title = "Benchmark"
contact = "lab@example.org"

[[steps]]
task = "reversal"
trials = {trials}
"""
DEVICE = {"width": 1280, "height": 800, "touch": False, "webdriver": False}


class Earnest(Server):
    label = "earnest"

    def start(self) -> AbstractContextManager[Process]:
        study = self.folder / "benchmark"
        study.mkdir(exist_ok=True)
        (study / "study.toml").write_text(STUDY.format(trials=self.load.trials))
        (study / "consent.md").write_text("I agree to take part.\n")
        program = Path(sysconfig.get_path("scripts"), "earnest")
        options = ["--port", str(self.port), "--database", self.postgres or str(self.sqlite)]
        return running([program, "serve", study, *options], f"{self.url}/healthz", self.log, cwd=self.folder)

    @asynccontextmanager
    async def visit(self, http: ClientSession, person: int) -> AsyncIterator[Send]:
        page = await call(http, "GET", "/s/benchmark")
        boot = json.loads(re.findall(r'id="boot"[^>]*>(.*?)</script>', page, re.DOTALL)[0])

        async def post(name: str, **body: Any) -> str:
            return await call(http, "POST", boot["api"] + name, json=body)

        token = json.loads(await post("enter", ticket=boot["ticket"]))["token"]
        http.headers["Authorization"] = f"Bearer {token}"
        load = json.loads(await post("resume", device=DEVICE))["load"]

        def event(seq: int, kind: str, trial: int | None, data: Trial) -> dict[str, Any]:
            place = {"load": load, "seq": seq, "kind": kind, "step": "reversal", "trial": trial}
            return place | {"at": int(1000 * time.time()), "data": data, "page": {"keys": 1}}

        yield lambda trials: post("events", events=[event(t["number"], "trial", t["number"], t) for t in trials])
        await post("events", events=[event(self.load.trials + 1, "end", None, {})])
        await post("finish")

    def stored(self) -> int:
        return int(self.sql("SELECT count(*) FROM events WHERE kind = 'trial'")[0])
