"""Very many vectors times a few. BLAS copies all the vectors first, which takes longer than the products."""

from typing import Any

import numpy as np

from spl_framework.core.arrays import FloatArray, IntArray
from spl_framework.linalg.jit import kernel
from spl_framework.linalg.prefetch import prefetch

# Up to this many multiplications, OpenBLAS on some processors does not copy.
_SMALL_PRODUCT = 10**6
# The loop pays for its compiling and its sums across lanes with this many values, in vectors of this length.
_MANY_VALUES, _LONG, _FEW_WEIGHTS = 2**21, 128, range(4, 21)
_AHEAD = 4


def products(vectors: FloatArray, rows: IntArray | None, weights: FloatArray) -> FloatArray:
    """``vectors[rows] @ weights.T``, in the vectors' precision. None stands for all rows."""
    count, precision = len(vectors if rows is None else rows), vectors.dtype
    if not weights.any():
        return np.zeros((count, len(weights)), precision)
    if vectors.size >= _MANY_VALUES and _LONG <= vectors.shape[1] < len(vectors) and len(weights) in _FEW_WEIGHTS:
        padded = np.pad(weights.astype(precision), ((0, -len(weights) % 5), (0, 0)))
        # One more row completes the last pair, and the others are only fetched.
        rows = np.pad(np.arange(count) if rows is None else rows, (0, _AHEAD + 2)).astype(np.uint64)
        scores = np.empty((count + count % 2, len(padded)), precision)
        _two_by_five(vectors, rows, padded, precision.type(0), scores)
        return np.ascontiguousarray(scores[:count, : len(weights)])
    scores, columns = np.empty((count, len(weights)), precision), np.ascontiguousarray(weights.T, precision)
    for start in range(0, count, step := max(_SMALL_PRODUCT // weights.size, 100)):
        part = slice(start, start + step)
        np.matmul(vectors[part] if rows is None else vectors.take(rows[part], axis=0), columns, out=scores[part])
    return scores


@kernel
def _two_by_five(vectors: FloatArray, rows: IntArray, weights: FloatArray, zero: Any, scores: FloatArray) -> None:
    """Ten sums at a time fill the registers."""
    length = vectors.shape[1]
    for first in range(0, len(scores), 2):
        row, other = rows[first], rows[first + 1]
        for k in range(0, len(weights), 5):
            if k < 10:
                for line in range(0, length, 16):
                    prefetch(vectors, np.int64(rows[first + _AHEAD + k // 5]) * length + line)
            a0 = a1 = a2 = a3 = a4 = b0 = b1 = b2 = b3 = b4 = zero
            for j in range(length):
                x, y, w0, w1 = vectors[row, j], vectors[other, j], weights[k, j], weights[k + 1, j]
                w2, w3, w4 = weights[k + 2, j], weights[k + 3, j], weights[k + 4, j]
                a0, a1, a2, a3, a4 = a0 + x * w0, a1 + x * w1, a2 + x * w2, a3 + x * w3, a4 + x * w4
                b0, b1, b2, b3, b4 = b0 + y * w0, b1 + y * w1, b2 + y * w2, b3 + y * w3, b4 + y * w4
            for place, sums in enumerate(((a0, a1, a2, a3, a4), (b0, b1, b2, b3, b4))):
                for step in range(5):
                    scores[first + place, k + step] = sums[step]
