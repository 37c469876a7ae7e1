"""The default back end: dual coordinate ascent on working sets that last the whole run.

A cached (y, h) and its loss stay valid when the latent values or the sample weights change: a new hᵢ* only
moves sample i's anchor, and a new weight only scales its dual variables. So each step starts from the last.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import (
    Anchors,
    FloatArray,
    InputError,
    IntArray,
    Problem,
    QPSolution,
    Violations,
    hookimpl,
    option,
    warn,
)
from spl_framework.qp import dual_kernels
from spl_framework.qp.difference_sets import DifferenceSets
from spl_framework.qp.working_sets import ENTRY_OVERHEAD, WorkingSets, nbytes_as_entries

# A candidate that has had no weight for this many passes is dropped.
_IDLE_PASSES = 3
# A cached problem that needs more sweeps is badly conditioned, and a pass at least checks the time and the gap.
_SWEEPS_PER_PASS = 300
# Below this many bytes, spare candidates cost less to carry than a pass to find them again.
_CHEAP_BYTES = 4 * 2**20
# Sweeps of the samples that can still move, between two sweeps of all.
_ACTIVE_SWEEPS = 6
_MOST_MOMENTUM = 0.99  # At 1 an oscillation would never die down.
# A sweep shuffles this many runs of neighbours: random enough, and memory is still read in sequence.
_RUNS_PER_SWEEP = 256
_SLOW_PASSES_TO_WARN = 100
# The online start: each group is this share of the samples before it, and is only roughly learnt.
_FIRST_GROUP = 4
_GROWTH = 0.5
_SWEEPS_PER_GROUP = 2


class Dual:
    """Dual coordinate ascent on working sets kept across the whole run."""

    supports_tight_bound = True

    @dataclass(frozen=True)
    class Options:
        memory: float = option(1024.0, "Megabytes that the working sets may hold.", minimum=0.001)
        max_passes: int = option(1000, "Oracle passes after which one convex step gives up.", minimum=1)

    def __init__(self, options: Options) -> None:
        self.options = options

    def start(self, problem: Problem) -> "DualSolve":
        return DualSolve(problem, self.options)


class DualSolve:
    """`w` is that of the dual weights, and `query` where the oracle was last asked, both as the sets number them."""

    def __init__(self, problem: Problem, options: Dual.Options) -> None:
        self.problem, self.options = problem, options
        self.costs: FloatArray = np.zeros(problem.n)
        self.rng = np.random.default_rng(0)
        self.slow_passes = 0
        self.w: FloatArray
        self.query: FloatArray
        self._begin(relative=False)

    def solve(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> QPSolution:
        if self.problem.structured and len(anchors.features.columns) and not self.costs.any():
            self._begin(relative=True)
        sets = self.sets
        sets.move(anchors.features)
        self._set_costs(self.problem.C / self.problem.n * np.asarray(sample_weights, np.float64))
        if anchors.tight and sets.same_y.any():
            sets.losses[sets.same_y], sets.alphas[sets.same_y] = -np.inf, 0.0
        if sets.relative and not len(sets.owners):
            self._start_online(anchors, tolerance)
        w, slacks, known, distances = self._ask(anchors)
        for step in range(self.options.max_passes):
            self._extend(w, anchors, None, known, distances, tolerance)
            # New anchors and weights move w.
            self.w = sets.padded(self.w) if step else sets.weights()
            # What the cache did not know at the last pass says how well it is worth solving.
            reached = self._ascend(max(0.5 * tolerance, sets.thoroughness * float(self.costs @ (slacks - known))))
            self.slow_passes += not reached
            if self.slow_passes == _SLOW_PASSES_TO_WARN and not reached:
                warn("the convex step is converging very slowly; centre and scale the features, or lower C")
            self.query = sets.next_query(self.query, self.w)
            w, slacks, known, distances = self._ask(anchors)
            squares = 0.5 * (self.query @ self.query + self.w @ self.w)
            if (gap := float(squares + self.costs @ slacks - sets.alphas @ sets.losses)) <= tolerance:
                return QPSolution(w.copy(), slacks, max(gap, 0.0))
        return QPSolution(w.copy(), slacks, gap, "iteration limit")

    def share(self, row: int) -> FloatArray:
        # Where the query lags behind the dual weights, all samples share the lag alike.
        lag = (self.query - self.w) / self.problem.n if self.sets.relative else 0.0
        return self.sets.lengthened(self.sets.share(row) + lag)

    def state(self) -> Mapping[str, Any]:
        vectors = {name: getattr(self, name) for name in ("w", "query", "costs")}
        return {
            **vectors,
            "relative": self.sets.relative,
            "sets": self.sets.state(),
            "rng": self.rng.bit_generator.state,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._begin(state["relative"])
        self.w, self.query, self.costs = state["w"], state["query"], state["costs"]
        self.rng.bit_generator.state = state["rng"]
        self.sets.restore(state["sets"])

    def _begin(self, relative: bool) -> None:
        self.sets = (DifferenceSets if relative else WorkingSets)(self.problem.n, self.problem.n_features)
        self.w = self.query = self.sets.padded(np.empty(0))

    def _ask(self, anchors: Anchors) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """A pass at the query: its w, the true slacks, those that the cache knew, and the entries' distances."""
        self.query = self.sets.padded(self.query)
        w = self.sets.lengthened(self.query)
        known, distances = self.sets.score(self.problem.anchor_scores(w, anchors), self.query)
        return w, self.problem.slacks(w, anchors, known=known), known, distances

    def _start_online(self, anchors: Anchors, tolerance: float) -> None:
        """Meet the samples in growing groups, each under a w that the earlier ones have trained.

        At w = 0 every rival is wrong in all its parts and all are wrong alike, so whole passes would teach little.
        """
        sets, order, seen = self.sets, np.argsort(self.sets.ranks), 0
        while seen < len(order):
            rows = np.sort(order[seen : seen + max(int(seen * _GROWTH), _FIRST_GROUP)])
            known, distances = sets.score(np.zeros(len(order)), self.w)
            self._extend(sets.lengthened(self.w), anchors, rows, known, distances, tolerance)
            self.w, seen = sets.padded(self.w), seen + len(rows)
            self._ascend(0.0, _SWEEPS_PER_GROUP)
        self.query = self.w.copy()

    def _set_costs(self, costs: FloatArray) -> None:
        owners = self.sets.owners
        old = self.costs[owners]
        self.sets.alphas = self.sets.alphas * np.divide(costs[owners], old, out=np.zeros(len(old)), where=old > 0)
        self.costs = costs

    def _extend(
        self,
        w: FloatArray,
        anchors: Anchors,
        rows: IntArray | None,
        known: FloatArray,
        distances: FloatArray,
        tolerance: float,
    ) -> None:
        """Add the best candidates that the last pass found, and drop those least likely to be used again."""
        sets, n, budget = self.sets, self.problem.n, self.options.memory * 2**20
        entry_bytes = max(anchors.features.nbytes / n + ENTRY_OVERHEAD, sets.nbytes / max(len(sets.owners), 1))
        used = sets.alphas > 0
        n_used, n_cheap = int(np.count_nonzero(used)), max(int(_CHEAP_BYTES / entry_bytes), 256)
        sets.idle = np.where(used, 0, sets.idle + 1)
        keep = (sets.idle <= _IDLE_PASSES) & (sets.losses > -np.inf)
        if np.count_nonzero(keep) > (most := 2 * n_used + n_cheap // 2):
            keep &= used | (distances <= np.partition(distances[keep], most)[most])
        if (held := sets.nbytes_of(keep)) > 0.75 * budget:
            keep, held = used, sets.nbytes_of(used)
        if held > 0.9 * budget:
            sets.merge()
            keep, held = np.ones(len(sets.owners), np.bool_), sets.nbytes
        # Violations this small add up to a twentieth of the tolerance at most.
        negligible = 0.05 * tolerance / max(self.costs.sum(), 1e-300)
        above = np.where(self.costs > 0, known + negligible, np.inf)
        limit = min(int((budget - held) / entry_bytes), max(n // 8, 2 * n_used, 2 * n_cheap))
        above = above if rows is None else above[rows]
        fetch = functools.partial(self.problem.violations, w, anchors, rows, above, False, relative=sets.relative)
        sets.update(keep, self._violations_within(budget - held, fetch, limit))

    def _violations_within(self, room: float, fetch: Callable[[int], Violations], limit: int) -> Violations:
        """At most `limit` of the worst. Vectors differ in size, so only fetching them tells if they fit."""
        while limit >= 1:
            new = fetch(limit)
            if (needed := nbytes_as_entries(new.features)) <= room:
                return new
            limit = int(len(new.rows) * 0.99 * room / needed)
        raise InputError(
            f"the working sets need more than {self.options.memory:g} MB, even when merged; "
            f"raise it, as in --qp dual:memory={2 * self.options.memory:g}, or use --qp osqp"
        )

    def _ascend(self, target: float, sweeps: int = _SWEEPS_PER_PASS) -> bool:
        """Sweep the cached problem, with momentum, until its gap is about `target` or a fiftieth of what it was."""
        sets = self.sets
        w, alphas, costs = self.w, sets.alphas, self.costs[sets.samples]
        last_w, last_alphas = w.copy(), alphas.copy()
        active, order = costs > 0, np.empty(len(costs) + 1, np.int64)
        scratch = np.empty((2, np.diff(sets.layout[0]).max(initial=0)))
        everyone, run = np.count_nonzero(active), max(len(costs) // _RUNS_PER_SWEEP, 1)
        runs = np.arange(-(-len(costs) // run))
        value, rises, partial_sweeps = -np.inf, 0, 0
        for sweep in range(sweeps):
            if sweep:
                momentum = min(rises / (rises + 2), _MOST_MOMENTUM)
                dual_kernels.extrapolate(*sets.stores, alphas, costs, w, last_alphas, last_w, momentum)
            self.rng.shuffle(runs)
            count = dual_kernels.list_active(active, runs, run, order)
            gap = dual_kernels.improve(
                *sets.stores, sets.gram, sets.losses, alphas, costs, w, order[:count], active, *scratch
            )
            target = target if sweep else max(target, 0.02 * gap)
            if gap <= target and count == everyone:
                return True
            last_value, value = value, float(alphas @ sets.losses - 0.5 * (w @ w))
            rises = rises + 1 if value >= last_value else 0
            partial_sweeps = 0 if count == everyone else partial_sweeps + 1
            if gap <= target or partial_sweeps >= _ACTIVE_SWEEPS or np.count_nonzero(active) > 0.7 * everyone:
                np.greater(costs, 0, out=active)
        return False


@hookimpl
def splf_qp() -> type[Dual]:
    return Dual
