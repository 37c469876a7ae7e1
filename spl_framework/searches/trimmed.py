"""The steps of a solver that leaves some samples out for good."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spl_framework.core.arrays import BoolArray, FloatArray
from spl_framework.core.best import Best
from spl_framework.objective.contracts import Emit, QPBackEnd
from spl_framework.objective.problem import Problem
from spl_framework.pacing.search import Fit
from spl_framework.searches.margin import Aids, MarginSearch


class TrimmedSearch(MarginSearch):
    """A `MarginSearch` for a solver with ``minimises = "trimmed"``.

    Its objective is F, except that a sample which the iteration left out counts with its slack at w = 0. The solver
    may have other reasons than the objective to keep a sample, so the answer is the last iteration, not the lowest.

    Attributes
    ----------
    kept
        The samples that the algorithm trusts so far: all, until it says otherwise. A checkpoint holds it.
    """

    def __init__(
        self, problem: Problem, qp: QPBackEnd, emit: Emit, tight: bool | None, explore: int | None, max_iterations: int
    ) -> None:
        self._unlearnt = problem.C / problem.n * problem.slacks(np.zeros(problem.n_features))
        super().__init__(problem, qp, emit, Aids(tight, explore, moves=False), max_iterations)

    def doubts(self, fit: Fit | None = None) -> FloatArray:
        """`Problem.doubts` under this fit, or else under the last one recorded."""
        chosen = fit or self._last
        assert chosen
        return self._problem.doubts(chosen.model)

    def record(self, stage: str, fit: Fit, K: float | None = None, v: FloatArray | None = None) -> None:
        self._best, self._left_out = Best(), np.zeros(len(self.kept), np.bool_) if v is None else v <= 0
        super().record(stage, fit, K, v)

    def _evaluate(self, fit: Fit) -> tuple[Fit, float]:
        true = self._fit_at(fit.model)
        return true, float(true.penalty + self.sample_weights @ np.where(self._left_out, self._unlearnt, true.losses))

    def _start_over(self) -> None:
        super()._start_over()
        self.kept: BoolArray = np.ones(len(self.sample_weights), np.bool_)

    def _state(self) -> Mapping[str, Any]:
        return {**super()._state(), "kept": self.kept}

    def _restore(self, state: Mapping[str, Any]) -> None:
        super()._restore(state)
        self.kept = state["kept"]
