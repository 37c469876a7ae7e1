"""Training: one call from a task and samples to a model."""

import copy
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework.core import limits
from spl_framework.core.errors import InputError, PluginError
from spl_framework.core.history import Run, Step
from spl_framework.core.samples import Sample
from spl_framework.execution.dataset import Dataset
from spl_framework.execution.hosts import one_blas_thread
from spl_framework.files.archive import check_storable
from spl_framework.files.writing import check_writable
from spl_framework.model.trained import Model
from spl_framework.objective.contracts import Iteration
from spl_framework.objective.problem import Pass, Problem, TimeLimitReached
from spl_framework.registry.blame import blamed
from spl_framework.registry.catalogue import check_methods, origin_of, resolve
from spl_framework.tasks.protocols import ChoosesC, Fits, Summarises
from spl_framework.tasks.reading import checked_samples
from spl_framework.training.checkpoint import Checkpoint
from spl_framework.training.record import Record

DEFAULT_C = 100.0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` is the best one so far."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model


def train(
    task: Any,
    samples: Iterable[Sample],
    solver: Any = "spl-plus",
    *,
    qp: Any = "dual",
    C: float | None = None,
    epsilon: float = 1e-3,
    seed: int = 0,
    restarts: int = 1,
    jobs: int = 1,
    scheduler: Any = None,
    time_limit: float | None = None,
    checkpoint: str | PathLike[str] | None = None,
    resume: bool = False,
    on_step: Callable[[Step], None] | None = None,
    report: str | PathLike[str] | None = None,
) -> Model:
    """Minimise F(w) = ½‖w‖² + (C/n) Σ ξᵢ. The task is not changed: the model holds a fitted copy.

    Parameters
    ----------
    task, solver, qp
        Each a name, a class or an object. A name may carry options, as in ``"spl:mu=2,pace=linear"``.
    C
        By default the preset's, or else the task's own.
    epsilon
        The tolerance, as a share of F(0).
    restarts
        Train with the seeds ``seed``, ``seed + 1`` and so on, and keep the lowest objective.
    jobs, scheduler
        The cores to use (0 for all), or a Dask scheduler's address or `Client`. Neither changes the result.
    time_limit
        Seconds after which the best model so far is returned, unconverged.
    checkpoint, resume
        A file to save the run in as it goes, and whether to carry on from it if it exists.
    on_step
        Called after each iteration.
    report
        An HTML file to write on the run. If that fails after training, it warns, and the model is still returned.
    """
    plan = Plan(solver, qp, C, epsilon, seed, restarts, time_limit, Path(checkpoint) if checkpoint else None, resume)
    plan = plan.checked()
    if report:
        check_writable(Path(report), [plan.checkpoint] if plan.checkpoint else [])
    listed = checked_samples(samples, labelled=True)
    with Dataset(fit_task(resolve("task", task), listed), listed, jobs, scheduler) as dataset:
        trained = Training(dataset, plan, on_step).run()
        if report:
            from spl_framework.report.run_page import report_training

            report_training(Path(report), trained.model, trained.run, dataset)
    return trained.model


def fit_task(task: Any, samples: Sequence[Sample]) -> Any:
    """A copy of the task, fitted to its training samples."""
    if not any(sample.weight for sample in samples):
        raise InputError("every sample has weight 0; give some a weight above 0")
    with blamed("task", task, "fit"), one_blas_thread():
        fitted = copy.copy(task)
        if isinstance(fitted, Fits):
            fitted.fit(samples)
        elif hasattr(fitted, "fit"):
            raise TypeError("a task with fit also needs state, restore and state_version, so that it can be saved")
    check_methods("task", fitted)
    with blamed("task", task, "n_features"):
        if not isinstance(length := fitted.n_features, int | np.integer) or length < 1:
            raise TypeError(f"it must be a whole number above 0, not {length!r}")
    if length > limits.MAX_FEATURES:
        raise InputError(f"the model has {length:,} weights, over the limit of {limits.MAX_FEATURES:,}; use fewer")
    return fitted


@dataclass(frozen=True)
class Plan:
    """`train`'s arguments, but for the data and where it lives."""

    solver: Any = "spl-plus"
    qp: Any = "dual"
    C: float | None = None
    epsilon: float = 1e-3
    seed: int = 0
    restarts: int = 1
    time_limit: float | None = None
    checkpoint: Path | None = None
    resume: bool = False

    def checked(self) -> "Plan":
        """Refuse bad values, and make the solver and back end. It is quick, so call it before reading data."""
        C, limit = 1 if self.C is None else self.C, 1 if self.time_limit is None else self.time_limit
        for name, value, kind, least, most, mend in (
            ("C", C, Real, 1e-12, 1e12, "a number above 0, from 1e-12 to 1e12"),
            ("epsilon", self.epsilon, Real, 1e-12, 1 - 1e-12, "a number above 0 and below 1, such as 0.001"),
            ("the seed", self.seed, Integral, 0, math.inf, "a whole number from 0 up"),
            ("restarts", self.restarts, Integral, 1, math.inf, "a whole number from 1 up"),
            ("the time limit", limit, Real, 1e-300, math.inf, "seconds above 0"),
        ):
            if not (isinstance(value, kind) and least <= value <= most):
                shown = f"{value:g}" if isinstance(value, float) else repr(value)
                raise InputError(f"{name} cannot be {shown}; give {mend}")
        if self.resume and not self.checkpoint:
            raise InputError("there is nothing to resume from; add --checkpoint FILE")
        if self.checkpoint:
            check_writable(self.checkpoint)
            if self.checkpoint.exists() and not self.resume:
                raise InputError("this file exists; add --resume to carry on from it, or remove it", self.checkpoint)
        solver, qp = resolve("solver", self.solver), resolve("qp", self.qp)
        check_methods("solver", solver)
        check_methods("qp", qp)
        return replace(self, solver=solver, qp=qp, seed=int(self.seed), restarts=int(self.restarts))


@dataclass(frozen=True)
class Trained:
    """`seconds` leaves out the task's summary."""

    model: Model
    run: Run
    seconds: float


def choose_C(task: Any, samples: Sequence[Sample], given: float | None) -> float:
    with blamed("task", task, "default_C"):
        C = given or origin_of("task", task).preset_C
        return float(C or (task.default_C(samples) if isinstance(task, ChoosesC) else DEFAULT_C))


class Training:
    """One run of a checked plan, with its restarts. The dataset can serve any number of them."""

    def __init__(self, dataset: Dataset, plan: Plan, on_step: Callable[[Step], None] | None = None) -> None:
        self.dataset, self.plan, self.on_step = dataset, plan, on_step
        self.C = choose_C(dataset.task, dataset.samples, plan.C)
        self.probabilistic = getattr(plan.solver, "minimises", None) == "likelihood"
        solver, qp = origin_of("solver", plan.solver), origin_of("qp", plan.qp)
        self.settings = {
            "solver": solver.name,
            "solver_options": solver.options,
            "qp": qp.name,
            "qp_options": qp.options,
            "C": self.C,
            "epsilon": plan.epsilon,
            "seed": plan.seed,
            "restarts": plan.restarts,
            "n_train": len(dataset.samples),
        }
        self.restart, self.best, self.record = 0, Record(), Record()
        self.passes_before = 0.0
        self.checkpoint: Checkpoint | None = None
        self.problem = self._problem(math.inf)
        self.listener_error: Exception | None = None

    def run(self) -> Trained:
        with one_blas_thread():
            self.started = time.monotonic()
            deadline = self.started + (self.plan.time_limit or math.inf)
            stopped = None
            try:
                saved = self._open_checkpoint()
                while self.restart < self.plan.restarts:
                    self._run_restart(deadline, saved)
                    saved = {}
            except (KeyboardInterrupt, TimeLimitReached) as stop:
                stopped = stop
                self._keep_unfinished("interrupted" if isinstance(stop, KeyboardInterrupt) else "time limit")
                if self.best.w is None and isinstance(stop, KeyboardInterrupt):
                    raise
                if self.best.w is None:
                    raise InputError("the time limit passed before there was a model; allow more time") from None
            if isinstance(stopped, KeyboardInterrupt):
                raise Interrupted(self._salvage()) from None
            try:
                return self._finish()
            except KeyboardInterrupt:
                raise Interrupted(self._model(self.best)) from None

    @property
    def passes(self) -> float:
        return self.passes_before + self.problem.passes

    def position(self) -> str:
        """Where the run is, counting what a checkpoint held."""
        restart = f"restart {self.restart + 1}, " * (self.plan.restarts > 1)
        return f"{restart}iteration {len(self.record.history)}"

    def _problem(self, deadline: float) -> Problem:
        return Problem(self.dataset, self.C, self.plan.epsilon, self.plan.seed + self.restart, deadline)

    def _run_restart(self, deadline: float, saved: Mapping[str, Any]) -> None:
        self.passes_before, self.problem = self.passes, self._problem(deadline)
        self.problem._resume(saved.get("solver"), saved.get("w"))
        try:
            with blamed("solver", self.plan.solver, "fit"):
                solution = self.plan.solver.fit(self.problem, self.plan.qp, self._hear)
                w, objective = np.array(solution.w, np.float64), float(solution.objective)
                if w.shape != (self.dataset.length,) or not np.isfinite(w).all():
                    raise ValueError(f"its w is not {self.dataset.length} finite numbers")
        except PluginError:
            if self.listener_error:
                raise self.listener_error from None
            raise
        self.record.w, self.record.objective, self.record.status = w, objective, solution.status
        if self.best.w is None or objective < self.best.objective:
            self.best = self.record
        self.restart, self.record = self.restart + 1, Record()

    def _hear(self, iteration: Iteration) -> None:
        step = self.record.add(iteration, self.problem.n, self.passes, time.monotonic() - self.started)
        if self.checkpoint:
            self.checkpoint.save_if_due(lambda: self._snapshot(iteration))
        if self.on_step:
            try:
                self.on_step(step)
            except Exception as error:  # It passes through the solver, which must not take the blame.
                self.listener_error = error
                raise

    def _snapshot(self, iteration: Iteration) -> tuple[Model, Mapping[str, Any]]:
        self._offer_best_pass()
        leader = self.record if self.record.objective < self.best.objective else self.best
        run = {
            "restart": self.restart,
            "best": self.best.tree(),
            "record": self.record.tree(),
            "passes": self.passes,
            "seconds": time.monotonic() - self.started,
            **({"solver": iteration.state()} if iteration.state else {"w": iteration.w}),
        }
        return replace(self._model(leader), status="running"), run

    def _open_checkpoint(self) -> Mapping[str, Any]:
        if not self.plan.checkpoint:
            return {}
        self.checkpoint = Checkpoint(self.plan.checkpoint, self.dataset, self.settings)
        saved = self.checkpoint.load() if self.plan.checkpoint.exists() else {}
        if "restart" in saved:
            self.restart, self.passes_before = saved["restart"], saved["passes"]
            self.best, self.record = Record.from_tree(saved["best"]), Record.from_tree(saved["record"])
            self.started -= saved["seconds"]
        return saved

    def _offer_best_pass(self) -> None:
        """A w inside an iteration may be better than any that ended one."""
        seen = None if self.probabilistic else self.problem._best_pass()
        if seen and seen[1].w.any():
            self.record.offer(seen[1].w, seen[0])

    def _keep_unfinished(self, status: str) -> None:
        self._offer_best_pass()
        if self.record.objective < self.best.objective:
            self.best = self.record
        self.best.status = status

    def _model(self, record: Record) -> Model:
        assert record.w is not None
        return Model(
            self.dataset.task,
            record.w,
            record.objective,
            status=record.status,
            probabilistic=self.probabilistic,
            oracle_passes=self.passes,
            history=record.history,
            settings=self.settings,
        )

    def _salvage(self) -> Model:
        """The model of an interrupted run. Its summary gives way to a second Ctrl-C, or to workers that were ended."""
        if isinstance(self.dataset.task, Summarises):
            with suppress(KeyboardInterrupt, PluginError):
                return self._finish().model
        return self._model(self.best)

    def _finish(self) -> Trained:
        seconds = time.monotonic() - self.started
        model, dataset, by_step = self._model(self.best), self.dataset, self.best.codes
        final: Pass = self.problem._final_pass(model.w)
        losses = final.slacks
        if self.probabilistic:
            losses = self.problem.sums(model.w).log_sums - self.problem.sums(model.w, truth_only=True).log_sums

        def latents(rows: Iterable[int], iteration: int | None = None) -> list[Any]:
            chosen = np.fromiter(rows, np.int64)
            codes = None if iteration is None else by_step[iteration]
            codes = final.scan.truth.codes if codes is None else codes
            return [h for _, h in dataset.decode(chosen.tolist(), codes[chosen])]

        run = Run(model.w, dataset.samples, model.history, losses, latents)
        if isinstance(dataset.task, Summarises):
            with blamed("task", dataset.task, "summarise"):
                summary = dataset.task.summarise(run)
                check_storable([summary.values, summary.steps])
                notes = summary.steps or [{}] * len(run.history)
                history = [replace(step, notes=note) for step, note in zip(run.history, notes, strict=True)]
            run = replace(run, history=history, summary=summary.values)
        return Trained(replace(model, history=run.history, summary=run.summary), run, seconds)
