"""One run of an experiment, and the bench that keeps a split's features from run to run."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from spl_framework.core.errors import InputError, SplfError
from spl_framework.core.history import Run, Step
from spl_framework.core.samples import Results
from spl_framework.execution.blas import one_blas_thread
from spl_framework.execution.dataset import Dataset
from spl_framework.experiments.splits import Split
from spl_framework.model.trained import Model
from spl_framework.objective.oracle import TimeLimitReached
from spl_framework.registry.blame import blamed
from spl_framework.registry.hooks import hookimpl
from spl_framework.tasks.outputs import metrics_of
from spl_framework.training.listeners import RunKeeper
from spl_framework.training.plan import Plan, fit_task
from spl_framework.training.train import train

# More than a comparison can have seeds, so that no two of its runs share a restart.
_RESTART_STRIDE = 1_000_000


@dataclass(frozen=True, eq=False)
class Job:
    """`solver` is the name to show. The plan is checked, and has its C."""

    split: Split
    solver: str
    plan: Plan
    budget: "Budget | None" = None


@dataclass(frozen=True)
class Outcome:
    """What one run gave. If it failed, `error` says why and there are no figures.

    Attributes
    ----------
    tolerance
        ε times the objective at w = 0. Objectives closer than this are a tie.
    probabilistic, trimmed
        Whether the objective is EM's, or leaves samples out. Neither can be compared with F.
    seconds
        Training alone, without reading, features, compiling or scoring.
    metrics
        The task's metrics for each of "train", "held_out" and "test" that there is.
    held_out_loss
        The weighted mean of the task's loss Δ on the held-out samples.
    curves
        Each number that the task noted of the iterations, such as a motif's Hamming distance.
    starts, kept_seed
        With equal passes, how many starts were made, and the seed of the one that the figures describe if it is a
        restart. `oracle_passes` and `seconds` count them all.
    """

    solver: str
    C: float
    seed: int
    fold: int
    status: str = "failed"
    objective: float | None = None
    tolerance: float | None = None
    probabilistic: bool = False
    n_train: int = 0
    iterations: int = 0
    oracle_passes: float = 0.0
    seconds: float = 0.0
    metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    held_out_loss: float | None = None
    curves: Mapping[str, Sequence[float | None]] = field(default_factory=dict, repr=False)
    error: str | None = None
    starts: int = 1
    kept_seed: int | None = None
    trimmed: bool = False


@dataclass(frozen=True)
class Budget:
    """The oracle passes that a job may use in all, and its first start, which has been made."""

    passes: float
    first: Outcome


Figures = dict[str, Any]
"""An `Outcome`'s fields from ``status`` on."""
FIGURE_NAMES = [each.name for each in fields(Outcome) if each.name not in ("solver", "C", "seed", "fold", "error")]


class _Warm(Exception):
    pass


class _PassLimit:
    """Ends a run as a time limit does, with its best model so far."""

    def __init__(self, allowed: float) -> None:
        self.allowed, self.used, self.reached = allowed, 0.0, False

    @hookimpl
    def splf_pass_ended(self, passes: float) -> None:
        self.used, self.reached = passes, passes >= self.allowed
        if self.reached:
            raise TimeLimitReached


class Bench:
    """Holds one split at a time. A run's failure is its answer, so that the other runs go on."""

    def __init__(self) -> None:
        self.datasets: dict[str, Dataset] = {}
        self.failure: SplfError | None = None
        self.warm: set[type] = set()

    def run(self, split: Split | None, plan: Plan, budget: Budget | None = None) -> Figures | SplfError:
        """With no split, the last one serves."""
        if split:
            self.datasets, self.failure, self.warm = {}, None, set()
        try:
            if split:
                task = fit_task(split.task, split.train) if split.fitted is None else split.fitted
                self.datasets = {
                    name: Dataset(task, part) for name, part in {"train": split.train, **split.scored}.items()
                }
            return self.failure or (self._restart(plan, budget) if budget else self._measure(plan))
        except Exception as error:
            failure = error if isinstance(error, SplfError) else SplfError(f"{type(error).__name__}: {error}")
            self.failure = None if self.datasets else failure
            return failure

    def _measure(self, plan: Plan) -> Figures:
        self._warm_up(plan)
        ended = RunKeeper()
        model = self._train(plan, listeners=[ended])
        return self._score(plan, model, ended.run)

    def _restart(self, plan: Plan, budget: Budget) -> Figures:
        """Spend what the first start left. The last restart is cut short where the passes run out."""
        self._warm_up(plan)
        first, best = budget.first, None
        lowest, passes, seconds = first.objective or 0.0, first.oracle_passes, first.seconds
        for restart in itertools.count(1):
            ended, limit = RunKeeper(), _PassLimit(budget.passes - passes)
            seed = plan.seed + restart * _RESTART_STRIDE
            try:
                model = self._train(replace(plan, seed=seed), listeners=[ended, limit])
            except InputError:
                if not limit.reached:
                    raise
                passes += limit.used  # They ran out before there was a model.
                break
            passes, seconds = passes + model.oracle_passes, seconds + ended.run.seconds
            if model.objective < lowest:
                lowest, best = model.objective, (replace(model, status="pass limit") if limit.reached else model, ended)
            if not model.oracle_passes or passes + 1 > budget.passes:
                break
        figures = {name: getattr(first, name) for name in FIGURE_NAMES}
        if best:
            figures = self._score(plan, best[0], best[1].run) | {"kept_seed": best[0].settings["seed"]}
        return figures | {"oracle_passes": float(passes), "seconds": seconds, "starts": restart + 1}

    def _score(self, plan: Plan, model: Model, run: Run) -> Figures:
        results = {
            name: Results(model.w, dataset.samples, dataset.predict(model.w, model.probabilistic), model.summary)
            for name, dataset in self.datasets.items()
        }
        with one_blas_thread():
            return {
                "status": model.status,
                "objective": model.objective,
                "tolerance": plan.epsilon * run.baseline,
                "probabilistic": model.probabilistic,
                "trimmed": model.trimmed,
                "n_train": len(run.samples),
                "iterations": len(model.history),
                "oracle_passes": float(model.oracle_passes),
                "seconds": run.seconds,
                "metrics": {name: metrics_of(model.task, part) for name, part in results.items()},
                "held_out_loss": _mean_loss(model.task, results["held_out"]) if "held_out" in results else None,
                "curves": _curves(model.history),
                "starts": 1,
                "kept_seed": None,
            }

    def _warm_up(self, plan: Plan) -> None:
        """One rough iteration, so that no run's time includes loading compiled code or filling a task's caches."""

        def stop(_: Step) -> None:
            raise _Warm

        if type(plan.solver) not in self.warm:
            self.warm.add(type(plan.solver))
            with suppress(_Warm):
                self._train(replace(plan, epsilon=0.5, time_limit=None), on_step=stop)

    def _train(self, plan: Plan, **more: Any) -> Model:
        return train(self.datasets["train"].task, self.datasets["train"], **vars(plan), **more)


def _mean_loss(task: Any, results: Results) -> float:
    with blamed("task", task, "loss"):
        pairs = zip(results.samples, results.predictions, strict=True)
        losses = [task.loss(sample.x, sample.y, guess.y, guess.h) for sample, guess in pairs]
    weights = [sample.weight for sample in results.samples]
    return float(np.average(losses, weights=weights if any(weights) else None))


def _curves(history: Sequence[Step]) -> dict[str, list[float | None]]:
    def number(value: Any) -> float | None:
        return float(value) if isinstance(value, int | float) else None

    names = dict.fromkeys(name for step in history for name, note in step.notes.items() if number(note) is not None)
    return {name: [number(step.notes.get(name)) for step in history] for name in names}
