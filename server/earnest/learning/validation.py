"""Reading labels, and judging a way of training on rows that it has not seen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earnest.errors import UserError
from earnest.extras import needs
from earnest.measures.arrays import Floats
from earnest.tables.table import Table

with needs("models", "Training a model"):
    from sklearn import metrics
    from sklearn.model_selection import StratifiedKFold

Labels = NDArray[np.bool_]
Rows = NDArray[np.intp]
Round = list[tuple[Rows, Rows]]
"""Training and test rows, such that every row is tested once."""
Report = Callable[[int, int], None]

FOLDS = 10
FEWEST_OF_EACH = 10
MOST_ROWS = 5000


class Scores(NamedTuple):
    """Each is taken over all the rows of a round, then averaged over rounds."""

    mcc: float
    weighted_f1: float
    auc: float
    recall: float
    precision: float
    false_alarms: float
    mcc_range: tuple[float, float]


def silently(done: int, total: int) -> None:
    """The `Report` of someone who wants none."""


def read_labels(table: Table, column: str, yes: str, no: str) -> Floats:
    """1, 0, or missing for a row that nobody labelled."""
    words = dict.fromkeys([yes, "true", "yes"], 1) | dict.fromkeys([no, "false", "no"], 0)
    return table.numbers(column, codes=(0, 1), labels=words)


def check_size(labels: Labels, name: str) -> None:
    ones, zeros = labels.sum(), (~labels).sum()
    if min(ones, zeros) < FEWEST_OF_EACH:
        raise UserError(
            f"{name} has {ones:,} usable rows labelled 1 and {zeros:,} labelled 0. "
            f"Training needs {FEWEST_OF_EACH} or more of each: label more rows."
        )
    if len(labels) > MOST_ROWS:
        raise UserError(
            f"{name} has {len(labels):,} labelled rows, and training takes at most {MOST_ROWS:,}. Use a random part."
        )


def stratified(labels: Labels, repeats: int, seed: int) -> list[Round]:
    if repeats < 1:
        raise UserError(f"Cross-validation needs 1 or more repeats, not {repeats}.")
    splitters = (StratifiedKFold(FOLDS, shuffle=True, random_state=seed + repeat) for repeat in range(repeats))
    return [list(splitter.split(labels, labels)) for splitter in splitters]


def cross_validate(
    train_and_test: Callable[[Rows, Rows], tuple[ArrayLike, ArrayLike]],
    labels: Labels,
    rounds: Sequence[Round],
    report: Report = silently,
) -> Scores:
    """`train_and_test` learns from its first rows, and gives the others a score and a verdict."""
    results = []
    for number, folds in enumerate(rounds):
        scores, verdicts = np.zeros(len(labels)), np.zeros(len(labels), bool)
        for done, (train, test) in enumerate(folds, 1):
            scores[test], verdicts[test] = train_and_test(train, test)
            report(number * len(folds) + done, len(rounds) * len(folds))
        results.append(judge(labels, scores, verdicts)[:-1])
    mccs = [result[0] for result in results]
    return Scores._make([*np.mean(results, axis=0), (min(mccs), max(mccs))])


def judge(labels: Labels, scores: Floats, verdicts: Labels) -> Scores:
    mcc = metrics.matthews_corrcoef(labels, verdicts)
    return Scores(
        mcc=mcc,
        weighted_f1=metrics.f1_score(labels, verdicts, average="weighted"),
        auc=metrics.roc_auc_score(labels, scores),
        recall=verdicts[labels].mean(),
        precision=metrics.precision_score(labels, verdicts, zero_division=np.nan),
        false_alarms=verdicts[~labels].mean(),
        mcc_range=(mcc, mcc),
    )
