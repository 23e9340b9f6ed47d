"""Who is included can depend on everyone, so the long tables wait on disk until that is known."""

import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._chunks: dict[str, list[Path]] = defaultdict(list)

    def add(self, tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in tables.items():
            path = self._folder / f"{name}.{len(self._chunks[name])}"
            with path.open("wb") as file:
                pickle.dump(table, file, pickle.HIGHEST_PROTOCOL)
            self._chunks[name].append(path)

    def chunks(self, name: str) -> Iterator[pd.DataFrame]:
        for path in self._chunks[name]:
            with path.open("rb") as file:
                yield pickle.load(file)
