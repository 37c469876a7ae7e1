"""The steps of a solver that leaves some samples out for good."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spl_framework.core.arrays import BoolArray, FloatArray
from spl_framework.core.best import Best
from spl_framework.objective.contracts import Emit, QPBackEnd, SharesWeights
from spl_framework.objective.problem import Problem
from spl_framework.pacing.search import Fit
from spl_framework.searches.margin import Aids, MarginSearch

# Others would make up for much of a well-fitted sample's share, so taking it away would overstate the doubt.
_POORLY_FITTED = 0.5


class TrimmedSearch(MarginSearch):
    """A `MarginSearch` for a solver with ``minimises = "trimmed"``.

    Its objective is F, except that a sample which the iteration left out counts with its slack at w = 0. The solver
    may have other reasons than the objective to keep a sample, so the answer is the last iteration, not the lowest.

    Attributes
    ----------
    kept
        The samples that the algorithm trusts so far: all, until it says otherwise. A checkpoint holds it.
    """

    def __init__(self, problem: Problem, qp: QPBackEnd, emit: Emit, tight: bool | None, max_iterations: int) -> None:
        self._unlearnt = problem.C / problem.n * problem.slacks(np.zeros(problem.n_features))
        super().__init__(problem, qp, emit, Aids(tight), max_iterations)

    def doubts(self, fit: Fit | None = None) -> FloatArray:
        """`Problem.doubts` under this fit, which must be the latest, or else under the last one recorded.

        Where dense features outnumber samples, a sample's own share of w hides its doubt, so it is judged without.
        """
        chosen = fit or self._last
        assert chosen
        doubts = self._problem.doubts(chosen.model)
        if self._learns_by_heart and isinstance(self._convex, SharesWeights):
            for row in np.flatnonzero(doubts > _POORLY_FITTED).tolist():
                doubts[row] = self._problem.doubts(chosen.model - self._convex.share(row), np.array([row]))[0]
        return doubts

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
