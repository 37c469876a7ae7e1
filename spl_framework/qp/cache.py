"""A problem's working sets, and the passes of the oracle that feed them."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from spl_framework import Anchors, FloatArray, InputError, IntArray, Problem, Violations
from spl_framework.qp.ascent import ascend
from spl_framework.qp.sparse_sets import DifferenceSets, RenumberedSets
from spl_framework.qp.stalls import typical_rows
from spl_framework.qp.working_sets import WorkingSets, nbytes_as_entries

_KINDS = WorkingSets, RenumberedSets, DifferenceSets
# From this length, a sweep's work on all of a sparse w would outweigh that on the vectors.
_LONG = 2**15
# A candidate that has had no weight for this many passes is dropped.
_IDLE_PASSES = 3
# The most candidates that a sample gains in one pass, so that its work does not grow with the classes.
_NEW_FOR_EACH = 3
# A cached problem that needs more sweeps is badly conditioned, and a pass at least checks the time and the gap.
_SWEEPS_PER_PASS = 300
# Below this many bytes, spare candidates cost less to carry than a pass to find them again.
_CHEAP_BYTES = 4 * 2**20
_SWEEPS_PER_GROUP = 2


class Cache:
    """Its vectors of weights are as the sets number them, except the one that is put to the oracle."""

    def __init__(self, problem: Problem, megabytes: float) -> None:
        self.problem, self.megabytes = problem, megabytes
        self.sets = WorkingSets(problem.n, problem.n_features)
        self.costs: FloatArray = np.zeros(problem.n)
        self.rng = np.random.default_rng(0)

    def pose(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> FloatArray | None:
        """Take up a convex step. At the first, this gives a w to start from."""
        problem, first = self.problem, not self.costs.any()
        if first:
            sparse = len(typical_rows(anchors, 16).columns) > 0
            kind = DifferenceSets if problem.structured else RenumberedSets if problem.n_features >= _LONG else None
            self.sets = (kind if sparse and kind else WorkingSets)(problem.n, problem.n_features)
        self.anchors, self.tolerance = anchors, tolerance
        self.costs = problem.C / problem.n * np.asarray(sample_weights, np.float64)
        self.sets.move(anchors)
        self.sets.set_costs(self.costs)
        return self._start_online() if first and problem.n > self.sets.first_group else None

    def ask(self, whole: FloatArray, query: FloatArray) -> float:
        """Make a pass at one w, given in both forms. The answer is Σ cᵢξᵢ."""
        self.asked, self.known = whole, self.sets.known_slacks(query)
        self.slacks = self.problem.slacks(whole, self.anchors, known=self.known)
        return float(self.costs @ self.slacks)

    def extend(self, rows: IntArray | None = None) -> None:
        """Add the best candidates that the last pass found, and drop those least likely to be used again."""
        sets, budget = self.sets, self.megabytes * 2**20
        entries, pool = sets.entries, sets.pool.rows
        typical = pool if len(entries) else typical_rows(self.anchors, 16)
        entry_bytes = nbytes_as_entries(typical) / len(typical)
        used, behind = entries["weight"] > 0, entries["behind"]
        n_used, n_cheap = int(np.count_nonzero(used)), max(int(_CHEAP_BYTES / entry_bytes), 256)
        keep = used | ((entries["idle"] < _IDLE_PASSES) & sets.is_candidate)
        if np.count_nonzero(keep) > (most := int(sets.spare * n_used) + n_cheap // 16):
            keep &= used | (behind <= np.partition(behind[keep], most)[most])
        if (held := nbytes_as_entries(pool)) > 0.25 * budget and (held := sets.nbytes_of(keep)) > 0.75 * budget:
            keep, held = used, sets.nbytes_of(used)
        if held > 0.9 * budget:
            sets.merge()
            keep, held = sets.is_candidate, sets.nbytes
        # Violations this small add up to a twentieth of the tolerance at most.
        negligible = 0.05 * self.tolerance / max(self.costs.sum(), 1e-300)
        above = np.where(self.costs > 0, self.known + negligible, np.inf)[slice(None) if rows is None else rows]
        limit = min(int((budget - held) / entry_bytes), max(sets.n // 8, 2 * n_used, 2 * n_cheap))
        settings: dict[str, Any] = {"relative": sets.relative, "each": _NEW_FOR_EACH}
        fetch = functools.partial(self.problem.violations, self.asked, self.anchors, rows, above, False, **settings)
        sets.update(keep, self._violations_within(budget - held, fetch, limit))

    def ascend(self, w: FloatArray, moved: bool) -> bool:
        """Improve the dual weights, and w in place. `moved` says that w is not where the last pass was made."""
        if moved:
            self.sets.margins[:] = 0
        # What the cache did not know at the last pass says how well it is worth solving.
        unknown = float(self.costs @ (self.slacks - self.known))
        target = max(0.5 * self.tolerance, self.sets.thoroughness * unknown)
        return ascend(self.sets, w, target, _SWEEPS_PER_PASS, self.rng)

    def state(self) -> dict[str, Any]:
        kind, rng = _KINDS.index(type(self.sets)), self.rng.bit_generator.state
        return {"kind": kind, "sets": self.sets.state(), "costs": self.costs, "rng": rng}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.sets = _KINDS[state["kind"]](self.problem.n, self.problem.n_features)
        self.sets.restore(state["sets"])
        self.costs, self.rng.bit_generator.state = state["costs"], state["rng"]

    def _start_online(self) -> FloatArray:
        """Meet the samples in growing groups, each under a w that the earlier ones have trained.

        At w = 0 every rival is wrong, and all are wrong alike, so whole passes would teach little.
        """
        sets, seen = self.sets, 0
        w = sets.padded(np.empty(0))
        while seen < sets.n:
            rows = np.sort(sets.samples[seen : seen + max(int(seen * sets.growth), sets.first_group)])
            self.asked, self.known = sets.lengthened(w), sets.known_slacks(w)
            self.extend(rows)
            w, seen, sets.margins[:] = sets.padded(w).copy(), seen + len(rows), 0
            ascend(sets, w, 0.0, _SWEEPS_PER_GROUP, self.rng)
        return w

    def _violations_within(self, room: float, fetch: Callable[[int], Violations], limit: int) -> Violations:
        """At most `limit` of the worst. Vectors differ in size, so only fetching them tells if they fit."""
        while limit >= 1:
            new = fetch(limit)
            if (needed := nbytes_as_entries(new.features)) <= room:
                return new
            limit = int(len(new.rows) * 0.99 * room / needed)
        raise InputError(
            f"the working sets need more than {self.megabytes:g} MB, even when merged; "
            f"raise it, as in --qp dual:memory={2 * self.megabytes:g}, or use --qp osqp"
        )
