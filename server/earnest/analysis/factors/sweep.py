"""Every solution of the multiverse, fitted to the discovery sample."""

from itertools import combinations
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from earnest.analysis.factors.items import Items
from earnest.analysis.factors.likelihood import degrees_of_freedom
from earnest.analysis.factors.solutions import Batch, Rotation, Scores, Solution, solve
from earnest.analysis.parallel import Progress, spread
from earnest.errors import UserError, listed
from earnest.measures.arrays import Floats

NUMBER, ROTATION, QUESTIONNAIRES, GIVEN = "number", "rotation", "questionnaires", "given"
"""The families of dimensions. Each is ranked by itself."""
USUAL_FACTORS = 3
MOST_QUESTIONNAIRES = 12
_MOST_ON_ALL_ITEMS, _MOST_ON_A_SET = 10, 5
_SETS_IN_A_JOB = 64


class Specification(NamedTuple):
    family: str
    scales: str
    n_factors: int
    rotation: Rotation
    items: NDArray[np.intp]


Sweep = list[tuple[Specification, Solution | None]]
"""There is no solution where the items are too few for the factors."""


def specifications(items: Items) -> list[Specification]:
    names, owners = list(dict.fromkeys(items.questionnaires)), np.array(items.questionnaires)
    if len(names) > MOST_QUESTIONNAIRES:
        raise UserError(
            f"{items.source} has {len(names)} questionnaires ({listed(names)}), which make {2 ** len(names) - 1:,} "
            f"sets. The most is {MOST_QUESTIONNAIRES} questionnaires: choose them with --items."
        )
    sets = [chosen for size in range(1, len(names) + 1) for chosen in combinations(names, size)]
    columns = {"+".join(chosen): np.flatnonzero(np.isin(owners, chosen)) for chosen in sets}
    whole = "+".join(names)
    return [
        *(Specification(NUMBER, whole, k + 1, "oblimin", columns[whole]) for k in range(_MOST_ON_ALL_ITEMS)),
        *(Specification(ROTATION, whole, USUAL_FACTORS, rotation, columns[whole]) for rotation in get_args(Rotation)),
        *(
            Specification(QUESTIONNAIRES, scales, k + 1, "oblimin", chosen)
            for scales, chosen in columns.items()
            for k in range(_MOST_ON_A_SET)
        ),
    ]


def sweep(
    wanted: list[Specification],
    matrix: Floats,
    n_people: int,
    scores: Scores,
    cluster: str | None,
    progress: Progress | None,
) -> Sweep:
    alike: dict[tuple[int, Rotation], list[int]] = {}
    for at, each in enumerate(wanted):
        if degrees_of_freedom(len(each.items), each.n_factors) >= 0:
            alike.setdefault((each.n_factors, each.rotation), []).append(at)
    places, jobs = [], []
    for how, group in sorted(alike.items(), reverse=True):  # Slow jobs go first, so that no core waits at the end.
        n_jobs = -(-len(group) // _SETS_IN_A_JOB)
        for share in (group[start::n_jobs] for start in range(n_jobs)):
            places.append(share)
            jobs.append(Batch(matrix, n_people, [wanted[at].items for at in share], *how, scores))
    done = np.cumsum(list(map(len, places))).tolist()
    report = (lambda jobs_done, _: progress(done[jobs_done - 1], done[-1])) if progress else None
    solved = spread(solve, jobs, cluster=cluster, progress=report)
    found = {at: one for share, some in zip(places, solved, strict=True) for at, one in zip(share, some, strict=True)}
    return [(each, found.get(at)) for at, each in enumerate(wanted)]


def fit_rows(swept: Sweep) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "family": each.family,
            "scales": each.scales,
            "n_items": len(each.items),
            "n_factors": each.n_factors,
            "rotation": each.rotation,
            **({**solution.statistics, **solution.verdict} if solution else {"problem": "too few items"}),
        }
        for each, solution in swept
    ).astype({"converged": "boolean", "on_bound": "boolean"})
