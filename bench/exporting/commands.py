"""Each product's export as a whole command, from starting Python to its exit."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from bench.environments import BUILD
from bench.servers.base import Server

# oTree has no command for this. Its download page calls this function.
OTREE_EXPORT = """\
import otree.main
otree.main.setup()
from otree import database, export
with database.session_scope(), open("trials.csv", "w", newline="") as file:
    export.custom_export_app("trials", file)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


class Command(NamedTuple):
    label: str
    arguments: list[str | Path]
    folder: Path
    env: dict[str, str]
    trial_table: str
    header_rows: int = 1

    def run(self, trials: int) -> Cost:
        """Raises `RuntimeError` unless the table then holds at least this many trials."""
        table, log = self.folder / self.trial_table, self.folder / "export.log"
        table.unlink(missing_ok=True)
        with log.open("wb") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                self.arguments, cwd=self.folder, env=os.environ | self.env, stdout=output, stderr=output
            )
            _, process.returncode, used = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        if process.returncode or not table.exists():
            raise RuntimeError(f"{self.label} failed:\n{log.read_text(errors='replace')[-3000:]}")
        with table.open("rb") as lines:
            if (rows := sum(1 for _ in lines) - self.header_rows) < trials:
                raise RuntimeError(f"{self.label} wrote {rows:,} trials, not {trials:,}")
        return Cost(
            seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
        )


def earnest(server: Server, *options: str) -> Command:
    output = "-".join(["export", *options])
    arguments: list[str | Path] = [sys.executable, "-m", "earnest", "export", "benchmark", "-o", output, *options]
    env = {"EARNEST_DATABASE_URL": str(server.sqlite)}
    return Command(" ".join(["earnest export", *options]), arguments, server.folder, env, f"{output}/all/reversal.csv")


def otree(server: Server) -> Command:
    env = {"DATABASE_URL": f"sqlite:///{server.sqlite}", "OTREE_PRODUCTION": "1", "SENTRY_DSN": ""}
    return Command(server.label, [BUILD / "otree/bin/python", "-c", OTREE_EXPORT], server.folder, env, "trials.csv")


def psiturk(server: Server) -> Command:
    env = {"PSITURK_GLOBAL_CONFIG_LOCATION": str(server.folder), "PSITURK_DATABASE_URL": f"sqlite:///{server.sqlite}"}
    arguments: list[str | Path] = [BUILD / "psiturk/bin/psiturk", "-e", "download_datafiles"]
    return Command(server.label, arguments, server.folder / "psiturk-example", env, "trialdata.csv", header_rows=0)
