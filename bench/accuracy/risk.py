"""Prints the figures of docs/risk.md: python -m bench.accuracy.risk FOLDER_OF_DATA_SETS"""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from scipy.stats import rankdata

from bench.accuracy import risk_samples as samples
from bench.accuracy.risk_samples import Mask, Sample
from earnest.measures.arrays import Floats, ratio
from earnest.measures.outliers import Mahalanobis
from earnest.measures.risk import Risk
from earnest.measures.risk_answers import Items
from earnest.measures.risk_pace import Pace

RESAMPLES = 2000
Figure = Callable[[Floats, Mask, Floats], float]


def risk(sample: Sample) -> Floats:
    fitted = Risk.fit(sample.positions, sample.items, sample.times)
    assert fitted
    return fitted.score(sample.positions, sample.times).risk


def auc(scores: Floats, careless: Mask, symptoms: Floats) -> float:
    """Within fifths of the symptoms, weighted by pairs. With constant symptoms it is the plain AUC."""
    fifth = np.searchsorted(np.quantile(symptoms, [0.2, 0.4, 0.6, 0.8]), symptoms)
    wins = pairs = 0
    for own in np.unique(fifth)[:, None] == fifth:
        count = careless[own].sum()
        wins += rankdata(scores[own])[careless[own]].sum() - count * (count + 1) / 2
        pairs += count * (own.sum() - count)
    return float(ratio(wins, pairs))


def flagged(scores: Floats, careless: Mask, symptoms: Floats) -> tuple[float, float]:
    """The shares of careful people who are in everyone's top 15%: of their most symptomatic quarter, and the rest."""
    top = (scores > np.quantile(scores, 0.85))[~careless]
    ill = symptoms[~careless] >= np.quantile(symptoms[~careless], 0.75)
    return top[ill].mean(), top[~ill].mean()


def unfairness(scores: Floats, careless: Mask, symptoms: Floats) -> float:
    return float(ratio(*flagged(scores, careless, symptoms)))


def _pace_alone(sample: Sample) -> Floats:
    assert sample.times is not None
    pace = Pace.fit(sample.times)
    assert pace
    return pace.evidence(pace.slowness(sample.times))


def _without_allowance(sample: Sample) -> Floats:
    with patch("earnest.measures.risk.SYMPTOM_MEAN", 0):
        return risk(sample)


def _mahalanobis(sample: Sample) -> Floats:
    fitted = Mahalanobis.fit(sample.positions)
    assert fitted
    return fitted.distance(sample.positions)


METHODS: dict[str, Callable[[Sample], Floats]] = {
    "risk": risk,
    "no times": lambda sample: risk(replace(sample, times=None)),
    "pace alone": _pace_alone,
    "no allowance for symptoms": _without_allowance,
    "no times, no allowance": lambda sample: _without_allowance(replace(sample, times=None)),
    "no key": lambda sample: risk(samples.without_key(sample)),
    "no key, no times": lambda sample: risk(samples.without_key(replace(sample, times=None))),
    "Mahalanobis": _mahalanobis,
}


def _with_interval(figure: Figure, scores: Floats, sample: Sample) -> str:
    draws = np.random.default_rng(0).integers(len(scores), size=(RESAMPLES, len(scores)))
    again = [figure(scores[rows], sample.careless[rows], sample.symptoms[rows]) for rows in draws]
    low, high = np.nanquantile(again, [0.025, 0.975])
    return f"{figure(scores, sample.careless, sample.symptoms):.3f} ({low:.2f} to {high:.2f})"


def _shares(scores: Floats, sample: Sample) -> str:
    return "flagged {:.1%}, {:.1%}".format(*flagged(scores, sample.careless, sample.symptoms))


def _speed(people: int = 100_000, items: int = 200) -> str:
    rng, scale = np.random.default_rng(0), np.arange(items) // 20
    positions = np.clip(np.round(rng.normal(1.5, size=(people, 10))[:, scale] + rng.normal(size=(people, items))), 0, 4)
    times, key = rng.lognormal(size=positions.shape), Items(np.full(items, 5), np.zeros(items, bool), scale)
    sample = Sample(key, positions, times, np.zeros(people, bool), np.zeros(people))
    start = time.process_time()
    risk(sample)
    seconds = time.process_time() - start
    tracemalloc.start()
    risk(sample)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    return f"{people:,} people x {items} timed items: {seconds:.1f} s of CPU, {megabytes:.0f} MB beyond the inputs"


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    real = samples.zorowitz(folder / "zorowitz-2023"), samples.schroeders(folder / "schroeders-2022")
    for part, (clinical, instructed) in {"Held-out half": [s.held_out() for s in real], "Everyone": real}.items():
        print(f"{part}: Zorowitz AUC within fifths | symptomatic and other passers | Schroeders AUC")
        for name, method in METHODS.items():
            scores = method(clinical)
            cells = [_with_interval(auc, scores, clinical), _shares(scores, clinical)]
            print(f"  {name:26}", *cells, _with_interval(auc, method(instructed), instructed), sep=" | ")
        print("  risk, ratio of the two shares:", _with_interval(unfairness, risk(clinical), clinical))

    print("Plain AUC with 10% careless | symptomatic and other people when none is put in")
    made = {"simulated": [samples.simulated(1000, share) for share in (0.1, 0)]}
    made |= {
        name: [samples.battery(folder / name, share) for share in (0.1, 0)]
        for name in ("gillan-2016-items", "rouault-2018")
    }
    for name, (mixed, clean) in made.items():
        for label in ("risk", *(["no times"] if mixed.times is not None else []), "Mahalanobis"):
            area = auc(METHODS[label](mixed), mixed.careless, np.zeros(len(mixed.careless)))
            print(f"  {name:18} {label:12} {area:.3f} | {_shares(METHODS[label](clean), clean)}")
    print(_speed())


if __name__ == "__main__":
    main()
