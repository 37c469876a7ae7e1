"""Many feature vectors in one flat store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework.core.arrays import BoolArray, FloatArray, IntArray
from spl_framework.linalg import row_kernels

_NO_COLUMNS = np.empty(0, np.int32)


@dataclass(frozen=True)
class Blocks:
    """Feature vectors that are zero but for one stretch: row r holds ``values[r]`` from ``offsets[r]`` on."""

    values: FloatArray
    offsets: IntArray


@dataclass(frozen=True, eq=False)
class Rows:
    """Feature vectors of one length. Use them through `dot`, `weighted_sum`, `take` and `to_sparse`.

    Row r's non-zero part is ``values[bounds[r]:bounds[r + 1]]``. It starts at ``offsets[r]`` of the vector or,
    if there are ``columns``, is spread over those. `store` holds those four arrays, for `spl_framework.linalg`.
    """

    values: FloatArray
    bounds: IntArray
    offsets: IntArray
    columns: IntArray
    length: int

    def __len__(self) -> int:
        return len(self.offsets)

    def dot(self, w: FloatArray, rows: IntArray | None = None) -> FloatArray:
        """Each row's product with w."""
        if np.shape(w) != (self.length,):
            raise ValueError(f"w has shape {np.shape(w)}, but there are {self.length} features")
        chosen = self._chosen(rows)
        out = np.empty(len(chosen))
        row_kernels.dots(self.store, chosen, np.require(w, np.float64, ("C", "W")), out)
        return out

    def weighted_sum(self, weights: FloatArray, rows: IntArray | None = None) -> FloatArray:
        """Σ weight × row, as a dense vector."""
        chosen = self._chosen(rows)
        if np.shape(weights) != chosen.shape:
            raise ValueError(f"there are {len(chosen)} rows, but the weights have shape {np.shape(weights)}")
        total = np.zeros(self.length)
        row_kernels.add_many(self.store, chosen, np.require(weights, np.float64, ("C", "W")), total)
        return total

    def take(self, rows: IntArray) -> "Rows":
        """The given rows, in that order."""
        return join([self], self._chosen(rows))

    def to_sparse(self) -> Any:
        """A SciPy CSR array of float64."""
        from scipy.sparse import csr_array

        rows = spread(self)
        return csr_array((rows.values.astype(np.float64), rows.columns, self.bounds), (len(self), self.length))

    @property
    def store(self) -> tuple[FloatArray, IntArray, IntArray, IntArray]:
        return self.values, self.bounds, self.offsets, self.columns

    @property
    def lengths(self) -> IntArray:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.store)

    @staticmethod
    def of(matrix: Any, length: int) -> "Rows":
        """Convert `Blocks`, a 2-D array or a sparse matrix. Compiled code trusts what this lets through."""
        if hasattr(matrix, "tocsr"):
            sparse = matrix.tocsr()
            _check_length(sparse.shape[1:], length)
            sparse.check_format(full_check=True)
            zeros = np.zeros(sparse.shape[0], np.int64)
            columns = np.require(sparse.indices, np.int32, ("C", "W"))
            return Rows(_floats(sparse.data), sparse.indptr.astype(np.int64), zeros, columns, length)
        if not isinstance(matrix, Blocks):
            _check_length(np.shape(matrix)[1:], length)
            matrix = Blocks(np.asarray(matrix), np.zeros(len(matrix), np.int64))
        count, width = matrix.values.shape
        offsets = np.require(matrix.offsets, np.int64, ("C", "W"))
        if offsets.shape != (count,) or (count and (offsets.min() < 0 or offsets.max() + width > length)):
            raise ValueError(f"the blocks of {width} values do not lie within the {length} features")
        values, filled = _floats(matrix.values), np.empty(count, np.bool_)
        row_kernels.mark_filled(values, filled)
        # Where one class has no features, as in a two-class task, half of all rows are zeros.
        values = values if filled.all() else values.compress(filled, axis=0)
        return Rows(values.ravel(), _bounds(filled * width), offsets, _NO_COLUMNS, length)

    def _chosen(self, rows: IntArray | None) -> IntArray:
        if rows is None:
            return np.arange(len(self))
        chosen = np.require(rows, np.int64, ("C", "W"))
        if len(chosen) and not 0 <= chosen.min() <= chosen.max() < len(self):
            raise IndexError(f"rows must be from 0 to {len(self) - 1}")
        return chosen


def no_rows(length: int) -> Rows:
    """An empty store of vectors of this length."""
    return Rows(np.empty(0, np.float32), np.zeros(1, np.int64), np.empty(0, np.int64), _NO_COLUMNS, length)


def stack_vectors(vectors: Sequence[Any], length: int) -> Rows:
    """Rows from single dense or sparse vectors. A dense one loses the zeros at its ends."""
    if not vectors:
        return no_rows(length)
    if any(hasattr(vector, "tocsr") for vector in vectors):
        columns, parts = zip(*(_non_zeros(vector, length) for vector in vectors), strict=True)
        bounds = _bounds(np.array([len(part) for part in parts]))
        zeros = np.zeros(len(vectors), np.int64)
        return Rows(_floats(np.concatenate(parts)), bounds, zeros, np.concatenate(columns).astype(np.int32), length)
    for vector in vectors:
        _check_length(np.shape(vector), length)
    dense = _floats(np.array(vectors))
    present = dense != 0
    starts = present.argmax(axis=1)
    lengths = np.where(present.any(axis=1), length - present[:, ::-1].argmax(axis=1) - starts, 0)
    bounds = _bounds(lengths)
    values = np.empty(bounds[-1], dense.dtype)
    firsts, rows = np.arange(len(dense) + 1) * length + np.append(starts, 0), np.arange(len(dense))
    row_kernels.copy_rows(dense.ravel(), firsts, 0, rows, values, bounds)
    return Rows(values, bounds, starts, _NO_COLUMNS, length)


def join(parts: Sequence[Rows], order: IntArray | None = None) -> Rows:
    """Concatenate, and pick the rows in `order` from the result, with one copy."""
    if len(parts) == 1 and order is None:
        return parts[0]
    parts = alike(parts)
    lengths = np.concatenate([part.lengths for part in parts])
    offsets = np.concatenate([part.offsets for part in parts])
    if order is None:
        values, columns = np.concatenate([p.values for p in parts]), np.concatenate([p.columns for p in parts])
        return Rows(values, _bounds(lengths), offsets, columns, parts[0].length)
    lengths = lengths[order]
    bounds = _bounds(lengths)
    values = np.empty(bounds[-1], parts[0].values.dtype)
    columns = np.empty(bounds[-1] if any(len(part.columns) for part in parts) else 0, np.int32)
    first = 0
    for part in parts:
        row_kernels.copy_rows(part.values, part.bounds, first, order, values, bounds)
        if len(columns):
            row_kernels.copy_rows(part.columns, part.bounds, first, order, columns, bounds)
        first += len(part)
    return Rows(values, bounds, offsets[order], columns, parts[0].length)


def alike(parts: Sequence[Rows]) -> list[Rows]:
    """The same rows in one layout and one precision."""
    if any(len(part.columns) for part in parts):
        parts = [spread(part) for part in parts]
    precision = np.result_type(np.float32, *(part.values for part in parts if len(part.values)))
    return [Rows(p.values.astype(precision, copy=False), p.bounds, p.offsets, p.columns, p.length) for p in parts]


def differences(first: Rows, second: Rows, rows: IntArray) -> BoolArray:
    """Which of the rows are not the same in both."""
    different = np.zeros(len(rows), np.bool_)
    if first is not second:
        first, second = alike([first, second])
        row_kernels.mark_different(first.store, second.store, rows, different)
    return different


def subtract(first: Rows, second: Rows, rows: IntArray) -> Rows:
    """Row r of the first less row ``rows[r]`` of the second, with each column once and no zeros."""
    first, second = alike([spread(first), spread(second)])
    room = len(first.values) + int(second.lengths[rows].sum())
    values, columns, bounds = np.empty(room, first.values.dtype), np.empty(room, np.int32), _bounds(first.offsets * 0)
    # Pages that are never touched cost nothing, so this follows the non-zeros too.
    scratch = np.zeros(first.length)
    row_kernels.subtract(first.store, second.store, rows, scratch, values, bounds, columns)
    return Rows(values[: bounds[-1]].copy(), bounds, first.offsets * 0, columns[: bounds[-1]].copy(), first.length)


def mix(source: Rows, rows: IntArray, groups: IntArray, shares: FloatArray) -> Rows:
    """For each group, Σ share × row. The rows of a group must have one offset."""
    count = groups.max(initial=-1) + 1
    if len(source.columns):
        from scipy.sparse import csr_array

        sparse = csr_array((source.values, source.columns, source.bounds), (len(source), source.length))
        mixture = csr_array((shares.astype(source.values.dtype), (groups, rows)), (count, len(source)))
        return Rows.of(mixture @ sparse, source.length)
    lengths, offsets, places = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(len(source), np.int64)
    np.maximum.at(lengths, groups, source.lengths[rows])
    bounds = _bounds(lengths)
    offsets[groups], places[rows] = source.offsets[rows], bounds[groups]
    # Seen with each row at its group's place in the new store, the mixture is one weighted sum.
    values = Rows(source.values, source.bounds, places, _NO_COLUMNS, bounds[-1]).weighted_sum(shares, rows)
    return Rows(values.astype(source.values.dtype), bounds, offsets, _NO_COLUMNS, source.length)


def spread(rows: Rows) -> Rows:
    """The same rows with a column for each value."""
    if len(rows.columns) or not len(rows.values):
        return rows
    columns = np.arange(len(rows.values)) + np.repeat(rows.offsets - rows.bounds[:-1], rows.lengths)
    return Rows(rows.values, rows.bounds, np.zeros_like(rows.offsets), columns.astype(np.int32), rows.length)


def _non_zeros(vector: Any, length: int) -> tuple[IntArray, FloatArray]:
    if not hasattr(vector, "tocsr"):
        _check_length(np.shape(vector), length)
        return np.flatnonzero(vector), np.asarray(vector)[np.flatnonzero(vector)]
    _check_length(vector.shape[1:] if len(vector.shape) == 2 and vector.shape[0] == 1 else vector.shape, length)
    columns = vector.indices if vector.format == "csr" else (vector := vector.tocoo()).coords[-1]
    if len(columns) and not 0 <= columns.min() <= columns.max() < length:
        raise ValueError(f"Φ has an index outside 0 to {length - 1}")
    return columns, vector.data


def _check_length(shape: tuple[int, ...], length: int) -> None:
    if shape != (length,):
        raise ValueError(f"Φ has shape {shape}, but n_features is {length}")


def _floats(values: Any) -> FloatArray:
    return np.require(values, np.float32 if values.dtype == np.float32 else np.float64, ("C", "W"))


def _bounds(lengths: IntArray) -> IntArray:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds
