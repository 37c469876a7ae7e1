"""What the searches on a `Problem` share: events out, saved state in."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self

from spl_framework.core.arrays import FloatArray, IntArray
from spl_framework.core.best import Best
from spl_framework.core.errors import InputError
from spl_framework.objective.anchors import Anchors
from spl_framework.objective.contracts import CONVERGED, ITERATION_LIMIT, Emit, Iteration, Solution
from spl_framework.objective.problem import Problem
from spl_framework.pacing.search import Fit, Round, Search

# Where one sample can weigh more than the tolerance, a step's error can hide a latent value that is about to change,
# and one change can set off others. Such a run ends at this share of the tolerance.
_FINER = 0.1
_SAVED = ("K", "easy", "seed", "_stages", "_falls", "_objective", "_iterations", "_solved")


class ProblemSearch(Search):
    def __init__(self, problem: Problem, emit: Emit, baseline: float, max_iterations: int) -> None:
        seed = int(problem.rng.integers(2**31))
        super().__init__(problem.sample_weights, baseline, problem.epsilon, seed, max_iterations)
        self._problem, self._emit = problem, emit
        self._trained_on: Anchors | None = None

    def solve(self, algorithm: Callable[[Self], None]) -> Solution:
        """Run an algorithm, from the checkpoint if one is being resumed, and give its best w."""
        if saved := self._problem.saved:
            vars(self).update({name: saved[name] for name in _SAVED}, _best=Best(**saved["best"]))
            self._restore(saved["own"])
            self._last = self._fit_at(saved["w"])
        converged = self._follow(algorithm)
        return Solution(self._best.model, self._best.objective, CONVERGED if converged else ITERATION_LIMIT)

    @property
    def converged(self) -> bool:
        if self._problem.convex and self._solved and self._stages[-1:] == ["descent"]:
            return True  # With nothing to impute, one solved step on all samples is the minimum.
        # The first step of a descent is never a fine one.
        return super().converged and (not self._few_samples or self._stages[-2:-1] == ["descent"])

    @property
    def _few_samples(self) -> bool:
        return self._problem.C / self._problem.n > self._problem.epsilon * self.scale

    @property
    def _last_tolerance(self) -> float:
        return self.tolerance * (_FINER if self._few_samples else 1)

    @property
    def _step_tolerance(self) -> float:
        nearly_done = self._stages[-1:] == ["descent"] and self.fall <= self.tolerance
        return self._last_tolerance if nearly_done else self.tolerance

    def strata(self, required: bool = False) -> IntArray | None:
        lacks = f"task {self._problem.task_name} has no classes (no method stratum)"
        settle(required, "balance", lacks if self._problem.strata is None else None)
        return self._problem.strata

    def _report(self, last: Round) -> None:
        def state() -> Mapping[str, Any]:
            shared = {name: getattr(self, name) for name in _SAVED}
            return {**shared, "w": last.model, "best": vars(self._best), "own": self._state()}

        self._emit(Iteration(last.model, last.objective, last.stage, last.K, last.easy, self._trained_on, state))

    @abstractmethod
    def _fit_at(self, w: FloatArray) -> Fit:
        """w with its true losses."""

    @abstractmethod
    def _state(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def _restore(self, state: Mapping[str, Any]) -> None: ...


def settle(choice: bool | None, option: str, obstacle: str | None) -> bool:
    """Settle an option that is on, off, or (None) on where nothing stands in its way."""
    if choice and obstacle:
        raise InputError(f"the solver's option {option} cannot be used: {obstacle}; leave it out")
    return obstacle is None if choice is None else choice
