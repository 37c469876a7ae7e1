"""A ready batch for the commonest model: one vector for each latent value, one block of w for each class."""

import functools
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.linalg.products import products
from spl_framework.linalg.rows import Blocks
from spl_framework.tasks.class_batch import ClassBatch, LatentScores

# Zeros are skipped in vectors of at least this length, if at most this share of their values is not zero.
_SHORTEST_SPARSE, _MOST_FILLED = 128, 0.3


class ArrayBatch(ClassBatch):
    """Φ(x, y, h) is the sample's vector number h, placed in class y's block.

    Parameters
    ----------
    vectors
        All samples' vectors, one under another. float32 is about twice as fast as float64.
    counts
        How many vectors each sample has, at least one.
    """

    def __init__(self, vectors: FloatArray, counts: IntArray, labels: IntArray, n_classes: int) -> None:
        super().__init__(labels, n_classes)
        self.vectors: FloatArray = np.ascontiguousarray(
            vectors, np.float32 if vectors.dtype == np.float32 else np.float64
        )
        self.bounds = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])

    def latent_scores(self, w: FloatArray, rows: IntArray) -> LatentScores:
        places, bounds = self._places(rows)
        return LatentScores(products(self.vectors, places, w.reshape(self.n_classes, -1)), bounds)

    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> Blocks:
        return Blocks(self.vectors.take(self.bounds[rows] + latents, axis=0), classes * self.vectors.shape[1])

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        if self._sparse is None:
            return super().features(rows, codes)
        latents, classes = np.divmod(codes, self.n_classes)
        chosen, width = self._sparse[self.bounds[rows] + latents], self.vectors.shape[1]
        chosen.resize(len(rows), self.n_classes * width)
        chosen.indices += np.repeat((classes * width).astype(chosen.indices.dtype), np.diff(chosen.indptr))
        return chosen

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        vectors, _ = self._select(rows)
        return (coefficients.T.astype(vectors.dtype) @ vectors).ravel().astype(np.float64)

    @functools.cached_property
    def _sparse(self) -> Any:
        """The vectors without their zeros, where most are zeros and a subclass has not changed their meaning."""
        some = self.vectors[:: 1 + len(self.vectors) // 64]
        changed = type(self).class_features is not ArrayBatch.class_features
        if changed or some.shape[1] < _SHORTEST_SPARSE or np.count_nonzero(some) > _MOST_FILLED * some.size:
            return None
        from scipy.sparse import csr_array

        filled = self.vectors != 0
        places, bounds = np.flatnonzero(filled), np.append(0, filled.sum(axis=1).cumsum())
        columns = (places % filled.shape[1]).astype(np.int32)
        return csr_array((self.vectors.ravel()[places], columns, bounds.astype(np.int32)), filled.shape)

    def _select(self, rows: IntArray) -> tuple[FloatArray, IntArray]:
        places, bounds = self._places(rows)
        return self.vectors if places is None else self.vectors.take(places, axis=0), bounds

    def _places(self, rows: IntArray) -> tuple[IntArray | None, IntArray]:
        """Which vectors these samples have, or None for all, and each sample's bounds among them."""
        if np.array_equal(rows, np.arange(len(self.labels))):
            return None, self.bounds
        counts = self.bounds[rows + 1] - self.bounds[rows]
        bounds = np.concatenate([[0], np.cumsum(counts)])
        return np.repeat(self.bounds[rows] - bounds[:-1], counts) + np.arange(bounds[-1]), bounds
