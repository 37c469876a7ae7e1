"""The log-linear model p(y, h | x) ∝ exp(w·Φ) as a learner.

It minimises ½‖w‖² + (C/n) Σ −log p(yᵢ | xᵢ). The E step fixes the posterior over h given yᵢ, of which the M step
needs only the expected Φ. A loss is (C/n)·−log p(yᵢ | xᵢ), without the posterior's entropy.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spl_framework import Anchors, Fit, FloatArray, InputError, Problem

_MEMORY = 20
_M_STEP_ITERATIONS = 200


class Likelihood:
    def __init__(self, problem: Problem) -> None:
        if not problem.supports_sums:
            raise InputError(
                f"EM must sum over every (y, h), and task {problem.task_name} can neither list nor sum them "
                "(no methods outputs and latents); use --solver spl-plus"
            )
        self.problem, self.cost = problem, problem.C / problem.n
        self.w: FloatArray = np.zeros(problem.n_features)
        self.baseline = float(problem.sample_weights @ self._scored(self.w).losses)
        # At w = 0 the posterior is flat, so the first E step is the task's first latent values.
        self.first: Anchors | None = problem.initial_anchors()
        self.trained_on: Anchors | None = self.first
        self.posterior_from: FloatArray = self.w
        self.last: Fit | None = None
        self.seed = int(problem.rng.integers(2**31))
        # The M steps differ in a linear term and a little in their weights, so they share what L-BFGS has learnt.
        self.steps: list[FloatArray] = []
        self.changes: list[FloatArray] = []

    def fit(self, weights: FloatArray, tolerance: float) -> Fit:
        costs, self.trained_on = self.cost * weights, self.first
        if self.first is not None:
            expected = self.first.features.weighted_sum(costs)
        else:
            expected = np.asarray(self.problem.sums(self.posterior_from, costs, truth_only=True).features)
        log_sums, solved = self._maximise(expected, costs, tolerance)
        self.last = self._scored(self.w, log_sums, solved)
        return self.last

    def refresh(self, w: FloatArray) -> Fit:
        self.first, self.w, self.posterior_from = None, w, w
        return self.last if self.last and self.last.model is w else self._scored(w)

    def state(self) -> Mapping[str, Any]:
        return {"steps": self.steps, "changes": self.changes}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.steps, self.changes = list(state["steps"]), list(state["changes"])

    def _scored(self, w: FloatArray, log_sums: FloatArray | None = None, solved: bool = True) -> Fit:
        log_sums = self.problem.sums(w).log_sums if log_sums is None else log_sums
        surprise = np.maximum(log_sums - self.problem.sums(w, truth_only=True).log_sums, 0)
        return Fit(w, self.cost * surprise, float(0.5 * w @ w), solved)

    def _maximise(self, expected: FloatArray, costs: FloatArray, tolerance: float) -> tuple[FloatArray, bool]:
        """The M step, by L-BFGS from the current w. Only steps that lower it are taken, so EM never rises."""

        def evaluate(w: FloatArray) -> tuple[float, FloatArray, FloatArray]:
            sums = self.problem.sums(w, costs)
            gradient = w - expected + np.asarray(sums.features)
            return float(w @ (0.5 * w - expected) + costs @ sums.log_sums), gradient, sums.log_sums

        value, gradient, log_sums = evaluate(self.w)
        for iteration in range(_M_STEP_ITERATIONS):
            # The objective is 1-strongly convex, so it is within ½‖gradient‖² of its minimum.
            if iteration and 0.5 * gradient @ gradient <= tolerance:
                return log_sums, True
            step = self._direction(gradient)
            for _ in range(40):
                trial = evaluate(self.w + step)
                slope = step @ gradient
                if trial[0] <= value + 1e-4 * slope:
                    break
                step = step * np.clip(-0.5 * slope / (trial[0] - value - slope), 0.05, 0.5)
            else:
                break
            if step @ (trial[1] - gradient) > 0:
                self.steps = [*self.steps[1 - _MEMORY :], step]
                self.changes = [*self.changes[1 - _MEMORY :], trial[1] - gradient]
            self.w, (value, gradient, log_sums) = self.w + step, trial
        return log_sums, bool(0.5 * gradient @ gradient <= tolerance)

    def _direction(self, gradient: FloatArray) -> FloatArray:
        pairs = list(zip(self.steps, self.changes, strict=True))
        if not pairs:
            return -gradient / max(float(np.linalg.norm(gradient)), 1.0)
        direction, shares = -gradient, []
        for step, change in reversed(pairs):
            shares.append(step @ direction / (step @ change))
            direction -= shares[-1] * change
        direction *= self.steps[-1] @ self.changes[-1] / (self.changes[-1] @ self.changes[-1])
        for (step, change), share in zip(pairs, reversed(shares), strict=True):
            direction += (share - change @ direction / (step @ change)) * step
        return direction
