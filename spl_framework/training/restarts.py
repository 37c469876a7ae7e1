"""One training run: its restarts, its checkpoints, and the model that it leaves however it ends."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from spl_framework.core.arrays import FloatArray
from spl_framework.core.best import Best
from spl_framework.core.errors import InputError, PluginError
from spl_framework.core.history import Run, Step
from spl_framework.execution.blas import one_blas_thread
from spl_framework.execution.dataset import Dataset
from spl_framework.files.archive import check_storable
from spl_framework.model.suspects import count_by_class, find_suspects
from spl_framework.model.trained import Model
from spl_framework.objective.contracts import Iteration
from spl_framework.objective.oracle import Oracle, TimeLimitReached
from spl_framework.objective.problem import Problem
from spl_framework.registry.blame import blamed
from spl_framework.registry.catalogue import origin_of
from spl_framework.tasks.protocols import Summarises
from spl_framework.training.checkpoint import Checkpoint
from spl_framework.training.listeners import Listeners
from spl_framework.training.plan import Plan, choose_C
from spl_framework.training.record import Record


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` is the best one so far."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model


class Training:
    """`record` is the restart that is running, and `kept` the best of those that have ended."""

    def __init__(
        self, dataset: Dataset, plan: Plan, listeners: Listeners, on_step: Callable[[Step], None] | None
    ) -> None:
        self.dataset, self.plan, self.listeners, self.on_step = dataset, plan, listeners, on_step
        self.C = choose_C(dataset.task, dataset.samples, plan.C)
        self.probabilistic = getattr(plan.solver, "minimises", None) == "likelihood"
        self.trimmed = getattr(plan.solver, "minimises", None) == "trimmed"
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
        self.restart, self.kept, self.record = 0, Record(), Record()
        self.passes_before, self.started = 0.0, time.monotonic()
        self.checkpoint: Checkpoint | None = None
        self.oracle = Oracle(dataset, self.started + (plan.time_limit or math.inf))
        self.problem = Problem(self.oracle, self.C, plan.epsilon, plan.seed)
        self.on_step_error: Exception | None = None

    def run(self) -> tuple[Model, Run]:
        self.listeners.start(self.dataset.task, self.settings)
        with one_blas_thread():
            try:
                saved = self._open_checkpoint()
                while self.restart < self.plan.restarts:
                    self._run_restart(saved)
                    saved = {}
            except TimeLimitReached:
                if not self._keep_unfinished("time limit"):
                    raise InputError("the time limit passed before there was a model; allow more time") from None
            except KeyboardInterrupt:
                if not self._keep_unfinished("interrupted"):
                    raise
                raise Interrupted(self._salvage()) from None
            try:
                return self._finish()
            except KeyboardInterrupt:
                raise Interrupted(self._finish_unsummarised()) from None

    @property
    def passes(self) -> float:
        return self.passes_before + self.problem.passes

    def _run_restart(self, saved: Mapping[str, Any]) -> None:
        self.passes_before, self.oracle = self.passes, Oracle(self.dataset, self.oracle.deadline, self._hear_pass)
        seed, resumed = self.plan.seed + self.restart, (saved.get("solver"), saved.get("w"))
        self.problem = Problem(self.oracle, self.C, self.plan.epsilon, seed, *resumed, self._hear_objective)
        try:
            with blamed("solver", self.plan.solver, "fit"):
                solution = self.plan.solver.fit(self.problem, self.plan.qp, self._hear_iteration)
                w = np.array(solution.w, np.float64)
                if w.shape != (self.dataset.length,) or not np.isfinite(w).all():
                    raise ValueError(f"its w is not {self.dataset.length} finite numbers")
                self.record.best, self.record.status = Best(w, float(solution.objective)), solution.status
        except PluginError:
            if self.on_step_error:
                raise self.on_step_error from None
            raise
        self.restart, self.kept, self.record = self.restart + 1, self._leader(), Record()

    def _leader(self) -> Record:
        better = self.kept.best.model is None or self.record.best.objective < self.kept.best.objective
        return self.record if better else self.kept

    def _hear_pass(self) -> None:
        self.listeners.tell("splf_pass_ended", passes=self.passes)

    def _hear_objective(self, w: FloatArray, objective: float) -> None:
        """If the run is cut short, a w from inside an iteration may be better than any that ended one."""
        if not (self.probabilistic or self.trimmed) and w.any():
            self.record.best.offer(w, objective)

    def _hear_iteration(self, iteration: Iteration) -> None:
        if self.trimmed:  # Its answer is its last iteration.
            self.record.best = Best()
        step = self.record.add(iteration, self.problem.n, self.passes, time.monotonic() - self.started)
        if self.checkpoint:
            self.checkpoint.save_if_due(lambda: self._snapshot(iteration))
        self.listeners.tell(
            "splf_iteration_ended", step=step, restart=self.restart + 1, number=len(self.record.history)
        )
        if self.on_step:
            try:
                self.on_step(step)
            except Exception as error:  # It passes through the solver, which must not take the blame.
                self.on_step_error = error
                raise

    def _snapshot(self, iteration: Iteration) -> tuple[Model, Mapping[str, Any]]:
        run = {
            "restart": self.restart,
            "kept": self.kept.tree(),
            "record": self.record.tree(),
            "passes": self.passes,
            "seconds": time.monotonic() - self.started,
            **({"solver": iteration.state()} if iteration.state else {"w": iteration.w}),
        }
        return replace(self._model(self._leader()), status="running"), run

    def _open_checkpoint(self) -> Mapping[str, Any]:
        if not self.plan.checkpoint:
            return {}
        self.checkpoint = Checkpoint(self.plan.checkpoint, self.dataset, self.settings)
        saved = self.checkpoint.load() if self.plan.checkpoint.exists() else {}
        if "restart" in saved:
            self.restart, self.passes_before = saved["restart"], saved["passes"]
            self.kept, self.record = Record.from_tree(saved["kept"]), Record.from_tree(saved["record"])
            self.started -= saved["seconds"]
        return saved

    def _keep_unfinished(self, status: str) -> bool:
        self.kept = replace(self._leader(), status=status)
        return self.kept.best.model is not None

    def _model(self, record: Record) -> Model:
        return Model(
            self.dataset.task,
            record.best.model,
            record.best.objective,
            status=record.status,
            probabilistic=self.probabilistic,
            oracle_passes=self.passes,
            history=record.history,
            settings=self.settings,
            trimmed=self.trimmed,
        )

    def _salvage(self) -> Model:
        """The model of an interrupted run. Its summary gives way to a second Ctrl-C, or to workers that were ended."""
        if self.trimmed or isinstance(self.dataset.task, Summarises):
            with suppress(KeyboardInterrupt, PluginError):
                return self._finish()[0]
        return self._finish_unsummarised()

    def _finish_unsummarised(self) -> Model:
        model = self._model(self.kept)
        self.listeners.tell("splf_training_ended", model=model, run=None)
        return model

    def _finish(self) -> tuple[Model, Run]:
        model, task = self._model(self.kept), self.dataset.task
        run = self._describe(model)
        if self.trimmed and model.history:
            out = ~model.history[-1].easy & (self.problem.sample_weights > 0)
            suspects = tuple(find_suspects(self.dataset, model.w, out, self.problem.doubts(model.w)))
            model = replace(model, suspects=suspects, left_out=count_by_class(self.dataset, out))
        if isinstance(task, Summarises):
            with blamed("task", task, "summarise"):
                summary = task.summarise(run)
                check_storable([summary.values, summary.steps])
                notes = summary.steps or [{}] * len(run.history)
                history = [replace(step, notes=note) for step, note in zip(run.history, notes, strict=True)]
            run = replace(run, history=history, summary=summary.values)
            model = replace(model, history=history, summary=summary.values)
        self.listeners.tell("splf_training_ended", model=model, run=run)
        return model, run

    def _describe(self, model: Model) -> Run:
        seconds = time.monotonic() - self.started
        problem, dataset, by_step = self.problem, self.dataset, self.kept.codes
        self.oracle.deadline, self.oracle.on_pass = math.inf, None
        final = self.oracle.ask(model.w, None, tight=False)
        if self.probabilistic:
            losses, at_zero = problem.log_losses(model.w), problem.log_losses(np.zeros(problem.n_features))
            baseline = float(problem.C / problem.n * (problem.sample_weights @ at_zero))
        else:
            losses, baseline = final.slacks, problem.zero_objective

        def latents(rows: Iterable[int], iteration: int | None = None) -> list[Any]:
            chosen = np.fromiter(rows, np.int64)
            codes = None if iteration is None else by_step[iteration]
            codes = final.codes if codes is None else codes
            return [h for _, h in dataset.decode(chosen.tolist(), codes[chosen])]

        return Run(model.w, dataset.samples, model.history, losses, latents, seconds=seconds, baseline=baseline)
