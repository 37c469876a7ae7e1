"""Self-paced learning for anything that has a loss for each sample and a weighted fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.core.errors import InputError
from spl_framework.pacing.easy_set import Schedule
from spl_framework.pacing.search import Fit, Round, Search


class Learner(Protocol):
    """A learner with latent values also has ``refresh(model) -> Fit``, which estimates them anew.

    One that has ``objective(model)`` is judged by that, in place of r + Σ sᵢlᵢ.
    """

    def fit(self, weights: FloatArray, tolerance: float) -> Fit:
        """Minimise r + Σ weightᵢ·lᵢ to within the tolerance, and give the losses of all samples."""


@dataclass(frozen=True, eq=False)
class Paced:
    """The model with the lowest objective, and every iteration. Only the rounds' models are left out."""

    model: Any
    objective: float
    converged: bool
    rounds: Sequence[Round] = ()


def self_paced(
    learner: Learner,
    sample_weights: FloatArray,
    schedule: Schedule | None = None,
    *,
    strata: AnyArray | None = None,
    baseline: float | None = None,
    epsilon: float = 1e-3,
    seed: int = 0,
    on_round: Callable[[Round], None] | None = None,
) -> Paced:
    """Minimise r + Σ sᵢlᵢ, easy samples first.

    Parameters
    ----------
    sample_weights
        s: ``np.ones(n)`` if all samples count alike.
    strata
        Each sample's class, as a number or a name. With them, no class is left out of the easy set.
    baseline
        The objective of a model that has learnt nothing. The tolerance is `epsilon` times this or, without it,
        times the best objective so far.
    on_round
        Called after each iteration. The `Round` that it gets holds that iteration's model.
    """
    # The solver imports the public names, and this function is one of them.
    from spl_framework.solvers.spl import self_paced_learning

    schedule = schedule or Schedule()
    schedule = replace(schedule, warm_up=max(schedule.warm_up, 1))  # There are no losses to pace on before a fit.
    weights = np.asarray(sample_weights, np.float64)
    if weights.ndim != 1 or not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise InputError("sample weights must be finite and at least 0, and not all zero")
    fewest = min(schedule.alternations, schedule.max_iterations)
    if not (1 < schedule.mu < np.inf and 0 < schedule.start <= 1 and fewest >= 1):
        raise InputError("the schedule needs a finite mu above 1, start above 0 and up to 1, and counts of at least 1")
    if strata is not None and np.shape(strata) != weights.shape:
        raise InputError(f"strata has shape {np.shape(strata)}; give one class for each of the {len(weights)} samples")
    classes = None if strata is None else np.unique(strata, return_inverse=True)[1]
    run = _LearnerSearch(learner, classes, on_round, weights, baseline, epsilon, seed, schedule.max_iterations)
    return run.solve(lambda run: self_paced_learning(run, schedule))


class _LearnerSearch(Search):
    def __init__(
        self, learner: Any, classes: IntArray | None, on_round: Callable[[Round], None] | None, *settings: Any
    ) -> None:
        super().__init__(*settings)
        self.learner, self.classes, self.on_round = learner, classes, on_round
        self.rounds: list[Round] = []

    def solve(self, algorithm: Callable[[Search], None]) -> Paced:
        converged = self._follow(algorithm)
        return Paced(self._best.model, self._best.objective, converged, self.rounds)

    def strata(self, required: bool = False) -> IntArray | None:
        return self.classes

    def _fit(self, weights: FloatArray) -> Fit:
        return self._checked(self.learner.fit(weights, self.tolerance))

    def _evaluate(self, fit: Fit) -> tuple[Fit, float]:
        refreshed = self._checked(self.learner.refresh(fit.model)) if hasattr(self.learner, "refresh") else fit
        if hasattr(self.learner, "objective"):
            return refreshed, self.learner.objective(fit.model)
        return super()._evaluate(refreshed)

    def _impute(self, model: Any) -> None:
        """A learner's ``refresh`` did that when it gave the true losses."""

    def _report(self, last: Round) -> None:
        self.rounds.append(replace(last, model=None))
        if self.on_round:
            self.on_round(last)

    def _checked(self, fit: Fit) -> Fit:
        n, losses = len(self.sample_weights), np.array(fit.losses, np.float64)
        if losses.shape != (n,) or not np.isfinite(losses.sum() + fit.penalty) or losses.min() < 0:
            raise InputError(
                f"a fit must give a finite penalty and {n} finite losses, each at least 0; "
                "add a constant to losses that can be negative"
            )
        return replace(fit, losses=losses)
