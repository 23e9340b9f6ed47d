"""One factor solution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from earnest.analysis.factors.correlations import correlate, varying
from earnest.analysis.factors.items import Codes, Keys, Names, export_study, people_table, read_items
from earnest.analysis.factors.likelihood import at_floor, degrees_of_freedom, rmsea_interval
from earnest.analysis.factors.scoring import means_of
from earnest.analysis.factors.solutions import Batch, Rotation, Scores, solve
from earnest.analysis.parallel import on_one_thread
from earnest.errors import UserError, listed
from earnest.tables.reading import Data

MOST_FACTORS = 30


@dataclass(frozen=True)
class Factors:
    loadings: pd.DataFrame
    weights: pd.DataFrame
    fit: pd.DataFrame
    correlations: pd.DataFrame
    """Between the factors."""
    means: pd.DataFrame
    """Each item's mean, SD and uniqueness."""
    notes: tuple[str, ...]


def fit_factors(
    answers: Data,
    k: int,
    *,
    rotation: Rotation = "oblimin",
    scores: Scores = "regression",
    items: Names = (),
    study: Keys = None,
    missing: Codes = (),
) -> Factors:
    """Fits `k` maximum-likelihood factors to a table with a row for each person.

    `items` are patterns such as `oci_*`. With `study`, a study's folder, the answers are first coded by its keys.
    """
    check_choice(rotation, get_args(Rotation))
    check_choice(scores, get_args(Scores))
    table = people_table(answers, "the answers", missing)
    found = varying(read_items(table, study or export_study(table), items))
    matrix, notes = correlate(found)
    names, people = found.answers.columns, len(found.sample)
    fewest = 2 if rotation == "schmid-leiman" else 1
    most = max(n for n in range(MOST_FACTORS + 1) if degrees_of_freedom(len(names), n) >= 0)
    if not fewest <= k <= most:
        raise UserError(
            f"-k {k} cannot be fitted: {rotation} takes {fewest} or more, and {len(names)} items allow "
            f"at most {most}. Change -k."
        )
    (solution,) = on_one_thread(solve, Batch(matrix, people, [np.arange(len(names))], k, rotation, scores))
    if not solution.converged:
        notes += ("The fit did not converge, so do not rely on it. Try fewer factors.",)
    if solution.on_bound:
        floored = listed(names[at_floor(solution.uniquenesses)]) or "a group factor"
        notes += (f"The uniqueness of {floored} is at its floor (a Heywood case). Try fewer factors.",)

    statistics = solution.statistics
    asked = {"n_people": people, "n_items": len(names), "n_factors": k, "rotation": rotation}
    fit = {
        **asked,
        **statistics,
        **rmsea_interval(statistics["chi_square"], statistics["df"], people),
        **solution.verdict,
    }
    by_item, by_factor = names.rename("item"), pd.Index(solution.names, name="factor")
    return Factors(
        pd.DataFrame(solution.loadings, by_item, solution.names).reset_index(),
        pd.DataFrame(solution.weights, by_item, solution.names).reset_index(),
        pd.DataFrame([fit]),
        pd.DataFrame(solution.correlations, by_factor, solution.names).reset_index(),
        means_of(found.sample).assign(uniqueness=solution.uniquenesses),
        notes,
    )


def check_choice(value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UserError(f"'{value}' is not one of {', '.join(choices)}.")
