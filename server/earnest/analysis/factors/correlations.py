"""A correlation matrix that can be factored, or the reason why there is none."""

from dataclasses import replace

import numpy as np

from earnest.analysis.factors.items import Items
from earnest.errors import UserError, listed
from earnest.measures.arrays import Floats

MOST_ITEMS = 1000


def varying(items: Items) -> Items:
    """Without the items that everyone answered alike, which correlate with nothing."""
    sample = items.sample
    varies = sample.max() > sample.min()
    if varies.sum() < 3:
        raise UserError(
            f"{items.source} has too little to analyse (people: {len(sample):,}; items on which they differ: "
            f"{varies.sum()}). It takes at least 3 such items, and more people than items."
        )
    notes = []
    if not varies.all():
        notes.append(f"Left out, since everyone answered alike or not at all: {listed(sample.columns[~varies])}.")
    if items.as_given:
        notes.append(f"{items.source} holds answers as given. To reverse and average them by their keys, add --study.")
    return replace(items.only(list(sample.columns[varies])), notes=(*items.notes, *notes))


def correlate(items: Items) -> tuple[Floats, tuple[str, ...]]:
    """Pearson correlations, each among the people who answered both items, and what to tell the user."""
    sample, notes = items.sample, list(items.notes)
    people, names = len(sample), sample.columns
    if len(names) > MOST_ITEMS:
        raise UserError(
            f"{items.source} has {len(names):,} items, and the most is {MOST_ITEMS:,}. Choose with --items."
        )
    if people <= len(names):
        raise UserError(
            f"{items.source} has {people:,} people for {len(names)} items. Fitting factors takes more people than "
            "items. Choose fewer with --items, or apply published weights with `earnest factors score`."
        )
    if people < 2 * len(names):
        notes.append(f"With {people:,} people for {len(names)} items, the factors may not hold in another sample.")
    if gaps := int(sample.isna().to_numpy().sum()):
        notes.append(f"Answers are missing ({gaps:,}), so each correlation is among the people who answered both.")
    matrix = sample.corr(min_periods=3).to_numpy() if gaps else np.corrcoef(sample.to_numpy(), rowvar=False)
    if not np.isfinite(matrix).all():
        first, second = names[np.argwhere(~np.isfinite(matrix))[0]]
        raise UserError(
            f"{items.source}: {first} and {second} have no correlation, since too few people answered both. "
            "Choose items that were given together with --items."
        )
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < 1e-8:
        share = np.abs(vectors[:, 0])
        involved = listed(names[at] for at in np.argsort(-share) if share[at] > 0.05 * share.max())
        cause = "One of them is a copy or a sum of the others. Leave it out"
        if gaps:
            cause = "Either one is a copy or a sum of others, or too many of their answers are missing. Leave it out"
        raise UserError(f"{items.source}: the correlations are singular because of {involved}. {cause} with --items.")
    return matrix, tuple(notes)
