"""Compiled arithmetic on `Rows`. A store is the tuple (values, bounds, offsets, columns).

Positions are unsigned, because Numba's check for negative indices stops a loop from vectorising.
A store's two layouts get a loop each and no branch.
"""

from typing import Any

import numpy as np

from spl_framework.core.arrays import BoolArray, FloatArray, IntArray
from spl_framework.linalg.jit import inlined, kernel


@inlined
def _extent(store: Any, row: int) -> tuple[Any, Any, Any, Any]:
    """A row's start and offset, and how many of its values lie in a block and are spread. One of those is 0."""
    start, length = np.uint64(store[1][row]), np.uint64(store[1][row + 1] - store[1][row])
    spread = length * np.uint64(len(store[3]) > 0)
    return start, np.uint64(store[2][row]), length - spread, spread


@inlined
def dot(store: Any, row: int, w: FloatArray) -> float:
    """A row's product with w."""
    start, offset, in_block, spread = _extent(store, row)
    total = second = third = fourth = 0.0
    for j in range(in_block):
        total += store[0][start + j] * w[offset + j]
    for j in range(spread):
        # Sums in turn overlap their additions, and keep out vector gathers, which take twice as long.
        term = store[0][start + j] * w[np.uint32(store[3][start + j])]
        total, second, third, fourth = second, third, fourth, total + term
    return total + second + third + fourth


@inlined
def add(store: Any, row: int, factor: float, w: FloatArray) -> None:
    """w += factor × row."""
    start, offset, in_block, spread = _extent(store, row)
    for j in range(in_block):
        w[offset + j] += factor * store[0][start + j]
    for j in range(spread):
        w[np.uint32(store[3][start + j])] += factor * store[0][start + j]


@inlined
def clear(store: Any, row: int, w: FloatArray) -> None:
    """Zero the places of w that a row touches."""
    start, offset, in_block, spread = _extent(store, row)
    for j in range(in_block):
        w[offset + j] = 0.0
    for j in range(spread):
        w[np.uint32(store[3][start + j])] = 0.0


@kernel
def dots(store: Any, rows: IntArray, w: FloatArray, out: FloatArray) -> None:
    for place in range(len(rows)):
        out[place] = dot(store, rows[place], w)


@kernel
def add_many(store: Any, rows: IntArray, factors: FloatArray, w: FloatArray) -> None:
    for place in range(len(rows)):
        if factors[place] != 0.0:
            add(store, rows[place], factors[place], w)


@kernel
def subtract(
    first: Any, second: Any, rows: IntArray, scratch: FloatArray, values: Any, bounds: IntArray, columns: IntArray
) -> None:
    """Both stores have columns. `scratch` is zero before and after."""
    for row in range(len(rows)):
        add(first, row, 1.0, scratch)
        add(second, rows[row], -1.0, scratch)
        count = _collect(first, row, scratch, values, columns, bounds[row])
        bounds[row + 1] = _collect(second, rows[row], scratch, values, columns, count)


@inlined
def _collect(store: Any, row: int, scratch: FloatArray, values: Any, columns: IntArray, count: int) -> int:
    for place in range(np.uint64(store[1][row]), np.uint64(store[1][row + 1])):
        column = np.uint32(store[3][place])
        if scratch[column] != 0:
            values[count], columns[count], scratch[column] = scratch[column], column, 0.0
            count += 1
    return count


@kernel
def copy_rows(source: Any, starts: IntArray, first: int, order: IntArray, target: Any, bounds: IntArray) -> None:
    """Fill each row of the target that `order` takes from this source, whose rows are numbered from `first`."""
    for row in range(len(order)):
        if first <= order[row] < first + len(starts) - 1:
            start, place = np.uint64(starts[order[row] - first]), np.uint64(bounds[row])
            for j in range(np.uint64(bounds[row + 1] - bounds[row])):
                target[place + j] = source[start + j]


@kernel
def mark_filled(values: FloatArray, out: BoolArray) -> None:
    for row in range(len(out)):
        out[row] = False
        for j in range(values.shape[1]):
            if values[row, j] != 0:
                out[row] = True
                break


@kernel
def mark_different(first: Any, second: Any, rows: IntArray, out: BoolArray) -> None:
    values, bounds, offsets, columns = first
    other_values, other_bounds, other_offsets, other_columns = second
    for place in range(len(rows)):
        row = rows[place]
        length = bounds[row + 1] - bounds[row]
        different = length != other_bounds[row + 1] - other_bounds[row] or offsets[row] != other_offsets[row]
        if not different:
            start, other = np.uint64(bounds[row]), np.uint64(other_bounds[row])
            for j in range(np.uint64(length)):
                different |= values[start + j] != other_values[other + j]
            for j in range(np.uint64(length if len(columns) else 0)):
                different |= columns[start + j] != other_columns[other + j]
        out[place] = different
