"""`python -m bench.analyses.factors`: the whole multiverse command, beside psych's fits on the same cores."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from joblib import cpu_count

ITEMS = Path(__file__).resolve().parents[3] / "shared" / "reference" / "gillan-2016-items" / "items.csv"
ONE_SET_IN = 16


def compare(items: Path = ITEMS) -> str:
    """The result in a sentence, or the reason why there is none."""
    if not items.is_file():
        return f"factors multiverse: skipped, since there is no {items}."
    loading = ["Rscript", "-e", "library(psych); library(GPArotation)"]
    if not shutil.which("Rscript") or subprocess.run(loading, capture_output=True).returncode:
        return "factors multiverse: skipped, since it needs R with psych and GPArotation."
    with TemporaryDirectory() as scratch:
        output, sampled, answered = (Path(scratch, name) for name in ("multiverse", "sample.csv", "psych.csv"))
        start = time.perf_counter()
        command = [sys.executable, "-m", "earnest", "factors", "multiverse", str(items), "-o", str(output)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        ours = time.perf_counter() - start

        fits = pd.read_csv(output / "fits.csv").dropna(subset="objective")
        # The middle set of each run of sets in order of size, since the cost grows with the number of items.
        sets = fits.sort_values("n_items", kind="stable")["scales"].unique()
        every = min(ONE_SET_IN, len(sets))
        fits[fits["scales"].isin(sets[every // 2 :: every])].to_csv(sampled, index=False)
        script = ["Rscript", Path(__file__).with_suffix(".R"), items, sampled, cpu_count(), answered]
        one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.run(list(map(str, script)), check=True, stdout=subprocess.PIPE, env=one_thread).stdout
        both = pd.read_csv(answered)
    theirs = float(printed) * len(fits) / len(both)
    as_good = (both["objective"] <= both["psych"] + 1e-5).sum()
    return (
        f"factors multiverse: {len(fits):,} fits in {ours:.1f} s as a whole command, {theirs / ours:.1f} times as fast "
        f"as psych's fits alone ({theirs:.0f} s, scaled from {len(both)}), on {cpu_count()} cores. "
        f"The objective is psych's or better in {as_good} of those {len(both)}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.analyses.factors", description=__doc__)
    parser.add_argument("items", nargs="?", type=Path, default=ITEMS, help="participant, then keyed items like OCI_1")
    print(compare(parser.parse_args().items))
