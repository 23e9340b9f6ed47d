"""Times `earnest screen` as a whole command, with its peak memory: python -m bench.screening"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from earnest.columns import Column
from earnest.tables.writing import write_table

SCALES, ITEMS = 10, 20
NAMES = [f"{scale}_{item}" for scale in "abcdefghij" for item in range(1, ITEMS + 1)]
REVERSED = (2, 4, 6, 8)


def write_keys(folder: Path, scales: Mapping[str, tuple[int, Sequence[float]]], reverse: Sequence[int] = ()) -> Path:
    """A study with a questionnaire for each scale, given its number of items and its options' values."""
    (folder / "instruments").mkdir(parents=True, exist_ok=True)
    steps = "".join(f"[[steps]]\ntask = 'survey'\ninstrument = '{name}'\n" for name in scales)
    (folder / "study.toml").write_text(f"title = 'Keys'\n{steps}")
    for name, (items, values) in scales.items():
        key = f"title = '{name}'\nitems = {items}\noptions = {list(map(str, values))}\nvalues = {list(values)}\n"
        (folder / "instruments" / f"{name}.toml").write_text(f"{key}reversed = {list(reverse)}\n[scales.{name}]\n")
    return folder


def write_responses(path: Path, people: int, timed: bool, missing: float) -> None:
    """Items that correlate enough to make synonyms and antonyms, so that every index has work to do."""
    rng = np.random.default_rng(0)
    keyed = np.repeat(rng.normal(size=(people, SCALES)), ITEMS, 1) + rng.normal(0, 0.6, (people, len(NAMES)))
    signs = np.tile(np.where(np.isin(range(1, ITEMS + 1), REVERSED), -1, 1), SCALES)
    answers = np.where(rng.random(keyed.shape) < missing, np.nan, np.clip(np.round(3 + signs * keyed), 1, 5))
    table = pd.DataFrame(answers, columns=NAMES)
    if timed:
        times = rng.lognormal(0, 0.3, (people, 1)) * rng.lognormal(8, 0.4, answers.shape)
        table = table.join(pd.DataFrame(times.round(), columns=NAMES).add_suffix("_ms"))
    table = table.reset_index(names="participant")
    write_table(path, table, dict.fromkeys(table.columns, Column("", "integer")))


def run(*arguments: object) -> str:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "earnest", *map(str, arguments)], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise click.ClickException("earnest screen failed.")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} | {cpu:.1f} | {usage.ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e6 / 1024):,.0f}"


@click.command()
@click.option("--people", type=click.IntRange(1), multiple=True, default=[1000, 100_000], show_default=True)
def main(people: Sequence[int]) -> None:
    print(f"| People x {len(NAMES)} items | File | Given | Seconds | CPU seconds | Peak MB |\n{'|---' * 6}|")
    # A child's peak counts its parent's memory, so the files are made in another process.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        study = write_keys(Path(scratch, "study"), dict.fromkeys("abcdefghij", (ITEMS, range(1, 6))), REVERSED)
        file, output = Path(scratch, "responses.csv"), Path(scratch, "screened.csv")
        for count in people:
            for label, timed, missing in (("Answers", False, 0), ("With item times, 2% missing", True, 0.02)):
                writer.submit(write_responses, file, count, timed, missing).result()
                for option, value in (("--study", study), ("--items", "*_*")):
                    figures = run("screen", file, option, value, "-o", output)
                    print(f"| {count:,} | {label} | `{option}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
