"""The indices that compare a person with the finishers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from earnest.measures.arrays import ratio
from earnest.measures.outliers import Mahalanobis
from earnest.screening.copies import Copies
from earnest.screening.questionnaires import values
from earnest.study.model import Study

FEWEST_FOR_MEDIAN = 10


@dataclass(frozen=True)
class Sample:
    """What is learnt from the finishers. Measuring one more person against it takes no other person's data."""

    items: list[str]
    outliers: Mahalanobis | None
    median_pace: float
    copies: Copies

    @classmethod
    def fit(cls, versions: Sequence[Study], responses: pd.DataFrame, measures: pd.DataFrame) -> "Sample":
        scales = (scale for study in versions for found in study.questionnaires() for scale in found.scales)
        items = list(dict.fromkeys(item.column for scale in scales for item in scale.items))
        pace = values(measures, ["seconds_per_item"])
        pace = pace[np.isfinite(pace)]
        median = float(np.median(pace)) if len(pace) >= FEWEST_FOR_MEDIAN else np.nan
        return cls(items, Mahalanobis.fit(values(responses, items)), median, Copies(responses))

    def compare(self, responses: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
        """The measures, with this sample's indices added."""
        return measures.assign(
            mahalanobis=self.outliers.distance(values(responses, self.items)) if self.outliers else np.nan,
            speed_factor=ratio(self.median_pace, values(measures, ["seconds_per_item"])[:, 0]),
            **self.copies.measures(responses),
        )
