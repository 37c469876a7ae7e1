"""The one way to train: from a task and samples to a model."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from spl_framework.core.errors import warn
from spl_framework.core.history import Run, Step
from spl_framework.core.samples import Sample
from spl_framework.execution.dataset import Dataset
from spl_framework.files.writing import check_writable
from spl_framework.model.trained import Model
from spl_framework.registry.catalogue import resolve
from spl_framework.tasks.reading import checked_samples
from spl_framework.training.listeners import Listeners
from spl_framework.training.plan import DEFAULT_C, Plan, choose_solver, fit_task
from spl_framework.training.restarts import Training

# With a tolerance above this share of the objective, "converged" says little.
_COARSE_TOLERANCE = 0.25
# At a default C, any small data set that is separable passes that share, with nothing amiss.
_COARSE_AT_DEFAULT_C = 10.0


def train(
    task: Any,
    samples: Iterable[Sample] | Dataset,
    solver: Any = None,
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
    listeners: Sequence[Any] = (),
) -> Model:
    """Minimise F(w) = ½‖w‖² + (C/n) Σ ξᵢ. The task is not changed: the model holds a fitted copy.

    Parameters
    ----------
    task, solver, qp
        Each a name, a class or an object. A name may carry options, as in ``"spl:mu=2,pace=linear"``.
        The solver is by default the task's own choice, or else ``spl-plus``.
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
    listeners
        Plugins that hear of the run's start, iterations and end, each a name, a class or an object.
    """
    task = resolve("task", task)
    solver = choose_solver(task, solver)
    plan = Plan(solver, qp, C, epsilon, seed, restarts, time_limit, Path(checkpoint) if checkpoint else None, resume)
    plan = plan.checked()
    if report:
        check_writable(Path(report), [plan.checkpoint] if plan.checkpoint else [])
    with Listeners(listeners) as hearing, ExitStack() as stack:
        # The commands and `compare` have fitted the task and computed its features already, and keep them.
        if isinstance(samples, Dataset):
            dataset = samples
        else:
            listed = checked_samples(samples, labelled=True)
            dataset = stack.enter_context(Dataset(fit_task(task, listed), listed, jobs, scheduler))
        model, run = Training(dataset, plan, hearing, on_step).run()
        _warn_if_coarse(model, run, plan)
        if report:
            from spl_framework.report.run_page import report_training

            report_training(Path(report), model, run, dataset)
    return model


def _warn_if_coarse(model: Model, run: Run, plan: Plan) -> None:
    """At a huge C the objective ends far below F(0), which sets the tolerance. A large ε is the user's own choice."""
    share = _COARSE_AT_DEFAULT_C if plan.C in (None, DEFAULT_C) else _COARSE_TOLERANCE
    if model.converged and 0 < model.objective < min(plan.epsilon, Plan.epsilon) * run.baseline / share:
        finer = 10 ** math.floor(math.log10(model.objective / run.baseline / 10))
        warn(
            "the objective is so far below that of w = 0 that the tolerance is a large share of it, and it may be far "
            f"from its minimum; lower C, or lower epsilon to {max(finer, 1e-12):g} or less"
        )
