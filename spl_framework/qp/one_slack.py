"""The 1-slack cutting plane, with OSQP for the small QP over the planes.

A plane sums one constraint for each violating sample: g = Σ cᵢ(aᵢ − φᵢ) and b = Σ cᵢΔᵢ. The dual is to maximise
b·α − ½‖Σ αg‖² over α ≥ 0 with Σ α ≤ 1, and any such α proves a lower bound, however roughly OSQP found it.
"""

import functools
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import osqp
from scipy.sparse import csc_matrix

from spl_framework import Anchors, FloatArray, Problem, QPSolution, Rows, hookimpl, option
from spl_framework.linalg import differences
from spl_framework.qp.stalls import Stalls

# A plane that has had no weight for this many steps is dropped, which keeps the QP small.
_IDLE_STEPS = 20
# The oracle is asked this far from the best w towards the QP's, which damps the cutting plane's zigzag.
_STRIDE = 0.2
_USUAL_STEPS = 100
_BY_PLANE = ("normals", "offsets", "members", "alphas", "idle")


class OneSlack:
    """The 1-slack cutting plane, with OSQP for the inner QP."""

    supports_tight_bound = True

    @dataclass(frozen=True)
    class Options:
        max_passes: int = option(10_000, "Oracle passes after which one convex step gives up.", minimum=1)

    def __init__(self, options: Options) -> None:
        self.options = options

    def start(self, problem: Problem) -> "OneSlackSolve":
        return OneSlackSolve(problem, self.options.max_passes)


class OneSlackSolve:
    def __init__(self, problem: Problem, max_passes: int) -> None:
        self.problem, self.max_passes, self.stalls = problem, max_passes, Stalls(warns=False)
        self.w: FloatArray = np.zeros(problem.n_features)
        self.costs: FloatArray = np.zeros(problem.n)
        self.anchors: Rows | None = None
        self.tight = False
        self.normals: FloatArray = np.empty((0, problem.n_features))
        self.offsets: FloatArray = np.empty(0)
        self.members = np.empty((0, problem.n), np.bool_)
        self.alphas: FloatArray = np.empty(0)
        self.idle = np.empty(0, np.int64)
        self.gram: FloatArray = np.empty((0, 0))

    def solve(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> QPSolution:
        problem = self.problem
        self._carry_planes_over(anchors, problem.C / problem.n * np.asarray(sample_weights, np.float64))
        query, centre, lowest, best = self.w, self.w, np.inf, np.inf
        for step in range(self.max_passes):
            slacks = problem.slacks(query, anchors)
            primal = float(0.5 * query @ query + self.costs @ slacks)
            if primal < lowest:
                lowest, centre = primal, query
            # The first point is the last step's w. Returning it would look like convergence to the solver.
            if primal < best or step == 1:
                best, self.w, best_slacks = primal, query, slacks
            self._add_plane(query, anchors)
            reached = self._solve_dual(0.1 * tolerance)
            target = self.alphas @ self.normals
            gap = float(best - (self.alphas @ self.offsets - 0.5 * target @ target))
            if gap <= tolerance and step:
                return QPSolution(self.w.copy(), best_slacks, max(gap, 0.0))
            self.stalls.watch(anchors, step, reached and step < _USUAL_STEPS, best, best - gap)
            query = centre + _STRIDE * (target - centre)
        return QPSolution(self.w.copy(), best_slacks, gap, "iteration limit")

    def state(self) -> Mapping[str, Any]:
        kept = {name: getattr(self, name) for name in ("w", "costs", "tight", *_BY_PLANE)}
        return {**kept, "anchors": self.anchors and asdict(self.anchors)}

    def restore(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state, anchors=state["anchors"] and Rows(**state["anchors"]))

    def _carry_planes_over(self, anchors: Anchors, costs: FloatArray) -> None:
        """A plane follows its members' anchors. It cannot follow new weights, for it has summed their features."""
        if self.anchors is None or not np.array_equal(costs, self.costs) or anchors.tight > self.tight:
            self._keep(np.zeros(len(self.offsets), np.bool_))
        else:
            moved = np.flatnonzero(differences(self.anchors, anchors.features, np.arange(self.problem.n)))
            for normal, members in zip(self.normals, self.members, strict=True):
                rows = moved[members[moved]]
                normal += anchors.features.weighted_sum(costs[rows], rows) - self.anchors.weighted_sum(
                    costs[rows], rows
                )
        self.costs, self.anchors, self.tight = costs, anchors.features, anchors.tight
        self.gram = self.normals @ self.normals.T

    def _add_plane(self, w: FloatArray, anchors: Anchors) -> None:
        self.idle = np.where(self.alphas > 1e-6, 0, self.idle + 1)
        if (kept := self.idle <= _IDLE_STEPS).sum() < len(kept):
            self._keep(kept)
            self.gram = self.gram[np.ix_(kept, kept)]
        worst = self.problem.violations(w, anchors, above=np.where(self.costs > 0, 0, np.inf))
        costs, members = self.costs[worst.rows], np.zeros(self.problem.n, np.bool_)
        members[worst.rows] = True
        normal = anchors.features.weighted_sum(costs, worst.rows) - worst.features.weighted_sum(costs)
        for name, value in zip(_BY_PLANE, (normal, costs @ worst.losses, members, 0.0, 0), strict=True):
            setattr(self, name, np.concatenate([getattr(self, name), [value]]))
        self.gram = np.pad(self.gram, (0, 1))
        self.gram[-1] = self.gram[:, -1] = self.normals @ normal

    def _keep(self, planes: Any) -> None:
        for name in _BY_PLANE:
            setattr(self, name, getattr(self, name)[planes])

    def _solve_dual(self, accuracy: float) -> bool:
        """Tighten OSQP's own tolerance until the gap that we compute is small enough."""
        count, scale = len(self.offsets), max(self.offsets.max(), accuracy, 1e-300)
        solver = osqp.OSQP(algebra="builtin")  # Left to choose, it searches the disk for the others at every call.
        solver.setup(
            P=_upper_triangle(self.gram / scale),
            q=-self.offsets / scale,
            A=_each_and_sum(count),
            l=np.zeros(count + 1),
            u=np.append(np.full(count, np.inf), 1.0),
            verbose=False,
            polishing=False,
            adaptive_rho_interval=50,
        )
        solver.warm_start(x=self.alphas)
        for epsilon in (1e-6, 1e-8, 1e-10):
            solver.update_settings(eps_abs=epsilon, eps_rel=epsilon)
            answer = solver.solve(raise_error=False)
            if answer.info.status_val == osqp.SolverStatus.OSQP_SIGINT:
                raise KeyboardInterrupt
            alphas = np.maximum(np.nan_to_num(answer.x), 0)
            alphas /= max(alphas.sum(), 1.0)
            if self._dual_value(alphas) > self._dual_value(self.alphas):
                self.alphas = alphas
            gradient = self.offsets - self.gram @ self.alphas
            if max(gradient.max(), 0) - self.alphas @ gradient <= accuracy:
                return True
        return False

    def _dual_value(self, alphas: FloatArray) -> float:
        return float(alphas @ self.offsets - 0.5 * alphas @ self.gram @ alphas)


def _upper_triangle(symmetric: FloatArray) -> csc_matrix:
    columns, rows = np.nonzero(np.tri(len(symmetric), dtype=np.bool_))
    bounds = np.cumsum(np.arange(len(symmetric) + 1))
    return csc_matrix((symmetric[rows, columns], rows.astype(np.int32), bounds.astype(np.int32)), symmetric.shape)


@functools.lru_cache(maxsize=256)
def _each_and_sum(count: int) -> csc_matrix:
    """The constraints' matrix: a row for each α, and one for their sum."""
    return csc_matrix(np.vstack([np.eye(count), np.ones(count)]))


@hookimpl
def splf_qp() -> type[OneSlack]:
    return OneSlack
