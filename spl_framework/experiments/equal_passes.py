"""Giving cheaper solvers the oracle passes of a costlier one, to spend on restarts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spl_framework.core.samples import Sample
from spl_framework.experiments.runs import Budget, Job, Outcome
from spl_framework.experiments.scheduling import OnRun, run_all
from spl_framework.experiments.store import Store
from spl_framework.registry.blame import blamed

_LEAST_DRAWS = 1000


def starts_differ(task: Any, samples: Sequence[Sample]) -> bool:
    """Whether the fitted task's first latent values depend on the seed. Few samples are each drawn many times."""
    rng = np.random.default_rng(0)
    with blamed("task", task, "initial_latent"):
        return any(
            not np.array_equal(task.initial_latent(s.x, s.y, rng), task.initial_latent(s.x, s.y, rng))
            for _ in range(1 + _LEAST_DRAWS // len(samples))
            for s in samples
        )


def restart_cheaper(
    finished: Mapping[Job, Outcome],
    jobs: int,
    scheduler: Any,
    store: Store | None,
    on_run: OnRun | None,
    only: str | None = None,
) -> tuple[dict[Job, Outcome], int]:
    """Restart each run until it has used the most passes of any with its split, C and seed.

    `only` names the one solver to restart. It gives the new outcomes of the runs that had passes to spare, and how
    many of those were not in the store.
    """
    budgets: dict[tuple[Any, ...], float] = defaultdict(float)
    for job, run in finished.items():
        budgets[job.split, run.C, run.seed] = max(budgets[job.split, run.C, run.seed], run.oracle_passes)
    work = {
        job: replace(job, budget=Budget(passes, run))
        for job, run in finished.items()
        if run.error is None
        and only in (None, job.solver)
        and (passes := budgets[job.split, run.C, run.seed]) >= run.oracle_passes + 1
    }
    outcomes, reused = run_all(list(work.values()), jobs, scheduler, store, on_run) if work else ([], 0)
    return dict(zip(work, outcomes, strict=True)), len(work) - reused


def counting_on(on_run: OnRun | None, before: int) -> OnRun | None:
    """An `on_run` for a second batch of runs, whose counts follow on from the first's."""
    return on_run and (lambda run, ended, total: on_run(run, before + ended, before + total))
