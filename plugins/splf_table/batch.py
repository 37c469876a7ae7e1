"""Two classes, of which only one has weights."""

import numpy as np

from spl_framework import ArrayBatch, Blocks, FloatArray, IntArray, LatentScores


class OneSidedBatch(ArrayBatch):
    """Class number `positive` scores as its best row. The other has one latent value, and Φ = 0."""

    def __init__(self, vectors: FloatArray, counts: IntArray, labels: IntArray, positive: int) -> None:
        super().__init__(vectors, counts, labels, 2)
        self.positive = positive

    def latent_scores(self, w: FloatArray, rows: IntArray) -> LatentScores:
        vectors, bounds = self._select(rows)
        scores = np.full((len(vectors), 2), -np.inf, vectors.dtype)
        scores[:, self.positive] = vectors @ w.astype(vectors.dtype)
        scores[bounds[:-1], 1 - self.positive] = 0
        return LatentScores(scores, bounds)

    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> Blocks:
        vectors = self.vectors.take(self.bounds[rows] + latents, axis=0)
        vectors[classes != self.positive] = 0
        return Blocks(vectors, np.zeros(len(rows), np.int64))

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        return super().sum_features(rows, bounds, coefficients[:, [self.positive]], length)
