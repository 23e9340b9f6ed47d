"""What is typical of the finishers, against which the dashboard draws one person."""

import json
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from earnest.study.model import Step

FEWEST = 5
QUANTILES = [0.1, 0.5, 0.9]


def norms(steps: Sequence[Step], responses: pd.DataFrame, measures: pd.DataFrame) -> str:
    """JSON with the three quantiles of each measure and item time, and of each point of each step's curve.

    Conditions are pooled, so that the comparison gives none away. A curve's key ends with its number of points.
    """
    times = responses[[name for name in responses.columns if name.endswith("_ms")]]
    found: dict[str, object] = {**_quantiles(times), **_quantiles(measures.select_dtypes("number"))}
    for key in {step.curve_key for step in steps}.intersection(responses.columns):
        by_length = defaultdict(list)
        for curve in responses[key].dropna():
            by_length[len(curve)].append(curve)
        for length, curves in by_length.items():
            points = _quantiles(pd.DataFrame(curves))
            found[f"{key} {length}"] = [points.get(str(at)) for at in range(length)]
    return json.dumps(found)


def _quantiles(table: pd.DataFrame) -> dict[str, list[float]]:
    enough = table.loc[:, table.count() >= FEWEST].astype(float)
    return {str(name): column.tolist() for name, column in enough.quantile(QUANTILES).round(4).items()}
