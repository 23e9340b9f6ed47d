"""Why a measure could not be computed for a person."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from earnest.measures.consistency import FEWEST_SCALES
from earnest.measures.outliers import FEWEST_PEOPLE
from earnest.measures.pairs import FEWEST_PAIRS
from earnest.measures.side_bias import can_tell_bias
from earnest.measures.speed import FEWEST_FOR_MEDIAN
from earnest.screening.questionnaires import Mask, values
from earnest.screening.sample import Sample

Cause = tuple[Iterable[str], "Mask | bool", str]
"""Some measures, the people for whom they are missing because of this, and the reason. The first that fits counts."""

TOO_FEW_TRIALS = "too few usable trials, or no variation in them"
_SMALL_SAMPLE = f"needs {FEWEST_PEOPLE} finishers with answers"
_FEW_ANSWERS = "too few answers"


def explain(measures: pd.DataFrame, given: dict[str, Mask], causes: Iterable[Cause]) -> list[str]:
    """For each person, such as `evenodd: needs three scales.` `given` says who should have each measure."""
    reasons = {"": 0}
    codes = {name: np.where(given[name] & measures[name].isna().to_numpy(), -1, 0) for name in given}
    for names, who, reason in causes:
        for code in (codes[name] for name in names if name in codes):
            code[(code == -1) & who] = reasons.setdefault(reason, len(reasons))
    texts = list(reasons)

    def sentences(row: tuple[int, ...]) -> str:
        grouped = defaultdict(list)
        for name, code in zip(codes, row, strict=True):
            if code:
                grouped[texts[code]].append(name)
        return " ".join(f"{', '.join(names)}: {reason}." for reason, names in grouped.items())

    rows = list(zip(*(code.tolist() for code in codes.values()), strict=True)) or [()] * len(measures)
    return list(map({row: sentences(row) for row in set(rows)}.__getitem__, rows))


def questionnaire_causes(sample: Sample, responses: pd.DataFrame, measures: pd.DataFrame) -> Iterator[Cause]:
    key = sample.key
    answered = responses.notna()

    def answers(columns: Iterable[str]) -> np.ndarray:
        return np.asarray(answered.reindex(columns=list(columns), fill_value=False).to_numpy(bool).sum(1))

    def measure(name: str) -> np.ndarray:
        return values(measures, [name])[:, 0]

    yield ["checks_failed"], True, "no check was answered"
    yield ["reading_time"], np.isfinite(measure("seconds_per_item")), "needs the time on each page or item"
    yield ["reading_time", "seconds_per_item", "speed_factor"], ~(measure("seconds_per_item") > 0), "no complete times"
    yield ["speed_factor"], True, f"needs {FEWEST_FOR_MEDIAN} finishers with times"

    by_order = [
        "longstring",
        "avgstring",
        "irv",
        "straightlining",
        "zigzag",
        "psychsyn",
        "psychant",
        "side_bias",
        "risk",
    ]
    yield by_order, not key.ordered, "needs items with ordered answers"
    scales = {scale.column: scale for found in key.questionnaires for scale in found.distinct_scales()}.values()
    yield ["isd"], not scales, "needs a scale of two or more items"
    yield ["reliability", "evenodd"], len(scales) < FEWEST_SCALES, "needs three scales"
    yield ["mahalanobis"], not key.scored, "needs a scale"
    yield ["side_bias"], not can_tell_bias(key.model_items), "needs two scales, or reversed items"
    cutoffs = {"psychsyn": f"above {key.settings.synonyms_above}", "psychant": f"below {key.settings.antonyms_below}"}
    for name, pairs in sample.pairs.items():
        yield [name], len(pairs) < FEWEST_PAIRS, f"fewer than three pairs of items correlate {cutoffs[name]}"
        yield [name], measure(f"{name}_pairs") >= FEWEST_PAIRS, "the answers to the paired items do not vary"
    yield ["mahalanobis"], sample.outliers is None, f"{_SMALL_SAMPLE} that vary"
    yield ["side_bias"], sample.side_bias is None, _SMALL_SAMPLE
    yield ["risk"], sample.risk is None, _SMALL_SAMPLE

    counts = [answers(item.column for item in scale.items) for scale in scales]
    enough = np.sum([count > 1 for count in counts], axis=0) >= FEWEST_SCALES
    yield ["reliability"], enough, "the answers do not vary between scales"
    halves = [[answers(item.column for item in scale.items[first::2]) > 0 for first in (0, 1)] for scale in scales]
    enough = np.sum([odd & even for odd, even in halves], axis=0) >= FEWEST_SCALES
    yield ["evenodd"], enough, "the answers do not vary between scales"
    yield [scale.column for found in key.questionnaires for scale in found.scales], True, "items are unanswered"
    yield [*by_order, "isd", "reliability", "evenodd", "mahalanobis"], True, _FEW_ANSWERS
