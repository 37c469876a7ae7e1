"""Inference for many photos: every window scored against every class, straight from the cell maps."""

from collections.abc import Sequence

import numpy as np

from spl_framework import AnyArray, Blocks, ClassBatch, FloatArray, IntArray, LatentScores, compiled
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
        scores = _scores(self._maps, self._shape, windows, filters, len(self._orders) * self.n_classes)
        return LatentScores(scores.reshape(-1, self.n_classes), bounds * len(self._orders))

    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> Blocks:
        windows, flipped = np.divmod(latents, len(self._orders))
        values = np.empty((len(rows), self._orders.shape[1]), np.float32)
        _gather(self._maps, self._shape, self._firsts[rows] + windows, values)
        if flipped.any():
            values[flipped > 0] = values[flipped > 0].take(self._orders[1], axis=1)
        return Blocks(values, classes * values.shape[1])

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        windows, _ = _windows_of_rows(self._firsts[rows], self._counts[rows])
        totals = np.zeros((len(self._orders) * self.n_classes, self._orders.shape[1]))
        _add_windows(self._maps, self._shape, windows, coefficients.reshape(len(windows), len(totals)), totals)
        by_flip = totals.reshape(len(self._orders), self.n_classes, -1)
        return np.sum([total[:, order] for total, order in zip(by_flip, self._orders, strict=True)], axis=0).ravel()


@compiled
def _windows_of_rows(firsts: IntArray, counts: IntArray) -> tuple[IntArray, IntArray]:
    bounds = np.zeros(len(counts) + 1, np.int64)
    for row in range(len(counts)):
        bounds[row + 1] = bounds[row] + counts[row]
    windows = np.empty(bounds[-1], np.int64)
    for row in range(len(counts)):
        for number in range(counts[row]):
            windows[bounds[row] + number] = firsts[row] + number
    return windows, bounds


@compiled
def _filters(weights: FloatArray, orders: IntArray) -> AnyArray:
    """The templates in float32, then their mirror images, then zeros up to a multiple of three.

    Mirroring a template scores the mirrored window, so no mirrored map is stored.
    """
    n_classes, length = weights.shape
    filters = np.zeros(((len(orders) * n_classes + 2) // 3 * 3, length), np.float32)
    for k in range(n_classes):
        for j in range(length):
            filters[k, j] = weights[k, j]
        for flip in range(1, len(orders)):
            for j in range(length):
                filters[flip * n_classes + k, j] = filters[k, orders[flip, j]]
    return filters


@compiled
def _gather(maps: Maps, shape: Shape, windows: IntArray, vectors: AnyArray) -> None:
    """Copy some windows' feature vectors into the first rows of `vectors`."""
    cells, starts, strides, box_features, gains = maps
    height, width = shape
    for i in range(len(windows)):
        window = windows[i]
        gain = gains[window]
        for row in range(height):
            source, target = cells[starts[window] + row * strides[window] :], vectors[i, row * width :]
            for j in range(width):
                target[j] = gain * source[j]
        for j in range(box_features.shape[1]):
            vectors[i, height * width + j] = gain * box_features[window, j]


@compiled
def _scores(maps: Maps, shape: Shape, windows: IntArray, filters: AnyArray, n_filters: int) -> FloatArray:
    """Windows × filters. Four windows meet three filters at a time, so that twelve sums stay in registers."""
    scores = np.empty((len(windows), n_filters))
    four = np.zeros((4, filters.shape[1]), np.float32)
    block = np.empty((4, len(filters)))
    for first in range(0, len(windows), 4):
        _gather(maps, shape, windows[first : first + 4], four)
        for k in range(0, len(filters), 3):
            ap = aq = ar = bp = bq = br = cp = cq = cr = dp = dq = dr = np.float32(0)
            for j in range(filters.shape[1]):
                a, b, c, d = four[0, j], four[1, j], four[2, j], four[3, j]
                p, q, r = filters[k, j], filters[k + 1, j], filters[k + 2, j]
                ap, aq, ar = ap + a * p, aq + a * q, ar + a * r
                bp, bq, br = bp + b * p, bq + b * q, br + b * r
                cp, cq, cr = cp + c * p, cq + c * q, cr + c * r
                dp, dq, dr = dp + d * p, dq + d * q, dr + d * r
            block[0, k], block[0, k + 1], block[0, k + 2] = ap, aq, ar
            block[1, k], block[1, k + 1], block[1, k + 2] = bp, bq, br
            block[2, k], block[2, k + 1], block[2, k + 2] = cp, cq, cr
            block[3, k], block[3, k + 1], block[3, k + 2] = dp, dq, dr
        for i in range(min(4, len(windows) - first)):
            for k in range(n_filters):
                scores[first + i, k] = block[i, k]
    return scores


@compiled
def _add_windows(maps: Maps, shape: Shape, windows: IntArray, coefficients: FloatArray, totals: FloatArray) -> None:
    """totals[k] += Σ coefficients[i, k] × window i's vector, four windows at a time."""
    four = np.zeros((4, totals.shape[1]), np.float32)
    for first in range(0, len(windows), 4):
        _gather(maps, shape, windows[first : first + 4], four)
        left = len(windows) - first
        for k in range(len(totals)):
            a = coefficients[first, k]
            b = coefficients[first + 1, k] if left > 1 else 0.0
            c = coefficients[first + 2, k] if left > 2 else 0.0
            d = coefficients[first + 3, k] if left > 3 else 0.0
            if a or b or c or d:
                for j in range(totals.shape[1]):
                    totals[k, j] += a * four[0, j] + b * four[1, j] + c * four[2, j] + d * four[3, j]
