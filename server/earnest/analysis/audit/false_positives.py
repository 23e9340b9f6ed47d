"""Part 5: how often careless people alone make a correlation significant, as the sample grows."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from earnest.analysis.audit import draws
from earnest.analysis.audit.correlations import PAIR
from earnest.analysis.audit.data import CHECKS, Data
from earnest.analysis.models import Sheet
from earnest.columns import Column, Columns

SAMPLES = 1000
SIZES = (50, 100, 200, 500, 1000, 2000)
PERCENTS = (0, 5, 10, 15, 20)
FEWEST_IN_GROUP = 5
COLUMNS: Columns = {
    "checks": CHECKS,
    "careless": Column("The share of each sample that is drawn from those who failed", "integer", unit="%"),
    "n": Column("The size of the sample", "integer"),
    **PAIR,
    "rate": Column("Share of samples with p under 0.05, though behaviour and scale are unrelated within each group"),
}


def false_positives(data: Data, resample: draws.Resample) -> Sheet:
    groups = {
        checks: failed for checks, failed in data.failers.items() if min(sum(failed), sum(~failed)) >= FEWEST_IN_GROUP
    }
    if not (groups and data.findings):
        return Sheet(pd.DataFrame(columns=list(COLUMNS)), COLUMNS)
    tables, kernels, known = (data.behaviours[data.findings], data.scores), [], []
    for failed, percent in product(groups.values(), PERCENTS):
        weights = np.where(failed, percent / failed.sum(), (100 - percent) / (~failed).sum())
        x, y = (table.apply(_ranks, weights=weights).to_numpy() for table in tables)
        kernels.append(partial(draws.false_positives, x, y, failed, percent / 100, SIZES))
        known.append(np.outer(*(table[weights > 0].nunique() > 1 for table in tables)))
    rates = np.where(np.array(known)[:, None], [found.mean(-1) for found in resample(kernels, SAMPLES)], np.nan)
    rows = pd.MultiIndex.from_product([list(groups), PERCENTS, SIZES, data.findings, data.scores.columns])
    return Sheet(pd.DataFrame({"rate": rates.ravel()}, rows).reset_index(names=list(COLUMNS)[:-1]), COLUMNS)


def _ranks(values: pd.Series, weights: draws.Array) -> pd.Series:
    """Centred mid-ranks in a population where each person has a weight."""
    tied = pd.Series(weights, values.index).groupby(values).sum()
    return values.map((tied.cumsum() - tied / 2) / tied.sum() - 0.5)
