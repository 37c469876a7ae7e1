"""A store of rows that grows and shrinks in place."""

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.linalg import row_kernels
from spl_framework.linalg.rows import Rows, alike


class Pool:
    """Rows that stay where they are as others join them. A row's number in `rows` is its slot. Slot 0 is all zeros."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._values, self._columns = rows.values, rows.columns
        self._scored: tuple[FloatArray | None, FloatArray] = None, np.empty(0)

    @staticmethod
    def empty(length: int) -> "Pool":
        zeros = np.zeros(2, np.int64)
        return Pool(Rows(np.empty(0, np.float32), zeros, zeros[:1], np.empty(0, np.int32), length))

    def append(self, new: Rows, order: IntArray | None = None) -> IntArray:
        """Add the rows, or those in `order`, and give their slots."""
        held, new = alike([self.rows, new])
        if held.values is not self.rows.values or held.columns is not self.rows.columns:
            self._values, self._columns = held.values, held.columns
        order = np.arange(len(new)) if order is None else order
        ends = held.bounds[-1] + np.cumsum(new.lengths[order])
        bounds, first = np.concatenate([held.bounds, ends]), len(held)
        self._values = _with_room(self._values, len(held.values), bounds[-1])
        row_kernels.copy_rows(new.values, new.bounds, 0, order, self._values, bounds[first:])
        if len(new.columns):
            self._columns = _with_room(self._columns, len(held.columns), bounds[-1])
            row_kernels.copy_rows(new.columns, new.bounds, 0, order, self._columns, bounds[first:])
        self._view(bounds, np.concatenate([held.offsets, new.offsets[order]]))
        return np.arange(first, len(self.rows))

    def retain(self, slots: IntArray) -> None:
        """Keep these slots alone, and number them anew. They rise from 0."""
        old, bounds = self.rows, np.concatenate([[0], np.cumsum(self.rows.lengths[slots])])
        for array in (self._values, self._columns)[: 1 + bool(len(old.columns))]:
            row_kernels.copy_rows(array, old.bounds, 0, slots, array, bounds)
        if not bounds[-1]:  # The next rows may have no columns, and must not find these.
            self._columns = self._columns[:0]
        self._view(bounds, old.offsets[slots])
        w, scores = self._scored
        self._scored = w, scores[slots[slots < len(scores)]]

    def scores(self, w: FloatArray) -> FloatArray:
        """Each row's product with w, which may be short where no row reaches. The last w's are not computed again."""
        last, known = self._scored
        if last is None or not np.array_equal(last, w):
            last, known = w.copy(), known[:0]
        scores = np.concatenate([known, np.empty(len(self.rows) - len(known))])
        row_kernels.dots(self.rows.store, np.arange(len(known), len(scores)), last, scores[len(known) :])
        self._scored = last, scores
        return scores

    def _view(self, bounds: IntArray, offsets: IntArray) -> None:
        self.rows = Rows(self._values[: bounds[-1]], bounds, offsets, self._columns[: bounds[-1]], self.rows.length)


def _with_room(array: AnyArray, used: int, needed: int) -> AnyArray:
    if needed <= len(array):
        return array
    # Pages that are never touched cost nothing.
    larger = np.empty(max(2 * needed, min(128 * needed, 2**25)), array.dtype)
    larger[:used] = array[:used]
    return larger
