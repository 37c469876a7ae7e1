"""A ready batch for the commonest model: one vector for each latent value, one block of w for each class."""

import numpy as np

from spl_framework.core.arrays import FloatArray, IntArray
from spl_framework.linalg.rows import Blocks
from spl_framework.tasks.class_batch import ClassBatch, LatentScores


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
        vectors, bounds = self._select(rows)
        return LatentScores(vectors @ w.reshape(self.n_classes, -1).T.astype(vectors.dtype), bounds)

    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> Blocks:
        return Blocks(self.vectors.take(self.bounds[rows] + latents, axis=0), classes * self.vectors.shape[1])

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        vectors, _ = self._select(rows)
        return (coefficients.T.astype(vectors.dtype) @ vectors).ravel().astype(np.float64)

    def _select(self, rows: IntArray) -> tuple[FloatArray, IntArray]:
        if np.array_equal(rows, np.arange(len(self.labels))):
            return self.vectors, self.bounds
        counts = self.bounds[rows + 1] - self.bounds[rows]
        bounds = np.concatenate([[0], np.cumsum(counts)])
        return self.vectors[np.repeat(self.bounds[rows] - bounds[:-1], counts) + np.arange(bounds[-1])], bounds
