"""The dimensions that a study names in `[dimensions]`, for its export."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from earnest.analysis.factors.items import Items, matching
from earnest.analysis.factors.keys import Recipe, recipes
from earnest.analysis.factors.scoring import FEWEST_TO_STANDARDISE, MOST_MISSING, read_means, read_weights, standardised
from earnest.columns import Column, Columns
from earnest.study.model import Study
from earnest.tables.header import normalise
from earnest.tables.reading import read_table


@dataclass(frozen=True)
class Dimensions:
    weights: pd.DataFrame
    recipes: list[Recipe]
    standardise: str | pd.DataFrame
    columns: Columns

    def scores(self, responses: pd.DataFrame, finished: pd.Series) -> pd.DataFrame:
        """Empty for everyone until there are enough finishers to standardise by."""
        given = responses.reindex(columns=list({item.column for each in self.recipes for item in each.questions}))
        answers = pd.DataFrame(np.column_stack([each.apply(given) for each in self.recipes]), given.index)
        owners = [each.questionnaire for each in self.recipes]
        items = Items("The export", answers.set_axis(self.weights.index, axis=1), finished.to_numpy(bool), owners)
        if isinstance(by := self.standardise, str) and by == "sample" and len(items.sample) < FEWEST_TO_STANDARDISE:
            return pd.DataFrame(np.nan, responses.index, list(self.columns))
        return (standardised(items, by)[0] @ self.weights).set_axis(list(self.columns), axis=1)


def study_dimensions(study: Study) -> Dimensions | None:
    """Refuses files that do not fit the study's questionnaires."""
    if (settings := study.settings.dimensions) is None:
        return None
    weights = read_weights(read_table(Path(settings.weights), ["item"], study.files[settings.weights]))
    known = recipes(study.questionnaires())
    names = matching(list(weights.index), known, f"For the weights in {settings.weights}, the study")
    by: str | pd.DataFrame = settings.standardise
    coding = "not standardised" if settings.standardise == "raw" else "z-scored among the finishers"
    if saved := settings.saved_means:
        by = read_means(read_table(Path(saved), ["item"], study.files[saved]), weights.index)
        coding = f"z-scored by the means and SDs in {saved}"
    columns = {
        f"dimension_{normalise(name)}": Column(
            f"The weights {name} of {settings.weights} times {len(names)} keyed items, {coding}. "
            f"A blank counts as the item's mean; empty with over {MOST_MISSING:.0%} blank"
        )
        for name in weights.columns
    }
    return Dimensions(weights, [known[name] for name in names], by, columns)
