"""`python -m bench.analyses.audit FOLDER`: times `fit reversal` and `audit` as whole commands.

FOLDER holds study/, responses.csv and reversal.csv, such as those of Zorowitz et al. (2023).
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "earnest", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def enlarge(source: Path, target: Path, copies: int) -> int:
    """Writes everyone `copies` times under new names, and returns how many people that makes."""
    table = pd.read_csv(source, dtype="str")
    table = pd.concat(table.assign(participant=table["participant"] + f"_{copy}") for copy in range(copies))
    table.to_csv(target, index=False)
    return table["participant"].nunique()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.analyses.audit", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", nargs="+", type=int, default=[1, 10], help="times that everyone is repeated")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    options = parser.parse_args()
    print(f"Medians of {options.repeats} runs, on {os.cpu_count()} cores.\n")
    print("| People | `fit reversal` | `audit` |\n|---|---|---|")
    for copies in options.copies:
        with tempfile.TemporaryDirectory() as scratch:
            responses, trials = Path(scratch, "responses.csv"), Path(scratch, "reversal.csv")
            enlarge(options.folder / trials.name, trials, copies)
            people = enlarge(options.folder / responses.name, responses, copies)
            files = "--responses", responses, "--trials", f"reversal={trials}"
            commands = (
                ("fit", "reversal", trials, "-o", Path(scratch, "fit.csv")),
                ("audit", options.folder / "study", *files, "-o", Path(scratch, "audit")),
            )
            fit, audit = (median(seconds(*command) for _ in range(options.repeats)) for command in commands)
        print(f"| {people:,} | {fit:.1f} s | {audit:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
