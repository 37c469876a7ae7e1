"""Sweeps of the cached problem, with momentum and shrinking."""

from collections.abc import Callable
from typing import Any

import numpy as np

from spl_framework import FloatArray, IntArray
from spl_framework.qp import dual_kernels
from spl_framework.qp.working_sets import WorkingSets

# A narrow sweep visits the samples that are still moving. After this many, a wide one adds those near the margin:
# within this share of the largest violation at the start. The next pass of the oracle checks the rest.
_NARROW_SWEEPS, _REACH = 6, 0.3
_TIED = 1e-9
_MOST_MOMENTUM = 0.99  # At 1 an oscillation would never die down.
# A sweep shuffles this many runs of neighbours: random enough, and memory is still read in sequence.
_RUNS = 256


def ascend(sets: WorkingSets, w: FloatArray, target: float, sweeps: int, rng: np.random.Generator) -> bool:
    """Improve the weights, and w in place, until the gap is about `target` or a fiftieth of what it was."""
    rows = sets.pool.rows
    if not sets.products.cover(rows):
        return _sweep(sets, (rows.store, rows.store), w, lambda: float(w @ w), target, sweeps, rng)

    stores, places, scores = sets.products.stores(sets.pool.scores(w))
    weights, slots = sets.entries["weight"], sets.entries["slot"]
    own, first_weights = places[slots], weights.copy()
    first_scores = scores[own]

    def square() -> float:
        """‖w‖² − ‖w₀‖² = (w − w₀)·(w + w₀)."""
        return float((first_weights - weights) @ (first_scores + scores[own]))

    reached = _sweep(sets, stores, scores, square, target, sweeps, rng)
    w += rows.weighted_sum(first_weights - weights, slots)
    return reached


def _sweep(
    sets: WorkingSets,
    stores: tuple[Any, Any],
    w: FloatArray,
    square: Callable[[], float],
    target: float,
    sweeps: int,
    rng: np.random.Generator,
) -> bool:
    """`w` is whatever the `stores` read and write, and `square` gives ‖w‖² up to a constant."""
    sizes, arrays = sets.sizes, sets.arrays
    groups = np.flatnonzero((sizes > 0) & (sets.costs > 0))
    margins, scratch = sets.margins, (*np.empty((2, sizes.max())), np.zeros(len(w)))
    last_w, last_square, rises, narrow_sweeps, reach = w.copy(), square(), 0, 0, 0.0
    wide = not margins[groups].any()
    for sweep in range(sweeps):
        visited = groups.compress((own := margins.take(groups)) <= _TIED)
        if sweep:
            dual_kernels.extrapolate(stores[1], arrays, w, last_w, visited, min(rises / (rises + 2), _MOST_MOMENTUM))
            visited = groups.compress(own <= reach + _TIED) if wide else visited
        gap, largest, earned = dual_kernels.improve(*stores, arrays, w, _shuffled(visited, rng), margins, *scratch)
        if not sweep:
            target, reach = max(target, 0.02 * gap), _REACH * largest
        if gap <= target and wide:
            return True
        growth, last_square = (now := square()) - last_square, now
        rises = rises + 1 if earned >= 0.5 * growth else 0
        narrow_sweeps = 0 if wide else narrow_sweeps + 1
        wide = gap <= target or narrow_sweeps >= _NARROW_SWEEPS
    return False


def _shuffled(groups: IntArray, rng: np.random.Generator) -> IntArray:
    if (run := len(groups) // _RUNS) < 2:
        return rng.permutation(groups)
    runs, rest = groups[: run * _RUNS].reshape(_RUNS, run), groups[run * _RUNS :]
    return np.concatenate([runs.take(rng.permutation(_RUNS), axis=0).ravel(), rest])
