"""Self-paced learning for anything that has a loss for each sample and a weighted fit.

A run is a list of stages. A stage is a function that makes one iteration and says whether it has finished.
All that they remember is in `Progress`, so a run can be saved between any two iterations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeAlias

import numpy as np

from spl_framework.core.arrays import AnyArray, BoolArray, FloatArray, IntArray
from spl_framework.core.errors import InputError, PluginError
from spl_framework.core.options import option
from spl_framework.registry.catalogue import load_plugin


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


class Learner(Protocol):
    """A learner with latent values also has ``refresh(model) -> Fit``, which estimates them anew."""

    def fit(self, weights: FloatArray, tolerance: float) -> Fit:
        """Minimise r + Σ weightᵢ·lᵢ to within the tolerance, and give the losses of all samples."""


@dataclass(frozen=True, eq=False)
class Pacing:
    """What a pace function sees.

    Attributes
    ----------
    thresholds
        λ > 0 for each sample. It differs between classes when the easy set is balanced.
    strata
        Each sample's class as a number; all 0 if there are no classes.
    rng
        Gives the same draws at every call within a run.
    """

    losses: FloatArray
    thresholds: FloatArray
    strata: IntArray
    rng: np.random.Generator


Pace: TypeAlias = Callable[[Pacing], FloatArray]
"""Gives each sample a weight from 0 to 1. All must be above 0 once the thresholds are high enough."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How the easy set grows. These are the options of ``spl``."""

    mu: float = option(1.3, "The factor by which K falls at each iteration.", minimum=1.001)
    pace: str = option("hard", "The pace function, which turns losses into sample weights.")
    warm_up: int = option(2, "Iterations on all samples before self-pacing starts.", minimum=1)
    start: float = option(0.5, "The share of samples that are easy at first.", minimum=0.001, maximum=1)
    balance: bool = option(False, "Take the same share of every class.")
    rescale: bool = option(True, "Divide by the number of easy samples, and not by n, when fitting.")
    alternations: int = option(5, "The most rounds of alternate search at one value of K.", minimum=1)
    max_iterations: int = option(500, "Iterations after which the run stops unconverged.", minimum=1)


@dataclass(frozen=True, eq=False)
class Round:
    """One iteration: its model, the objective over all samples, K, and the samples that it trained on."""

    stage: str
    model: Any
    objective: float
    K: float | None
    easy: BoolArray


@dataclass(frozen=True, eq=False)
class Paced:
    """The model with the lowest objective, and every iteration. Only the rounds' models are left out."""

    model: Any
    objective: float
    converged: bool
    rounds: Sequence[Round] = ()


@dataclass
class Progress:
    stage: int = 0
    step: int = 0
    iterations: int = 0
    idle: int = 0
    threshold: float = 0.0
    objective: float = np.inf
    fall: float = np.inf
    best_objective: float = np.inf
    best_model: Any = None
    solved: bool = True
    easy: BoolArray = field(default_factory=lambda: np.empty(0, np.bool_))


Stage: TypeAlias = Callable[["Loop"], bool]


class Loop:
    """`baseline` is the objective of a model that has learnt nothing. It sets the scale of the tolerances."""

    def __init__(
        self,
        learner: Any,
        sample_weights: FloatArray,
        baseline: float | None,
        epsilon: float,
        strata: Callable[[], IntArray | None],
        seed: int,
    ) -> None:
        self.learner, self.sample_weights, self.strata, self.seed = learner, sample_weights, strata, seed
        self.baseline, self.epsilon = baseline, epsilon
        self.progress = Progress()
        self.current: Fit
        self.last: Round

    @property
    def scale(self) -> float:
        if self.baseline is not None:
            return self.baseline
        return self.progress.best_objective if self.progress.iterations else 1.0

    @property
    def tolerance(self) -> float:
        """ε·F(0), and less while F is near F(0): from random latent values, the first falls are all that small."""
        usual = self.epsilon * self.scale
        if self.baseline is None or not self.progress.iterations:
            return usual
        return min(usual, max(0.02 * (self.baseline - self.progress.best_objective), 0.02 * usual))

    def run(self, stages: Sequence[Stage], max_iterations: int, report: Callable[[Round], None]) -> Paced:
        progress = self.progress
        while progress.stage < len(stages) and progress.iterations < max_iterations:
            finished = stages[progress.stage](self)
            progress.iterations += 1
            progress.step += 1
            if finished:
                progress.stage, progress.step, progress.idle = progress.stage + 1, 0, 0
            report(self.last)
        return Paced(progress.best_model, progress.best_objective, progress.stage == len(stages) and progress.solved)

    def fit(self, v: FloatArray | float = 1.0) -> Fit:
        return self.learner.fit(self.sample_weights * v, self.tolerance)

    def refreshed(self, fit: Fit) -> Fit:
        if not hasattr(self.learner, "refresh"):
            return fit
        return replace(self.learner.refresh(fit.model), solved=fit.solved)

    def objective(self, fit: Fit) -> float:
        if hasattr(self.learner, "objective"):
            return self.learner.objective(fit.model)
        return float(fit.penalty + self.sample_weights @ fit.losses)

    def accept(self, fit: Fit, stage: str, easy: BoolArray | None = None) -> None:
        """End an iteration on this fit."""
        progress = self.progress
        self.current = self.refreshed(fit)
        objective = self.objective(self.current)
        progress.fall, progress.objective, progress.solved = progress.objective - objective, objective, fit.solved
        progress.easy = np.ones(len(self.sample_weights), np.bool_) if easy is None else easy
        if objective < progress.best_objective:
            progress.best_objective, progress.best_model = objective, fit.model
        self.last = Round(stage, fit.model, objective, None if easy is None else 1 / progress.threshold, progress.easy)


def warm_up(iterations: int) -> Stage:
    def stage(loop: Loop) -> bool:
        loop.accept(loop.fit(), "warm-up")
        return loop.progress.step + 1 >= iterations

    return stage


def descend(loop: Loop) -> bool:
    """CCCP, or EM: fit on all samples and refresh the latent values, until the objective falls too little.

    A fit is only exact to the tolerance, so one small fall may be its error. It takes two together.
    """
    earlier = loop.progress.fall if loop.progress.step else 0.0
    loop.accept(loop.fit(), "descent")
    return max(earlier, 0) + loop.progress.fall <= loop.tolerance


def anneal(schedule: Schedule) -> Stage:
    """Self-pacing: alternate search at each K, and K ← K/μ, until every sample is in."""
    pace = load_plugin("pace", schedule.pace)

    def stage(loop: Loop) -> bool:
        progress, s = loop.progress, loop.sample_weights
        select = _Selector(loop, schedule, pace)
        v = select.next_threshold(loop.current.losses)
        best: tuple[float, Fit, FloatArray] | None = None
        for _ in range(schedule.alternations):
            fit = loop.fit(v * s.sum() / (s @ v) if schedule.rescale else v)
            paced = float(fit.penalty + s @ (v * (fit.losses - progress.threshold)))
            fall = best[0] - paced if best else np.inf
            if fall > 0:
                best = paced, fit, v
            following = select(fit.losses)
            if fall <= loop.tolerance or np.array_equal(following, v) or not s @ following:
                break
            v = following
        assert best
        loop.accept(best[1], "self-paced", best[2] > 0)
        return bool(progress.easy[s > 0].all())

    return stage


def self_paced(
    learner: Learner,
    sample_weights: FloatArray,
    schedule: Schedule | None = None,
    *,
    strata: AnyArray | None = None,
    baseline: float | None = None,
    epsilon: float = 1e-3,
    seed: int = 0,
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
    """
    schedule = schedule or Schedule()
    weights = np.asarray(sample_weights, np.float64)
    if weights.ndim != 1 or not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise InputError("sample weights must be finite and at least 0, and not all zero")
    if not (schedule.mu > 1 and 0 < schedule.start <= 1 and min(schedule.alternations, schedule.max_iterations) >= 1):
        raise InputError("the schedule needs mu above 1, start above 0 and up to 1, and counts of at least 1")
    if strata is not None and np.shape(strata) != weights.shape:
        raise InputError(f"strata has shape {np.shape(strata)}; give one class for each of the {len(weights)} samples")
    classes = None if strata is None else np.unique(strata, return_inverse=True)[1]
    rounds: list[Round] = []
    loop = _CheckingLoop(learner, weights, baseline, epsilon, lambda: classes, seed)
    stages = [warm_up(schedule.warm_up), anneal(schedule), descend]
    paced = loop.run(stages, schedule.max_iterations, lambda last: rounds.append(replace(last, model=None)))
    return replace(paced, rounds=rounds)


class _CheckingLoop(Loop):
    """For a learner from outside, whose faults would otherwise show as the pace function's."""

    def fit(self, v: FloatArray | float = 1.0) -> Fit:
        return self._checked(super().fit(v))

    def refreshed(self, fit: Fit) -> Fit:
        return self._checked(super().refreshed(fit))

    def _checked(self, fit: Fit) -> Fit:
        n, losses = len(self.sample_weights), np.array(fit.losses, np.float64)
        if losses.shape != (n,) or not np.isfinite(losses.sum() + fit.penalty) or losses.min() < 0:
            raise InputError(
                f"a fit must give a finite penalty and {n} finite losses, each at least 0; "
                "add a constant to losses that can be negative"
            )
        return replace(fit, losses=losses)


class _Selector:
    """The v step: sample weights from losses, at the loop's threshold."""

    def __init__(self, loop: Loop, schedule: Schedule, pace: Pace) -> None:
        self.loop, self.schedule, self.pace = loop, schedule, pace
        self.counted = loop.sample_weights > 0
        strata = loop.strata()
        self.strata = np.zeros(len(self.counted), np.int64) if strata is None else strata
        # Most slacks are often 0, and a threshold of 0 would never grow.
        self.floor = max(0.01 * loop.scale / loop.sample_weights.sum(), 1e-300)

    def next_threshold(self, losses: FloatArray) -> FloatArray:
        """Set this iteration's threshold, past any at which no sample is easy or nothing would change."""
        progress, mu = self.loop.progress, self.schedule.mu
        if progress.step == 0:
            progress.threshold = max(_just_over(losses[self.counted], self.schedule.start), self.floor)
        else:
            progress.threshold *= mu
        settled = progress.step > 0 and abs(progress.fall) <= self.loop.tolerance
        ceiling = 1e12 * max(losses.max(), self.floor, progress.threshold)
        while progress.threshold < ceiling:
            v = self(losses)
            easy = v[self.counted] > 0
            if easy.all() or (easy.any() and not (settled and np.array_equal(v > 0, progress.easy))):
                return v
            progress.threshold *= mu
        raise PluginError(f"pace {self.schedule.pace} leaves samples out however high the threshold is")

    def __call__(self, losses: FloatArray) -> FloatArray:
        pacing = Pacing(losses, self._thresholds(losses), self.strata, np.random.default_rng(self.loop.seed))
        try:
            v = np.asarray(self.pace(pacing), np.float64)
        except Exception as error:
            raise PluginError(f"pace {self.schedule.pace} failed: {type(error).__name__}: {error}") from error
        if v.shape != losses.shape or not 0 <= v.min() <= v.max() <= 1:
            raise PluginError(f"pace {self.schedule.pace} must give one weight from 0 to 1 for each sample")
        return v

    def _thresholds(self, losses: FloatArray) -> FloatArray:
        """Balance the classes if asked. Otherwise lift only a class that is all but shut out, as near w = 0."""
        threshold = self.loop.progress.threshold
        sizes = np.bincount(self.strata, self.counted)
        easy = np.bincount(self.strata, self.counted & (losses <= threshold))
        share = easy.sum() / sizes.sum()
        thresholds = np.full(len(sizes), threshold)
        if len(sizes) > 1 and 0 < share < 1:
            for stratum in np.flatnonzero((sizes > 0) & (self.schedule.balance | (easy < 0.1 * share * sizes))):
                own = losses[self.counted & (self.strata == stratum)]
                thresholds[stratum] = max(_just_over(own, share), self.floor)
        return thresholds[self.strata]


def _just_over(losses: FloatArray, share: float) -> float:
    """A threshold that just over this share of the losses are under."""
    rank = min(int(share * len(losses)), len(losses) - 1)
    return float(np.partition(losses, rank)[rank]) * (1 + 1e-9)
