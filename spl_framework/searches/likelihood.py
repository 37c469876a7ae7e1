"""EM's steps, for the log-linear model p(y, h | x) ∝ exp(w·Φ)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spl_framework.core.arrays import FloatArray
from spl_framework.core.errors import InputError
from spl_framework.linalg.lbfgs import LBFGS
from spl_framework.objective.anchors import Anchors
from spl_framework.objective.contracts import Emit
from spl_framework.objective.problem import Problem
from spl_framework.pacing.search import Fit
from spl_framework.searches.on_problem import ProblemSearch


class LikelihoodSearch(ProblemSearch):
    """Minimises ½‖w‖² + (C/n) Σ −log p(yᵢ | xᵢ). `impute` is the E step, and `fit` the M step.

    A sample's loss is (C/n)·−log p(yᵢ | xᵢ), without the entropy of the posterior that the M step's loss adds.
    """

    def __init__(self, problem: Problem, emit: Emit, max_iterations: int) -> None:
        if not problem.supports_sums:
            raise InputError(
                f"EM must sum over every (y, h), and task {problem.task_name} can neither list nor sum them "
                "(no methods outputs and latents); use --solver spl-plus"
            )
        self._cost = problem.C / problem.n
        self._w = self._posterior_from = np.zeros(problem.n_features)
        baseline = float(problem.sample_weights @ (self._cost * problem.log_losses(self._w)))
        # At w = 0 the posterior is flat, so the first E step is the task's first latent values.
        self._first: Anchors | None = problem.initial_anchors()
        # The M steps differ in a linear term and a little in their weights, so they share what L-BFGS has learnt.
        self._lbfgs = LBFGS()
        super().__init__(problem, emit, baseline, max_iterations)

    def _impute(self, model: Any) -> None:
        self._first, self._w, self._posterior_from = None, model, model

    def _fit(self, weights: FloatArray) -> Fit:
        """Of the posterior over h, the M step needs only the expected Φ."""
        problem, costs, self._trained_on = self._problem, self._cost * weights, self._first
        if self._first:
            expected = self._first.features.weighted_sum(costs)
        else:
            expected = np.asarray(problem.sums(self._posterior_from, costs, truth_only=True).features)

        def evaluate(w: FloatArray) -> tuple[float, FloatArray, FloatArray]:
            sums = problem.sums(w, costs)
            gradient = w - expected + np.asarray(sums.features)
            return float(w @ (0.5 * w - expected) + costs @ sums.log_sums), gradient, sums.log_sums

        self._w, log_sums, solved = self._lbfgs.minimise(evaluate, self._w, self._step_tolerance)
        return self._fit_at(self._w, log_sums, solved)

    def _fit_at(self, w: FloatArray, log_sums: FloatArray | None = None, solved: bool = True) -> Fit:
        return Fit(w, self._cost * self._problem.log_losses(w, log_sums), float(0.5 * w @ w), solved)

    def _state(self) -> Mapping[str, Any]:
        return vars(self._lbfgs)

    def _restore(self, state: Mapping[str, Any]) -> None:
        self._lbfgs = LBFGS(**state)
