"""Inference for many photos: every window scored against every class, straight from the cell maps."""

from collections.abc import Sequence

import numpy as np

from spl_framework import AnyArray, Blocks, ClassBatch, FloatArray, IntArray, LatentScores, compiled
from spl_framework.linalg import kernel
from splf_objects.features import CellMaps, Template

# A template's rows, and the numbers in each of them.
Shape = tuple[int, int]
# The fields of `CellMaps`, as compiled code can take them.
Maps = tuple[AnyArray, IntArray, IntArray, AnyArray, AnyArray]


class WindowBatch(ClassBatch):
    """h is a window's number or, if the template flips, twice that number plus 1 for the mirrored window."""

    def __init__(self, labels: IntArray, n_classes: int, template: Template, photos: Sequence[CellMaps]) -> None:
        super().__init__(labels, n_classes)
        maps = CellMaps.joined(photos)
        self._maps = maps.cells, maps.starts, maps.strides, maps.box_features, maps.gains
        self._counts = np.array([len(photo.starts) for photo in photos])
        self._firsts = self._counts.cumsum() - self._counts
        self._shape = template.rows, template.columns * template.channels
        self._orders = template.orders()

    def latent_scores(self, w: FloatArray, rows: IntArray) -> LatentScores:
        windows, bounds = _windows_of_rows(self._firsts[rows], self._counts[rows])
        filters = _filters(w.reshape(self.n_classes, -1), self._orders)
        padded = np.empty((len(windows) + 3, len(filters)), np.float32)
        _score(self._maps, self._shape, windows, filters, np.empty((4, filters.shape[1]), np.float32), padded)
        scores = padded[: len(windows), : len(self._orders) * self.n_classes].astype(np.float64)
        return LatentScores(scores.reshape(-1, self.n_classes), bounds * len(self._orders))

    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> Blocks:
        windows, flipped = np.divmod(latents, len(self._orders))
        values = np.empty((len(rows), self._orders.shape[1]), np.float32)
        _gather(self._maps, self._shape, self._firsts[rows] + windows, 0, values)
        if flipped.any():
            values[flipped > 0] = values[flipped > 0].take(self._orders[1], axis=1)
        return Blocks(values, classes * values.shape[1])

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        windows, _ = _windows_of_rows(self._firsts[rows], self._counts[rows])
        totals = np.zeros((len(self._orders) * self.n_classes, self._orders.shape[1]))
        _add_windows(self._maps, self._shape, windows, coefficients.reshape(len(windows), len(totals)), totals)
        by_flip = totals.reshape(len(self._orders), self.n_classes, -1)
        return np.sum([total[:, order] for total, order in zip(by_flip, self._orders, strict=True)], axis=0).ravel()


def _windows_of_rows(firsts: IntArray, counts: IntArray) -> tuple[IntArray, IntArray]:
    bounds = np.concatenate([[0], counts.cumsum()])
    return np.repeat(firsts - bounds[:-1], counts) + np.arange(bounds[-1]), bounds


def _filters(weights: FloatArray, orders: IntArray) -> AnyArray:
    """The templates in float32, then their mirror images, then zeros up to a multiple of three.

    Mirroring a template scores the mirrored window, so no mirrored map is stored.
    """
    mirrored = [weights.take(order, axis=1) for order in orders[1:]]
    zeros = np.zeros((-len(orders) * len(weights) % 3, weights.shape[1]))
    return np.concatenate([weights, *mirrored, zeros], dtype=np.float32)


@kernel
def _gather(maps: Maps, shape: Shape, windows: IntArray, first: int, vectors: AnyArray) -> None:
    """Fill `vectors` with the features of the windows from number `first` on. Past the end, the last is repeated."""
    cells, starts, strides, box_features, gains = maps
    height, width = shape
    for i in range(len(vectors)):
        window = windows[first + i if first + i < len(windows) else -1]
        gain = gains[window]
        for row in range(height):
            source, target = np.uint64(starts[window] + row * strides[window]), np.uint64(row * width)
            for j in range(np.uint64(width)):
                vectors[i, target + j] = gain * cells[source + j]
        for j in range(box_features.shape[1]):
            vectors[i, height * width + j] = gain * box_features[window, j]


@kernel
def _score(maps: Maps, shape: Shape, windows: IntArray, filters: AnyArray, four: AnyArray, scores: AnyArray) -> None:
    """Windows × filters. Four windows meet three filters at a time, so that twelve sums stay in registers."""
    for first in range(0, len(windows), 4):
        _gather(maps, shape, windows, first, four)
        for k in range(0, len(filters), 3):
            ap = aq = ar = bp = bq = br = cp = cq = cr = dp = dq = dr = np.float32(0)
            for j in range(filters.shape[1]):
                a, b, c, d = four[0, j], four[1, j], four[2, j], four[3, j]
                p, q, r = filters[k, j], filters[k + 1, j], filters[k + 2, j]
                ap, aq, ar = ap + a * p, aq + a * q, ar + a * r
                bp, bq, br = bp + b * p, bq + b * q, br + b * r
                cp, cq, cr = cp + c * p, cq + c * q, cr + c * r
                dp, dq, dr = dp + d * p, dq + d * q, dr + d * r
            for place, total in enumerate((ap, aq, ar, bp, bq, br, cp, cq, cr, dp, dq, dr)):
                scores[first + place // 3, k + place % 3] = total


@compiled
def _add_windows(maps: Maps, shape: Shape, windows: IntArray, coefficients: FloatArray, totals: FloatArray) -> None:
    """totals[k] += Σ coefficients[i, k] × window i's vector, four windows at a time."""
    four = np.zeros((4, totals.shape[1]), np.float32)
    for first in range(0, len(windows), 4):
        _gather(maps, shape, windows, first, four)
        left = len(windows) - first
        for k in range(len(totals)):
            a = coefficients[first, k]
            b = coefficients[first + 1, k] if left > 1 else 0.0
            c = coefficients[first + 2, k] if left > 2 else 0.0
            d = coefficients[first + 3, k] if left > 3 else 0.0
            if a or b or c or d:
                for j in range(totals.shape[1]):
                    totals[k, j] += a * four[0, j] + b * four[1, j] + c * four[2, j] + d * four[3, j]
