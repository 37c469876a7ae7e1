"""The default back end: dual coordinate ascent on working sets that last the whole run.

A cached (y, h) and its loss stay valid when the latent values or the sample weights change: a new hᵢ* only
moves sample i's anchor, and a new weight only scales its dual variables. So each step starts from the last.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import Anchors, ConvexSolve, FloatArray, Problem, QPSolution, hookimpl, option, warn
from spl_framework.qp.cache import Cache
from spl_framework.qp.sharded import Shard, ShardedSolve
from spl_framework.qp.stalls import Stalls

_FEW_SHARDS, _SMALL_SHARD = 8, 100


class Dual:
    """Dual coordinate ascent on working sets kept across the whole run."""

    supports_tight_bound = True

    @dataclass(frozen=True)
    class Options:
        memory: float = option(1024.0, "Megabytes that the working sets of one shard may hold.", minimum=0.001)
        max_passes: int = option(1000, "Oracle passes after which one convex step gives up.", minimum=1)
        shards: int = option(
            1, "Cut the dual into this many shards, which --jobs or a cluster runs at once.", minimum=1
        )

    def __init__(self, options: Options) -> None:
        self.options = options

    def start(self, problem: Problem) -> ConvexSolve:
        options = self.options
        if options.shards > 1:  # Even with one sample, so that what a solve offers does not depend on the data.
            count = min(options.shards, problem.n)
            if count > max(_FEW_SHARDS, problem.n / _SMALL_SHARD):
                warn(f"{count} shards of only {problem.n // count} samples will be slow to agree; use fewer")
            return ShardedSolve(problem.split(count, functools.partial(Shard, options.memory)), options.max_passes)
        return DualSolve(problem, options)


class DualSolve:
    """`w` is that of the dual weights, and `query` where the oracle was last asked, both as the sets number them."""

    def __init__(self, problem: Problem, options: Dual.Options) -> None:
        self.problem, self.options = problem, options
        self.cache, self.stalls = Cache(problem, options.memory), Stalls()
        self.w: FloatArray = np.empty(0)
        self.query: FloatArray = np.empty(0)

    def solve(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> QPSolution:
        cache, last_sets = self.cache, self.cache.sets
        start = cache.pose(anchors, sample_weights, tolerance)
        sets, last = cache.sets, self.w
        if sets is not last_sets:  # As after a step with no weight. New sets number the columns anew.
            self.query = np.empty(0)
        # New anchors and weights move the dual's w.
        self.w, self.query = sets.weights(), self.query if start is None else start
        moved = len(last) != len(self.w) or not np.allclose(last, self.w, 1e-9, 1e-12)
        primal, dual = self._ask()
        for step in range(self.options.max_passes):
            # To a solver, the last w again would look like convergence, unless it asked for a rough answer.
            if primal - dual <= tolerance and (step or not moved or tolerance > self.problem.tolerance):
                break
            cache.extend()
            self.w = sets.padded(self.w).copy()
            reached = cache.ascend(self.w, moved=(moved and not step) or sets.stride < 1)
            self.query = self.w + (1 - sets.stride) * (sets.padded(self.query) - self.w)
            primal, dual = self._ask()
            self.stalls.watch(anchors, step, reached, primal, dual)
        status = "converged" if primal - dual <= tolerance else "iteration limit"
        return QPSolution(cache.asked.copy(), cache.slacks, max(primal - dual, 0.0), status)

    def share(self, row: int) -> FloatArray:
        # Where the query lags behind the dual weights, all samples share the lag alike.
        sets = self.cache.sets
        return sets.lengthened(sets.share(row) + (self.query - self.w) / self.problem.n)

    def state(self) -> Mapping[str, Any]:
        return {"w": self.w, "query": self.query, **self.cache.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.w, self.query = state["w"], state["query"]
        self.cache.restore(state)

    def _ask(self) -> tuple[float, float]:
        """Make a pass at the query, and give the bounds on the step's minimum."""
        sets = self.cache.sets
        self.query = sets.padded(self.query)
        loss = self.cache.ask(sets.lengthened(self.query), self.query)
        return float(0.5 * self.query @ self.query + loss), float(sets.earned - 0.5 * self.w @ self.w)


@hookimpl
def splf_qp() -> type[Dual]:
    return Dual
