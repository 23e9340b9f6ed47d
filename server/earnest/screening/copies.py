"""Answers that another person also gave, found by fingerprints so that nobody's trials need be read again.

A task takes part by giving its trials a FINGERPRINT. It gets the trial column `copied` and the measure `n_copied`.
"""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from earnest.columns import FINGERPRINT

_ENDING = f" {FINGERPRINT}"


def fingerprints(trials: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For each person and step, a cell to keep with their responses. No export has such a column."""
    cells = {
        step + _ENDING: table[FINGERPRINT].fillna("").groupby(table["participant"]).agg(" ".join)
        for step, table in trials.items()
        if FINGERPRINT in table
    }
    return pd.DataFrame(cells, dtype="str")


class Copies:
    def __init__(self, finishers: pd.DataFrame) -> None:
        """`finishers` are the responses of those whom everyone is compared with."""
        owners = defaultdict(set)
        for step, cells in _steps(finishers):
            for person, cell in cells.items():
                for fingerprint in cell.split():
                    owners[step, fingerprint].add(person)
        self._owners = dict(owners)

    def measures(self, responses: pd.DataFrame) -> dict[str, pd.Series]:
        return {
            f"{step}_n_copied": pd.Series(
                {who: sum(self._shared(step, who, each) for each in cell.split()) for who, cell in cells.items()},
                dtype=float,
            )
            for step, cells in _steps(responses)
        }

    def marked(self, step: str, trials: pd.DataFrame) -> pd.DataFrame:
        if FINGERPRINT not in trials:
            return trials
        rows = zip(trials["participant"].tolist(), trials[FINGERPRINT].tolist(), strict=True)
        return trials.assign(copied=[self._shared(step, *row) for row in rows])

    def _shared(self, step: str, person: object, fingerprint: str) -> bool:
        return any(owner != person for owner in self._owners.get((step, fingerprint), ()))


def _steps(responses: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    return (
        (name.removesuffix(_ENDING), responses[name].dropna()) for name in responses.columns if name.endswith(_ENDING)
    )
