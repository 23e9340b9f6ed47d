"""A task's model with parameters for each person, from its likelihood to its tables."""

from collections.abc import Callable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from earnest.analysis.models import Fit, Request, Sheet
from earnest.columns import Column
from earnest.measures.arrays import Floats, one_thread
from earnest.measures.trials import Trials
from earnest.study.catalogue import PARTICIPANT

from . import tables
from .covariates import FEWEST_PEOPLE, designs
from .population import LEAST_ESS, Data, DataOf, Hierarchy, Likelihood, effective_size


class Parameter(NamedTuple):
    meaning: str
    link: Callable[[Floats], Floats]
    """From the scale on which people are normal to the one that is reported."""
    mean: float
    sd: float
    """With `mean`, where the population starts, on the normal scale."""
    inside: tuple[float, float] = (-np.inf, np.inf)
    """A reported median beyond these is at a bound."""


def fit_people(
    request: Request,
    trials: Trials,
    parameters: Mapping[str, Parameter],
    data_of: DataOf[Data],
    likelihood: Likelihood[Data],
    *,
    needs: str,
    points: int,
) -> Fit:
    """`trials` holds only what is fitted, and `data_of` takes people's numbers in it. `points` is a power of two."""
    n_trials = trials.total(np.ones(len(trials.person)))
    everyone, plan = designs(n_trials > 0, request.covariates, needs, fewest=1)
    fitted = np.flatnonzero(everyone.used)
    hierarchy = Hierarchy(*np.array([(each.mean, each.sd) for each in parameters.values()], float).T)
    draws, population = hierarchy.sample(likelihood, data_of, fitted, points, request)

    with one_thread():
        weights = draws.weights(population, everyone.matrix)
        explained = draws.of(plan.used[fitted])
        group = hierarchy.pool(explained, plan.matrix, population)
        covariance = hierarchy.uncertainty(explained, plan.matrix, group)
    estimates, outside = [], []
    for at, parameter in enumerate(parameters.values()):
        found = np.quantile(draws.values(at), tables.MEDIAN_AND_INTERVAL, 1, weights=weights, method="inverted_cdf")
        median, low, high = parameter.link(found)
        estimates += [median, low, high]
        outside.append((median < parameter.inside[0]) | (median > parameter.inside[1]))

    estimated = tables.with_intervals({name: each.meaning for name, each in parameters.items()})
    ess = np.floor(effective_size(weights))
    people = pd.DataFrame(dict(zip(estimated, estimates, strict=True)), fitted)
    people = people.assign(ess=ess, converged=(ess >= LEAST_ESS) & population.converged, at_bound=np.any(outside, 0))
    people = people.astype(float).assign(bounded=[" ".join(compress(parameters, row)) for row in np.transpose(outside)])
    people = people.reindex(range(len(n_trials))).assign(participant=trials.people, n_trials=n_trials)
    columns = {
        **PARTICIPANT,
        "n_trials": Column("Trials in the fit", "integer"),
        **estimated,
        "ess": Column("Effective sample size behind the estimates", "integer"),
        **tables.STATUS,
        "bounded": Column("The parameters that are at a bound", "text"),
    }
    sheet = Sheet(people[list(columns)], columns)
    if len(fitted) < FEWEST_PEOPLE:
        return Fit(
            sheet, notes=(*plan.notes, f"With under {FEWEST_PEOPLE} people, there are no tables of the population.")
        )
    names = list(parameters)
    status = {"converged": group.converged and bool(np.isfinite(covariance).all()), "at_bound": False}
    results = {
        "effects": tables.effects(names, plan, group.effects.ravel(), covariance, **status),
        "between": tables.between(names, group.between, **status),
    }
    return Fit(sheet, results, plan.notes)


def padded(person: np.ndarray, values: Floats) -> Floats:
    """Rows x columns, with each person's rows together, as people x most rows x columns with NaN to fill up."""
    _, starts, row = np.unique(person, return_index=True, return_inverse=True)
    place = np.arange(len(person)) - starts[row]
    table = np.full((len(starts), place.max() + 1, values.shape[1]), np.nan)
    table[row, place] = values
    return table
