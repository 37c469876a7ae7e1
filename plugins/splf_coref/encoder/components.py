"""An encoder's vectors as their whitened principal components, which are few and suit a linear model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import AnyArray, InputError, IntArray
from spl_framework.pretrained import Pretrained
from splf_coref.documents import Document
from splf_coref.encoder.vectors import PASSAGE, WordVectors
from splf_coref.features.attributes import attributes

OF_WORDS, OF_HEADS = 384, 256
_SAMPLE = 16_000


@dataclass(frozen=True)
class Encoder:
    """``words`` is fitted to all words, and ``heads`` to the heads of mentions. The last row of each is a shift."""

    model: Pretrained
    words: AnyArray
    heads: AnyArray

    @classmethod
    def fit(cls, model: Pretrained, documents: Sequence[Document]) -> "Encoder":
        def projection(tokens: list[IntArray], count: int) -> AnyArray:
            step = 1 + sum(map(len, tokens)) // _SAMPLE
            rows = [WordVectors(model, each)[own[::step]] for each, own in zip(documents, tokens, strict=True)]
            return _whitening(np.concatenate([own["vectors"].reshape(len(own), -1) for own in rows]), count)

        words = projection([np.arange(len(each.tokens)) for each in documents], OF_WORDS)
        return cls(model, words, projection([attributes(each).numbers["head"] for each in documents], OF_HEADS))

    def in_slots(self, documents: Sequence[Document], slots: Sequence[IntArray], count: int) -> AnyArray:
        """A table with each document's words in these rows, and zeros in the others."""
        table = np.zeros((count, OF_WORDS), np.float32)
        for document, own in zip(documents, slots, strict=True):
            words = WordVectors(self.model, document)
            for tokens in np.split(np.arange(len(own)), range(PASSAGE, len(own), PASSAGE)):
                table[own[tokens]] = projected(words[tokens], self.words)
        return table

    def state(self) -> dict[str, Any]:
        return {"words": self.words, "heads": self.heads}

    @classmethod
    def restore(cls, model: Pretrained, state: Mapping[str, Any]) -> "Encoder":
        words, heads = (np.asarray(state[name], np.float32) for name in ("words", "heads"))
        if (words.shape[1:], heads.shape[1:]) != ((OF_WORDS,), (OF_HEADS,)) or not np.isfinite(
            words.sum() + heads.sum()
        ):
            raise _damaged()
        return cls(model, words, heads)


def projected(rows: AnyArray, projection: AnyArray) -> AnyArray:
    vectors = rows["vectors"].reshape(len(rows), -1).astype(np.float32)
    if vectors.shape[1] + 1 != len(projection):
        raise _damaged()
    return vectors @ projection[:-1] + projection[-1]


def _whitening(vectors: AnyArray, count: int) -> AnyArray:
    # A few of an encoder's dimensions are far larger than the rest, so each is standardised first.
    vectors = vectors.astype(np.float32)
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0) + 1e-3
    vectors = (vectors - mean) / spread
    variances, axes = (each[..., ::-1][..., :count] for each in np.linalg.eigh(vectors.T @ vectors / len(vectors)))
    # The floor keeps the axes along which a small corpus hardly varies from being blown up.
    axes = axes / np.sqrt(np.abs(variances) + 0.1) / spread[:, None]
    return np.pad(np.vstack([axes, -mean @ axes]), ((0, 0), (0, count - len(variances)))).astype(np.float32)


def _damaged() -> InputError:
    return InputError("the model's projections of its encoder's vectors are damaged; train it again")
