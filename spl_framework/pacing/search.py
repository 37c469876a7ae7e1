"""The steps that CCCP, EM and self-paced learning are made of, for any learner."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from spl_framework.core.arrays import BoolArray, FloatArray, IntArray
from spl_framework.core.best import Best

# From random latent values the first falls are all below ε·F(0). So until F has left F(0) behind, the tolerance is
# this share of the progress made, and never less than this share of ε·F(0).
_EARLY_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, with each sample's loss lᵢ ≥ 0 and the penalty r. The objective is r + Σ sᵢlᵢ.

    The best model is kept as it is, so a later fit must not change it.
    `solved` is false if the fit stopped short of its tolerance.
    """

    model: Any
    losses: FloatArray
    penalty: float = 0.0
    solved: bool = True


@dataclass(frozen=True, eq=False)
class Round:
    """One iteration: its model, the objective over all samples, K, and the samples that it trained on."""

    stage: str
    model: Any
    objective: float
    K: float | None
    easy: BoolArray


class _IterationLimit(Exception):
    pass


class Search(ABC):
    """A search for a local minimum of r + Σ sᵢlᵢ. An algorithm is a function that loops over its three steps:
    `impute`, `fit` and `record`.

    A search that is resumed from a checkpoint remembers what it has recorded. So an algorithm whose loops test
    `count`, `K`, `all_easy` and `converged` carries on where it was when it is called again.

    Attributes
    ----------
    sample_weights
        s.
    K
        The self-pacing parameter for the next iteration, or None until the algorithm sets it.
    easy
        The samples of the last self-paced iteration, or None before the first.
    """

    def __init__(
        self, sample_weights: FloatArray, baseline: float | None, epsilon: float, seed: int, max_iterations: int
    ) -> None:
        self.sample_weights, self.seed = sample_weights, seed
        self._baseline, self._epsilon, self._max_iterations = baseline, epsilon, max_iterations
        self._best, self._iterations, self._solved = Best(), 0, True
        self._last: Fit | None
        self._objective: float
        self._start_over()

    def impute(self) -> None:
        """Estimate every sample's latent value under the last model. Before there is one, the first values stand."""
        if self._last:
            self._impute(self._last.model)

    def fit(self, v: FloatArray | float = 1.0) -> Fit:
        """Minimise r + Σ sᵢvᵢlᵢ with the latent values fixed."""
        if self._iterations >= self._max_iterations:
            raise _IterationLimit
        return self._fit(self.sample_weights * v)

    def record(self, stage: str, fit: Fit, K: float | None = None, v: FloatArray | None = None) -> None:
        """End an iteration on this fit: find its true objective, keep it if it is the best, and report it."""
        before = self._objective
        self._last, self._objective = self._evaluate(fit)
        self._stages.append(stage)
        self._falls.append(before - self._objective)
        self._best.offer(fit.model, self._objective)
        self._iterations, self._solved = self._iterations + 1, fit.solved
        easy = np.ones(len(self.sample_weights), np.bool_) if v is None else v > 0
        self.easy: BoolArray | None = self.easy if v is None else easy
        self._report(Round(stage, fit.model, self._objective, K, easy))

    def explore(self) -> None:  # noqa: B027
        """Make any rounds of leave-one-out imputation that the options ask for. Only `MarginSearch` has them."""

    def count(self, stage: str) -> int:
        """The iterations recorded under this stage."""
        return self._stages.count(stage)

    @property
    def losses(self) -> FloatArray:
        """Each sample's true loss under the last model."""
        assert self._last
        return self._last.losses

    @property
    def fall(self) -> float:
        """How far the last iteration lowered the objective."""
        return self._falls[-1]

    @property
    def all_easy(self) -> bool:
        return self.easy is not None and bool(self.easy[self.sample_weights > 0].all())

    @property
    def converged(self) -> bool:
        """Whether the stage "descent" has stopped falling.

        A fit is only exact to the tolerance, so one small fall may be its error. It takes the last two together.
        """
        if self._stages[-1:] != ["descent"]:
            return False
        earlier = self._falls[-2] if self._stages[-2:-1] == ["descent"] else 0.0
        return max(earlier, 0) + self.fall <= self._last_tolerance

    @property
    def scale(self) -> float:
        """The objective of a model that has learnt nothing or, where that is not known, the best so far."""
        if self._baseline is not None:
            return self._baseline
        return self._best.objective if self._iterations else 1.0

    @property
    def tolerance(self) -> float:
        """ε·F(0), and less while F is near F(0)."""
        usual = self._epsilon * self.scale
        if self._baseline is None or not self._iterations:
            return usual
        return min(usual, _EARLY_TOLERANCE * max(self._baseline - self._best.objective, usual))

    @property
    def _last_tolerance(self) -> float:
        """The tolerance to which a run ends."""
        return self.tolerance

    @abstractmethod
    def strata(self, required: bool = False) -> IntArray | None:
        """Each sample's class as a number, if there are classes."""

    def _follow(self, algorithm: Callable[[Self], None]) -> bool:
        """Run an algorithm, and say whether it converged."""
        try:
            algorithm(self)
        except _IterationLimit:
            return False
        return self._solved

    def _start_over(self) -> None:
        """Forget all but the best model."""
        self._stages: list[str] = []
        self._falls: list[float] = []
        self.K: float | None = None
        self._last, self._objective, self.easy = None, math.inf, None

    def _evaluate(self, fit: Fit) -> tuple[Fit, float]:
        """The fit with the losses that its latent values would have if estimated anew, and its objective."""
        return fit, float(fit.penalty + self.sample_weights @ fit.losses)

    @abstractmethod
    def _impute(self, model: Any) -> None: ...

    @abstractmethod
    def _fit(self, weights: FloatArray) -> Fit: ...

    @abstractmethod
    def _report(self, last: Round) -> None: ...
