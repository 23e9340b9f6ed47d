"""Prints the figures for invalid text and IAT faking: python -m bench.accuracy.learning FOLDER_OF_DATA_SETS"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from earnest.cli import main

EMBEDDINGS = "Xenova/all-MiniLM-L6-v2"


def train(title: str, command: str, data: Path, label: str, scratch: Path, *options: str) -> None:
    click.secho(f"\n{title}", bold=True)
    arguments = [command, "train", str(data), "--label", label, "-o", str(scratch / "model.json"), *options]
    main(arguments, standalone_mode=False)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def figures(folder: Path) -> None:
    with TemporaryDirectory() as name:
        scratch, texts = Path(name), folder / "yeung-2022" / "texts.csv"
        for title, options in (("no embeddings", ["--compare"]), (EMBEDDINGS, ["--embeddings", EMBEDDINGS])):
            train(f"Text, {title}", "text", texts, "human_labelled", scratch, "--repeats", "10", *options)
        for part in ("unpruned", "pruned"):
            path = folder / "boldt-2018" / f"features_{part}.csv"
            train(f"Faking, {part}", "iat-faking", path, "second_attempt", scratch)
            # The data have no IDs, but a second attempt straight after a first one is probably the same person's.
            table = pd.read_csv(path)
            same = (table["second_attempt"].diff() == 1) & (table["attempt"].diff() == 1)
            table.assign(participant=np.cumsum(~same)).to_csv(scratch / "paired.csv", index=False)
            train(f"Faking, {part}, in likely pairs", "iat-faking", scratch / "paired.csv", "second_attempt", scratch)


if __name__ == "__main__":
    figures()
