"""Part 2: whether the screening measures point at the same people."""

from functools import partial

import numpy as np
import pandas as pd

from earnest.analysis.audit import draws
from earnest.analysis.audit.data import Data
from earnest.analysis.models import Sheet
from earnest.columns import Column, Columns
from earnest.measures.arrays import ratio

PERMUTATIONS = 2000
TOPS = (10, 25)
_FAMILY_WISE = "Its two-sided permutation p, corrected for all the pairs"
COLUMNS: Columns = {
    "first": Column("A screening measure, turned so that high is suspicious", "text"),
    "second": Column("Another", "text"),
    "n": Column("People who have both", "integer"),
    "rho": Column("Spearman's rho; positive if they agree"),
    "rho_p": Column(_FAMILY_WISE),
    **{
        f"dice_{top}{ending}": Column(description)
        for top in TOPS
        for ending, description in (
            ("", f"Dice overlap of the {top}% that each finds most suspicious"),
            ("_chance", "The overlap of unrelated measures that flag as many"),
            ("_p", _FAMILY_WISE),
        )
    },
}


def compare_signs(data: Data, resample: draws.Resample) -> Sheet:
    signs = data.signs
    if signs.shape[1] < 2:
        return Sheet(pd.DataFrame(columns=list(COLUMNS)), COLUMNS)
    pairs = first, second = np.triu_indices(signs.shape[1], 1)
    known = signs.notna().to_numpy(float)
    n = (known.T @ known)[pairs]
    table = pd.DataFrame({"first": signs.columns[first], "second": signs.columns[second], "n": n})
    table["rho"] = signs.corr("spearman", min_periods=draws.FEWEST_PAIRS).to_numpy()[pairs]
    views = {"rho": signs.rank()}
    for top in TOPS:
        views[f"dice_{top}"] = signs.apply(_most_suspicious, share=top / 100)
        flags = views[f"dice_{top}"].fillna(0).to_numpy()
        flagged = flags.T @ known
        either = (flagged + flagged.T)[pairs]
        table[f"dice_{top}"] = ratio(2 * (flags.T @ flags)[pairs], either)
        table[f"dice_{top}_chance"] = ratio(2 * (flagged * flagged.T)[pairs], either * n)

    # Standardised, every pair's statistic has the same spread, so the largest of them is a fair bar for all.
    standard = np.array([((view - view.mean()) / view.std()).fillna(0).T for view in views.values()], np.float32)
    standard /= np.float32(np.sqrt(len(signs)))
    (largest,) = resample([partial(draws.largest_products, standard)], PERMUTATIONS)
    for name, columns, bar in zip(views, standard, largest, strict=True):
        observed = np.where(table[name].notna(), abs(columns @ columns.T)[pairs], np.nan)
        table[f"{name}_p"] = draws.share_as_large(bar, observed)
    return Sheet(table[list(COLUMNS)], COLUMNS)


def _most_suspicious(sign: pd.Series, share: float) -> pd.Series:
    """People who tie are flagged together, so the cut falls where it flags nearest to the share."""
    reached = sign.value_counts(normalize=True).sort_index(ascending=False).cumsum().iloc[:-1]
    return (sign >= (reached - share).abs().idxmin()).astype(float).where(sign.notna())
