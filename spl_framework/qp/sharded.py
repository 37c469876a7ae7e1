"""The dual cut into shards, which exchange only vectors of w's size (CoCoA+, Ma et al. 2015).

Each of k shards poses its own samples with k times their costs, so that the whole problem is the mean of the shards'.
It improves its own dual weights from the shared w. The next w is the mean of the shards' parts, which is safe
however the shards' steps agree. Momentum between exchanges makes up for that caution.
"""

from typing import Any

import numpy as np

from spl_framework import Anchors, FloatArray, Problem, QPSolution
from spl_framework.qp.cache import Cache
from spl_framework.qp.stalls import Stalls

# A shard's part of w, its Σ αΔ, and whether its sweeps reached their target.
Part = tuple[FloatArray, float, bool]
# Shards may each solve their own problem and yet never agree. Later exchanges of a step count as slow.
_QUICK_EXCHANGES = 100


class Shard:
    """One shard's working sets, where its samples are. One that is made anew after a loss answers None until posed."""

    def __init__(self, megabytes: float, problem: Problem) -> None:
        self.cache, self.posed = Cache(problem, megabytes), False

    def pose(self, tolerance: float, anchors: Anchors, sample_weights: FloatArray) -> Part:
        self.cache.pose(anchors, sample_weights, tolerance)
        self.posed, self.own = True, np.array(self.cache.sets.lengthened(self.cache.sets.weights()))
        self.step: FloatArray = np.zeros(len(self.own))
        return self.own, self.cache.sets.earned, True

    def ask(self, query: FloatArray) -> tuple[float, float] | None:
        """The loss at the query, and how far towards the dual's w the next query should go."""
        sets = self.cache.sets
        return (self.cache.ask(query, sets.shortened(query)), sets.stride) if self.posed else None

    def improve(self, ahead: FloatArray, momentum: float) -> Part | None:
        """`ahead` is w carried on with this momentum. Only the other shards' parts have really moved so."""
        if not self.posed:
            return None
        self.cache.extend()
        sets = self.cache.sets
        start = sets.shortened(ahead - momentum * self.step)
        reached = self.cache.ascend(improved := start.copy(), moved=True)
        self.step = sets.lengthened(improved - start)
        self.own = self.own + self.step
        return self.own, sets.earned, reached

    def slacks(self) -> FloatArray | None:
        return self.cache.slacks if self.posed else None


class _Lost(Exception):
    """A shard's worker died. Its dual weights start again from 0, which costs passes and no accuracy."""


class ShardedSolve:
    def __init__(self, shards: Any, max_passes: int) -> None:
        self.shards, self.max_passes, self.stalls = shards, max_passes, Stalls()
        self.query: FloatArray | None = None

    def solve(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> QPSolution:
        while True:
            try:
                return self._solve(anchors, sample_weights, tolerance)
            except _Lost:
                continue

    def _solve(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> QPSolution:
        w, _, _ = self._mean("pose", tolerance, anchors=anchors, sample_weights=sample_weights)
        query = w if self.query is None else self.query
        _, stride = self._mean("ask", query)
        last_w, dual, rises = w, -np.inf, 0
        for step in range(self.max_passes):
            momentum = max(rises - 1, 0) / (rises + 1)
            last_w, (w, earned, reached) = w, self._mean("improve", w + momentum * (w - last_w), momentum)
            query = self.query = w + (1 - stride) * (query - w)
            last_dual, dual = dual, earned - 0.5 * w @ w
            primal, rises = 0.5 * query @ query + self._mean("ask", query)[0], rises + 1 if dual >= last_dual else 0
            if primal - dual <= tolerance:
                break
            self.stalls.watch(anchors, step, reached == 1 and step < _QUICK_EXCHANGES, primal, dual)
        slacks = self.shards.joined(self._call("slacks"))
        status = "converged" if primal - dual <= tolerance else "iteration limit"
        return QPSolution(query.copy(), slacks, max(float(primal - dual), 0.0), status)

    def _mean(self, method: str, *shared: Any, **by_sample: Any) -> list[Any]:
        answers = self._call(method, *shared, **by_sample)
        return [sum(values) / len(answers) for values in zip(*answers, strict=True)]

    def _call(self, method: str, *shared: Any, **by_sample: Any) -> list[Any]:
        answers: list[Any] = self.shards.call(method, *shared, **by_sample)
        if any(answer is None for answer in answers):
            raise _Lost
        return answers
