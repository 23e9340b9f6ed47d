"""`python -m bench.exporting`: the trial table against the peers', then a large export while people take part."""

import argparse
import asyncio
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

from aiohttp import ClientSession

from bench.environments import BUILD
from bench.exporting import commands
from bench.exporting.commands import Cost
from bench.exporting.filling import filled
from bench.load import Load, Send, Trial, drive
from bench.servers.earnest import Earnest
from bench.servers.otree import OTree
from bench.servers.psiturk import PsiTurk

TRIALS = 200
ARRIVALS, PAUSE_SECONDS = 10, 0.025
"""During the large export, this many people at a time each send a trial after every such pause."""


def against_peers(scratch: Path, people: int, repeats: int) -> None:
    ours, otree, psiturk = (filled(kind, scratch, people, TRIALS) for kind in (Earnest, OTree, PsiTurk))
    peers = [commands.otree(otree), commands.psiturk(psiturk)]
    cases = [*peers, commands.earnest(ours, "--only", "reversal"), commands.earnest(ours)]
    rounds = [[case.run(people * TRIALS) for case in cases] for _ in range(repeats)]
    costs = [Cost(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    best = min(costs[: len(peers)])
    print(f"{people:,} people of {TRIALS} trials on SQLite; medians of {repeats}. Ratios are to the faster peer.\n")
    print("| Command | Seconds | CPU seconds | Peak MiB | Times as fast | Share of its memory |\n" + "| --- " * 6 + "|")
    for case, cost in zip(cases, costs, strict=True):
        ratios = f"{best.seconds / cost.seconds:.2f} | {cost.peak_mib / best.peak_mib:.2f}"
        print(f"| {case.label} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.peak_mib:.0f} | {ratios} |")


def while_collecting(scratch: Path, people: int) -> None:
    server, load = filled(Earnest, scratch, people, TRIALS), Load(ARRIVALS, TRIALS)

    @asynccontextmanager
    async def paced(http: ClientSession, person: int) -> AsyncIterator[Send]:
        async with server.visit(http, person) as send:

            async def after_a_pause(trials: list[Trial]) -> None:
                await asyncio.sleep(PAUSE_SECONDS)
                await send(trials)

            yield after_a_pause

    with server.start(), ThreadPoolExecutor() as pool:
        export, waits = pool.submit(commands.earnest(server).run, people * TRIALS), list[float]()
        while not export.done():
            waits.append(asyncio.run(drive(server.url, paced, load, lambda: 0)).p99_ms - 1000 * PAUSE_SECONDS)
    cost, sent = export.result(), len(waits) * load.total
    if server.stored() != people * TRIALS + sent:
        raise RuntimeError("Some of the trials that were sent during the export are not in the database.")
    print(
        f"\nA whole export of {people:,} people took {cost.seconds:.1f} s ({cost.cpu_seconds:.1f} s of CPU) and "
        f"{cost.peak_mib:.0f} MiB. Meanwhile {sent:,} trials were stored; the worst p99 was {max(waits):.0f} ms."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m bench.exporting", formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--people", type=int, default=1000, help="in the comparison with the peers; 0 skips it")
    parser.add_argument("--large", type=int, default=10_000, help="in the export while collecting; 0 skips it")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    options = parser.parse_args()
    BUILD.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="export-", dir=BUILD) as scratch:
        if options.people > 0:
            against_peers(Path(scratch), options.people, max(options.repeats, 1))
        if options.large > 0:
            while_collecting(Path(scratch), options.large)


if __name__ == "__main__":
    # The servers are in process groups of their own, so only unwinding stops them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except RuntimeError as error:
        sys.exit(str(error))
