"""A solver reports the truth, descends where it says so, and finds the optimum of a problem that is convex."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import strategies

from spl_framework.core.arrays import BoolArray, FloatArray
from spl_framework.objective.contracts import CONVERGED, Iteration, Solution
from spl_framework.registry.catalogue import resolve
from spl_framework.testing.laws import Broken, Case, law
from spl_framework.testing.solving.tables import EPSILON, SolvingBench, Table, tables, through_a_file, weightings
from spl_framework.testing.values import brief, number

# One tolerance each for the last convex step, the rule that stops the run, and a slow last approach.
_TOLERANCES_WHEN_CONVERGED = 3
_SHARE_WHEN_UNCONVERGED = 0.1


@dataclass(frozen=True)
class Training(Case):
    table: Table
    weights: FloatArray
    qp: str

    def shown(self) -> dict[str, str]:
        return self.table.shown() | {"sample weights": brief(self.weights), "back end": self.qp}


class Fitted:
    """One run of the solver. `state` is that of iteration `keep`, as a checkpoint would hold it."""

    def __init__(self, bench: SolvingBench, case: Training, saved: Any = None, keep: int | None = None) -> None:
        self.case, self.likelihood = case, getattr(bench.plugin, "minimises", None) == "likelihood"
        self.trimmed = getattr(bench.plugin, "minimises", None) == "trimmed"
        self.iterations: list[Iteration] = []
        self.state: Any = None

        def emit(iteration: Iteration) -> None:
            if len(self.iterations) == keep and iteration.state:
                self.state = through_a_file(iteration.state())
            self.iterations.append(replace(iteration, w=np.array(iteration.w)))

        problem = case.table.problem(case.weights.tolist(), saved)
        self.solution: Solution = bench.plugin.fit(problem, resolve("qp", case.qp), emit)
        self.baseline = self.objective(np.zeros(problem.n_features))
        self.tolerance, self.rounding = EPSILON * self.baseline, 1e-6 * self.baseline

    def kept(self, report: Iteration | Solution) -> BoolArray:
        """The samples that an objective covers. A solution's are those of the last iteration."""
        easy = (report if isinstance(report, Iteration) else self.iterations[-1]).easy
        return (
            np.asarray(easy, np.bool_)
            if self.trimmed and easy is not None
            else np.ones_like(self.case.weights, np.bool_)
        )

    def objective(self, w: FloatArray, kept: BoolArray | bool = True) -> float:
        table = self.case.table
        losses = table.surprises(w) if self.likelihood else np.where(kept, table.slacks(w), table.slacks(0 * w))
        return table.objective(w, self.case.weights, losses)


def _fitted(bench: SolvingBench, case: Training) -> Fitted:
    """The laws draw the same cases from one seed, so they can share their runs."""
    key = repr(case)
    if key not in bench.runs:
        bench.runs[key] = Fitted(bench, case)
    return bench.runs[key]


def _trainings(most_latents: int = 3, zeros: bool = True) -> Callable[[Any], strategies.SearchStrategy[Training]]:
    def for_table(table: Table) -> strategies.SearchStrategy[Training]:
        weights = weightings(len(table.labels), zeros).filter(np.any)
        back_ends = strategies.sampled_from(("dual", "dual", "dual", "osqp"))
        return strategies.builds(Training, strategies.just(table), weights, back_ends)

    return lambda _: tables(most_latents).flatmap(for_table)


_law = functools.partial(law, methods=("fit",), share=0.5)


@_law("objective", _trainings())
def true_objective(bench: SolvingBench, case: Training) -> None:
    """Each objective reported is the true one at its w, over all samples.

    Usual cause: It is the convex step's bound, with stale latent values, or covers the easy samples only. Report
    problem.objective(w); for EM's objective, set minimises = "likelihood". With minimises = "trimmed", a sample
    outside the easy set counts with its slack at w = 0.
    """
    run, length = _fitted(bench, case), case.table.features.shape[3]
    if not run.iterations:
        raise Broken("fit never called emit, so the run has no history, progress or checkpoints.", {})
    reports: list[tuple[str, Iteration | Solution]] = [(f"Iteration {n}", it) for n, it in enumerate(run.iterations, 1)]
    for name, report in [*reports, ("The solution", run.solution)]:
        if np.shape(report.w) != (length,) or not np.isfinite(report.w).all():
            raise Broken(f"{name} has a w that is not {length} finite numbers.", {"its w": brief(report.w)})
        if (
            not abs(report.objective - (true := run.objective(report.w, run.kept(report))))
            <= run.rounding + 1e-6 * true
        ):
            values = {"its w": brief(report.w), "it reports": number(report.objective), "true value": number(true)}
            raise Broken(f"{name} reports an objective that is not that of its w.", values)


@_law("best-iterate", _trainings(), needs=("objective",))
def best_iterate(bench: SolvingBench, case: Training) -> None:
    """The solution is the iteration with the lowest objective or, if the solver trims, the last.

    Usual cause: The last w is returned. The objective need not fall at every iteration, so keep the best.
    """
    run = _fitted(bench, case)
    if run.trimmed:
        if not np.array_equal(run.solution.w, last := run.iterations[-1].w):
            values = {"returned": brief(run.solution.w), "last": brief(last)}
            raise Broken("The solution is not the last iteration, whose easy set names the suspects.", values)
    elif run.solution.objective > (lowest := min(each.objective for each in run.iterations)) + run.rounding:
        values = {"returned": number(run.solution.objective), "lowest": number(lowest), **_history(run.iterations)}
        raise Broken("The solution is worse than an earlier iteration.", values)


@_law("descent", _trainings(), needs=("objective",))
def descent(bench: SolvingBench, case: Training) -> None:
    """The objective rises by no more than the tolerance between iterations of the stage "descent".

    Usual cause: The latent values are not imputed with the last w, or the convex step is solved too loosely. If the
    method is not meant to descend, give its iterations another stage.
    """
    run = _fitted(bench, case)
    for count, (before, after) in enumerate(itertools.pairwise(run.iterations), 2):
        rise = after.objective - before.objective
        if before.stage == after.stage == "descent" and rise > run.tolerance + run.rounding:
            values = {"rise": number(rise), "tolerance": number(run.tolerance), **_history(run.iterations[:count])}
            raise Broken(f"Iteration {count} raised the objective.", values)


@_law("all-samples", _trainings(), needs=("objective",))
def all_samples(bench: SolvingBench, case: Training) -> None:
    """A run that converges ends with every sample in or, if the solver trims, with some.

    Usual cause: The rule that stops the run looks at the objective alone, and not at the easy set as well.
    """
    run = _fitted(bench, case)
    easy = run.iterations[-1].easy
    enough = np.any if run.trimmed else np.all
    if run.solution.status == CONVERGED and easy is not None and not enough(np.asarray(easy)[case.weights > 0]):
        raise Broken("The run converged with samples left out.", {"last easy set": brief(easy)})


@_law("optimum", _trainings(1, zeros=False), needs=("objective",))
def optimum(bench: SolvingBench, case: Training) -> None:
    """With one latent value, the objective is that of an independent solve.

    Usual cause: problem.sample_weights is not passed on, or the run says that it has converged too soon.
    """
    run, table = _fitted(bench, case), case.table
    kept = run.kept(run.solution)
    weights = case.weights * kept
    best = table.likeliest(weights) if run.likelihood else table.best_margins(table.truths[:, 0], weights, False)
    found, converged = run.solution, run.solution.status == CONVERGED
    allowed = _TOLERANCES_WHEN_CONVERGED * run.tolerance if converged else _SHARE_WHEN_UNCONVERGED * run.baseline
    if found.objective > run.objective(best, kept) + allowed:
        values = {
            "its objective": f"{number(found.objective)}, at w = {brief(found.w)} ({found.status})",
            "reachable": f"{number(run.objective(best, kept))}, at w = {brief(best)}",
        }
        clues = ["a sample's weight is not 1: problem.sample_weights is ignored"] if (case.weights != 1).any() else []
        raise Broken(f"The objective is more than {number(allowed)} above the minimum.", values, clues)


@_law("zero-weights", _trainings(1), needs=("optimum",))
def zero_weights(bench: SolvingBench, case: Training) -> None:
    """Samples of weight 0 do not move that optimum.

    Usual cause: The easy set or the step is made of ones, and is not multiplied by problem.sample_weights.
    """
    optimum.test(bench, case)


@_law("repeatable", _trainings(), needs=("objective",), share=0.2)
def repeatable(bench: SolvingBench, case: Training) -> None:
    """One seed gives one result.

    Usual cause: A random choice that does not come from problem.rng, or something kept on the solver between runs.
    """
    _require_same("Two runs from one seed differ.", _fitted(bench, case), Fitted(bench, case))


@_law("resuming", _trainings(), needs=("repeatable",), share=0.2)
def resuming(bench: SolvingBench, case: Training) -> str:
    """A run resumed from an iteration's state ends at the same w.

    Usual cause: The state leaves something out: a counter, the best w so far, or the solve's own state.
    """
    middle = (len(_fitted(bench, case).iterations) - 1) // 2
    straight = Fitted(bench, case, keep=middle)
    if straight.state is None:
        return "with no state to resume from"
    _require_same(
        f"A run resumed after iteration {middle + 1} ends elsewhere.", straight, Fitted(bench, case, straight.state)
    )
    return "resumed"


def _require_same(fault: str, first: Fitted, second: Fitted) -> None:
    if not np.allclose(first.solution.w, second.solution.w, 1e-9, 1e-9):
        raise Broken(fault, {"first w": brief(first.solution.w), "second w": brief(second.solution.w)})


def _history(iterations: Sequence[Iteration]) -> dict[str, str]:
    return {"last objectives": brief([each.objective for each in iterations[-8:]])}


LAWS = (true_objective, best_iterate, descent, all_samples, optimum, zero_weights, repeatable, resuming)
