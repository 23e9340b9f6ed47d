"""Learning which answers are invalid from a few hundred labelled ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earnest.learning.validation import Labels, Rows
from earnest.measures.arrays import Floats

from . import ridge
from .model import Embeddings, Features, Terms, TextModel, tf_idf

if TYPE_CHECKING:
    from .embeddings import Embedder

NON_ANSWERS = Path(__file__).with_name("non_answers.txt").read_text("utf-8").splitlines()
"""English refusals and filler that answer no prompt. Labelled sets hold few invalid texts, and these add to them."""


class Training:
    def __init__(self, texts: Sequence[str], labels: Labels, embedder: "Embedder | None" = None) -> None:
        self._features = Features.of([*texts, *NON_ANSWERS], embedder)
        self._labels = np.concatenate([labels, np.ones(len(NON_ANSWERS), bool)])
        self._size = len(texts)
        self._embeddings = Embeddings(source=embedder.source, sha256=embedder.sha256) if embedder else None

    def fit(self, rows: Rows | None = None) -> TextModel:
        """The stock non-answers are kept only if they help to predict these rows' own labels."""
        own = np.arange(self._size) if rows is None else rows
        rows = np.concatenate([own, np.arange(self._size, len(self._labels))])
        features, vocabularies, blocks = self._features[rows], [], []
        for counts in features.counts:
            buckets, in_texts = np.unique(counts.indices, return_counts=True)
            vocabularies.append((buckets.tolist(), (1 + np.log((1 + len(rows)) / (1 + in_texts))).tolist()))
            blocks.append(tf_idf(counts, *vocabularies[-1]))
        gram = features.dense @ features.dense.T + sum((block @ block.T).toarray() for block in blocks)
        fit = ridge.fit([gram, gram[: len(own), : len(own)]], self._labels[rows], len(own))
        row_weights = np.pad(fit.row_weights, (0, len(rows) - len(fit.row_weights)))
        return TextModel(
            embeddings=self._embeddings,
            threshold=fit.threshold,
            intercept=fit.intercept,
            dense=(row_weights @ features.dense).tolist(),
            terms=[
                Terms(buckets=buckets, idf=idf, weights=(block.T @ row_weights).tolist())
                for (buckets, idf), block in zip(vocabularies, blocks, strict=True)
            ],
        )

    def train_and_test(self, train: Rows, test: Rows) -> tuple[Floats, Labels]:
        model = self.fit(train)
        p = model.probabilities(self._features[test])
        return p, p >= model.threshold
