"""Solvers × C × seeds × folds on one task."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from spl_framework.core.errors import InputError
from spl_framework.core.samples import Sample
from spl_framework.execution.dataset import job_count
from spl_framework.experiments.comparison import FILE_NAMES, Comparison
from spl_framework.experiments.equal_passes import counting_on, restart_cheaper, starts_differ
from spl_framework.experiments.runs import Job
from spl_framework.experiments.scheduling import OnRun, run_all
from spl_framework.experiments.splits import Split, assign_folds, cut
from spl_framework.experiments.store import Store
from spl_framework.files.writing import check_writable
from spl_framework.registry.catalogue import origin_of, resolve
from spl_framework.tasks.reading import checked_samples
from spl_framework.training.plan import Plan, choose_C, fit_task

DEFAULT_SOLVERS = ("cccp", "spl", "spl-plus")
MAX_RUNS = 100_000
_PARTS_TO_PICK_BY = 5


def compare(
    task: Any,
    samples: Iterable[Sample],
    solvers: Sequence[Any] = DEFAULT_SOLVERS,
    *,
    test: Iterable[Sample] | Callable[[Any], Iterable[Sample] | None] | None = None,
    C: float | Iterable[float] | None = None,
    seeds: int = 1,
    folds: int = 1,
    pick_C: bool = False,
    equal_passes: bool = False,
    qp: Any = "dual",
    epsilon: float = 1e-3,
    seed: int = 0,
    time_limit: float | None = None,
    jobs: int = 1,
    scheduler: Any = None,
    out: str | PathLike[str] | None = None,
    on_run: OnRun | None = None,
    command: str | None = None,
) -> Comparison:
    """Train every solver at every C, seed and fold. One seed gives every solver the same first latent values.

    A run that fails is recorded and the others go on. If all fail, the first failure is raised.

    Parameters
    ----------
    samples
        A generator is not started until the other arguments have been checked.
    solvers
        Names, classes or objects, as for `train`. The others are measured against the first.
    test
        Samples to score every model on, or a function that reads them, given the fitted task.
        Without them, each fold's held-out part is its test data.
    seeds
        How many, from `seed` up. `seed` also cuts the folds.
    folds
        Cross-validate in this many parts. 1 trains on all the samples.
    pick_C
        For each solver and fold, also pick the C with the lowest loss on a fifth of the training part.
    equal_passes
        At each C, seed and fold, give every solver the oracle passes that the costliest used. The others spend them
        on restarts and keep the lowest objective. It changes nothing if the first latent values are not random.
    jobs, scheduler
        Runs at a time (0 for one a core), or a Dask scheduler's address or `Client`. Neither changes the result.
    out, command
        A folder for the tables and the page, and a command for the page to show. Saved runs are not made again.
    on_run
        Called with each `Outcome`, the number of runs ended and their total, perhaps from another thread.
    """
    values = [] if C is None else _listed(C)
    shared = Plan(qp=qp, epsilon=epsilon, seed=seed, time_limit=time_limit)
    grid = Grid(solvers, values, seeds, folds, pick_C, shared, equal_passes)
    grid.plans()
    job_count(jobs)
    store = None if out is None else Store(Path(out))
    for name in FILE_NAMES if out is not None else ():
        check_writable(Path(out or "", name))
    task, listed = resolve("task", task), checked_samples(samples, labelled=True)
    fitted = fit_task(task, listed)
    test = test(fitted) if callable(test) else test
    scored = {} if test is None else {"test": checked_samples(test, labelled=True)}
    comparison = grid.run(Split(task, listed, scored, fitted=fitted), jobs, scheduler, store, on_run)
    if out is not None:
        comparison.save(out, command)
    return comparison


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


@dataclass(frozen=True)
class Grid:
    """`compare`'s arguments, but for the data and where it runs. `shared` holds what all plans have in common."""

    solvers: Sequence[Any]
    C: Sequence[float]
    seeds: int = 1
    folds: int = 1
    pick_C: bool = False
    shared: Plan = Plan()  # noqa: RUF009
    equal_passes: bool = False

    def plans(self) -> dict[str, Plan]:
        """Refuse bad values, and give each solver's plan under its label. It is quick, so call it before reading."""
        solvers = _listed(self.solvers)
        for name, count in (("solvers", len(solvers)), ("seeds", self.seeds), ("folds", self.folds)):
            if not isinstance(count, Integral) or count < 1:
                raise InputError(f"the number of {name} cannot be {count!r}; give a whole number from 1 up")
        if (runs := len(solvers) * max(len(self.C), 1) * self.seeds * self.folds) > MAX_RUNS:
            raise InputError(f"{runs:,} runs are over the limit of {MAX_RUNS:,}; give fewer seeds, folds or values")
        for C in self.C:
            replace(self.shared, solver=solvers[0], C=C).checked()
        if self.pick_C and len(set(self.C)) < 2:
            raise InputError("there is no C to pick from; give two or more, as in -C 10 -C 100")
        plans: dict[str, Plan] = {}
        for number, solver in enumerate(solvers, 1):
            plan = replace(self.shared, solver=solver).checked()
            label = solver if isinstance(solver, str) else origin_of("solver", plan.solver).name
            plans[f"{label} ({number})" if label in plans and not isinstance(solver, str) else label] = plan
        return plans

    def jobs(self, splits: Iterable[Split]) -> list[Job]:
        plans = self.plans()
        return [
            Job(split, label, replace(plan, C=C, seed=int(plan.seed) + offset))
            for split in splits
            for C in sorted(set(map(float, self.C)))
            for offset in range(self.seeds)
            for label, plan in plans.items()
        ]

    def run(self, whole: Split, jobs: int, scheduler: Any, store: Store | None, on_run: OnRun | None) -> Comparison:
        """`whole` has all the training samples, and its fitted task."""
        # A task's own C may depend on the samples, and the folds must share one.
        grid = replace(self, C=self.C or [choose_C(whole.fitted, whole.train, None)])
        splits = self._folds(whole)
        final = grid.jobs(splits)
        trials = grid.jobs(self._trial(whole.fitted, split) for split in splits) if self.pick_C else []
        restarting = bool(self.equal_passes) and starts_differ(whole.fitted, whole.train)
        outcomes, reused = run_all(final + trials, jobs, scheduler, store, on_run)
        if restarting:
            finished = dict(zip(final + trials, outcomes, strict=True))
            restarted, made = restart_cheaper(finished, jobs, scheduler, store, counting_on(on_run, len(finished)))
            outcomes, reused = list((finished | restarted).values()), max(reused - made, 0)
        origin, plan = origin_of("task", whole.task), final[0].plan
        settings = {
            "task": origin.name,
            "task_options": dict(origin.options),
            "qp": origin_of("qp", plan.qp).name,
            "epsilon": plan.epsilon,
            "seed": plan.seed,
            "seeds": int(self.seeds),
            "folds": int(self.folds),
            "n_samples": len(whole.train),
            "equal_passes": bool(self.equal_passes),
            "restarted": restarting,
        }
        return Comparison(outcomes[: len(final)], outcomes[len(final) :], settings, reused)

    def _folds(self, whole: Split) -> list[Split]:
        if self.folds == 1:
            return [whole]
        folds, splits = assign_folds(whole.fitted, whole.train, self.folds, self.shared.seed), []
        for fold in range(self.folds):
            train, held = cut(whole.train, folds == fold)
            splits.append(
                Split(whole.task, train, {"held_out" if whole.scored else "test": held, **whole.scored}, fold + 1)
            )
        return splits

    def _trial(self, fitted: Any, split: Split) -> Split:
        train, held = cut(split.train, assign_folds(fitted, split.train, _PARTS_TO_PICK_BY, self.shared.seed) == 0)
        return Split(split.task, train, {"held_out": held}, split.fold)
