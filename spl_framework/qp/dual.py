"""The default back end: dual coordinate ascent on working sets that last the whole run.

A cached (y, h) and its loss stay valid when the latent values or the sample weights change: a new hᵢ* only
moves sample i's anchor, and a new weight only scales its dual variables. So each step starts from the last.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import Anchors, FloatArray, InputError, Problem, QPSolution, hookimpl, option
from spl_framework.qp import dual_kernels
from spl_framework.qp.working_sets import ENTRY_OVERHEAD, WorkingSets

_IDLE_PASSES = int(os.environ.get("T_IDLE", 3))
_OF_GAP = float(os.environ.get("T_GAP", 0.05))
_OF_TOLERANCE = float(os.environ.get("T_TOL", 0.3))
_SWEEPS_PER_PASS = int(os.environ.get("T_SWEEPS", 50))
_LIVELY_SWEEPS = int(os.environ.get("T_LIVELY", 10))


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
    def __init__(self, problem: Problem, options: Dual.Options) -> None:
        self.problem, self.options = problem, options
        self.sets = WorkingSets(problem.n, problem.n_features)
        self.w: FloatArray = np.zeros(problem.n_features)
        self.costs: FloatArray = np.zeros(problem.n)
        self.rng = np.random.default_rng(0)

    def solve(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> QPSolution:
        problem, sets = self.problem, self.sets
        self._set_costs(problem.C / problem.n * np.asarray(sample_weights, np.float64))
        if anchors.tight and sets.same_y.any():
            sets.losses[sets.same_y], sets.alphas[sets.same_y] = -np.inf, 0.0
        known = sets.slacks(anchors.features, self.w)
        slacks = problem.slacks(self.w, anchors, known=known)
        for _ in range(self.options.max_passes):
            # What the cache does not know yet bounds how well it is worth solving.
            unknown = self.costs @ (slacks - known)
            self._extend(anchors, known, tolerance)
            self._ascend(max(_OF_TOLERANCE * tolerance, _OF_GAP * unknown))
            known = sets.slacks(anchors.features, self.w)
            slacks = problem.slacks(self.w, anchors, known=known)
            gap = float(self.w @ self.w + self.costs @ slacks - sets.alphas @ sets.losses)
            if os.environ.get("T_LOG"):
                print(
                    f"  gap {gap / tolerance:.2f} unknown {self.costs @ (slacks - known) / tolerance:.2f} entries {len(sets.owners)} used {(sets.alphas > 0).sum()} sweeps {self.sweeps}"
                )
            if gap <= tolerance:
                return QPSolution(self.w.copy(), slacks, max(gap, 0.0))
        return QPSolution(self.w.copy(), slacks, gap, "iteration limit")

    def share(self, row: int) -> FloatArray:
        return self.sets.share(row)

    def state(self) -> Mapping[str, Any]:
        return {"w": self.w, "costs": self.costs, "sets": self.sets.state(), "rng": self.rng.bit_generator.state}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.w, self.costs, self.rng.bit_generator.state = state["w"], state["costs"], state["rng"]
        self.sets.restore(state["sets"])

    def _set_costs(self, costs: FloatArray) -> None:
        owners = self.sets.owners
        old = self.costs[owners]
        self.sets.alphas = self.sets.alphas * np.divide(costs[owners], old, out=np.zeros(len(old)), where=old > 0)
        self.costs = costs

    def _extend(self, anchors: Anchors, known: FloatArray, tolerance: float) -> None:
        """Add the candidates that the last pass found, and drop idle ones, within the memory budget."""
        sets, budget = self.sets, self.options.memory * 2**20
        entry_bytes = max(
            anchors.features.nbytes / self.problem.n + ENTRY_OVERHEAD, sets.nbytes / max(len(sets.owners), 1)
        )
        sets.idle = np.where(sets.alphas > 0, 0, sets.idle + 1)
        keep = (sets.idle <= _IDLE_PASSES) & (sets.losses > -np.inf)
        if keep.sum() * entry_bytes > 0.75 * budget:
            keep = sets.alphas > 0
        if keep.sum() * entry_bytes > 0.9 * budget:
            sets.merge(anchors.features)
            keep = np.ones(len(sets.owners), np.bool_)
        room = int((budget - keep.mean() * sets.nbytes if len(keep) else budget) / entry_bytes)
        if room < 1:
            raise InputError(
                f"the working sets need more than {self.options.memory:g} MB, even at one vector a sample; "
                f"raise it, as in --qp dual:memory={2 * self.options.memory:g}, or use --qp osqp"
            )
        # Violations this small add up to a twentieth of the tolerance at most.
        negligible = 0.05 * tolerance / max(self.costs.sum(), 1e-300)
        above = np.where(self.costs > 0, known + negligible, np.inf)
        limit = min(room, max(self.problem.n, 4096))
        sets.update(anchors.features, keep, self.problem.violations(self.w, anchors, None, above, False, limit))

    def _ascend(self, target: float) -> None:
        """Solve the cached problem until its gap is about `target`, revisiting the samples that can still move."""
        sets = self.sets
        self.w = sets.weights()
        samples, starts, _ = sets.layout
        groups, lively = np.flatnonzero(self.costs[samples] > 0), np.zeros(len(samples), np.bool_)
        scratch = np.empty((2, np.diff(starts).max(initial=0)))

        def sweep(chosen: Any) -> float:
            order = self.rng.permutation(chosen)
            self.sweeps.append(len(order))
            return dual_kernels.improve(
                *sets.stores, sets.gram, sets.losses, sets.alphas, self.costs, self.w, order, lively, *scratch
            )

        self.sweeps = []
        for _ in range(_SWEEPS_PER_PASS):
            if sweep(groups) <= target:
                break
            for _ in range(_LIVELY_SWEEPS):
                if sweep(np.flatnonzero(lively)) <= 0.5 * target:
                    break
        self.sweeps = len(self.sweeps), round(sum(self.sweeps) / max(len(groups), 1), 1)


@hookimpl
def splf_qp() -> type[Dual]:
    return Dual
