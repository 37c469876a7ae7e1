"""A back end solves the convex step: checked against the whole primal QP, solved independently."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import strategies

from spl_framework import Anchors, FloatArray, Problem
from spl_framework.objective.contracts import CONVERGED, KeepsState, QPSolution, SharesWeights
from spl_framework.testing.laws import Broken, Case, Law, law
from spl_framework.testing.solving.tables import EPSILON, SolvingBench, Table, tables, through_a_file, weightings
from spl_framework.testing.values import brief, number

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Step:
    """One call of ``solve``. Its anchors are imputed with the weights `towards`."""

    towards: FloatArray
    weights: FloatArray
    tight: bool

    def latents(self, table: Table) -> Any:
        return (table.truths @ self.towards).argmax(axis=1)

    def anchors(self, problem: Problem, previous: Anchors | None) -> Anchors:
        return replace(problem.impute(self.towards, previous), tight=self.tight)


@dataclass(frozen=True)
class Steps(Case):
    table: Table
    steps: Sequence[Step]

    @property
    def tolerance(self) -> float:
        return EPSILON * self.table.C

    def shown(self) -> dict[str, str]:
        return self.table.shown() | {
            f"solve {count}": f"anchors at h = {brief(step.latents(self.table))}, sample_weights = "
            f"{brief(step.weights)}, tolerance = {self.tolerance:g}" + ", tight" * step.tight
            for count, step in enumerate(self.steps, 1)
        }


@dataclass(frozen=True)
class Solved:
    """A back end's answer to one step, beside the truth."""

    case: Steps
    count: int
    anchors: FloatArray
    answer: QPSolution

    def slacks(self, w: FloatArray) -> FloatArray:
        return self.case.table.slacks(w, self.anchors, self.case.steps[self.count].tight)

    def objective(self, w: FloatArray) -> float:
        return self.case.table.objective(w, self.case.steps[self.count].weights, self.slacks(w))

    @functools.cached_property
    def best(self) -> FloatArray:
        step = self.case.steps[self.count]
        return self.case.table.best_margins(self.anchors, step.weights, step.tight)

    def broken(self, fault: str, values: dict[str, str]) -> Broken:
        steps = self.case.steps[: self.count + 1]
        return Broken(f"Solve {self.count + 1}: {fault}", values, _clues(self.case.table, steps))


def feasible(solved: Solved) -> None:
    w, slacks = solved.answer.w, solved.answer.slacks
    if np.shape(w) != solved.anchors.shape[1:] or not np.isfinite(w).all():
        raise solved.broken(f"w is not {solved.anchors.shape[1]} finite numbers.", {"its w": brief(w)})
    true = solved.slacks(w)
    if np.shape(slacks) != true.shape or not np.allclose(slacks, true, _ROUNDING, _ROUNDING * (1 + np.abs(w).sum())):
        values = {"its w": brief(w), "its slacks": brief(slacks), "true slacks": brief(true)}
        raise solved.broken("the slacks are not those of w.", values)


def certified(solved: Solved) -> None:
    own, gap, reachable = solved.objective(solved.answer.w), solved.answer.gap, solved.objective(solved.best)
    if not own - gap <= min(reachable, own) + _ROUNDING * solved.case.table.C:
        values = {
            "its bound": f"{number(own - gap)}, the objective {number(own)} less the gap {number(gap)}",
            "reachable": f"{number(reachable)}, at w = {brief(solved.best)}",
        }
        raise solved.broken("the lower bound that the gap claims is above the minimum.", values)


def optimal(solved: Solved) -> None:
    answer, tolerance = solved.answer, solved.case.tolerance * (1 + 1e-3)
    own, reachable = solved.objective(answer.w), solved.objective(solved.best)
    if own > reachable + tolerance:
        values = {
            "its objective": f"{number(own)}, at w = {brief(answer.w)} ({answer.status})",
            "reachable": f"{number(reachable)}, at w = {brief(solved.best)}",
        }
        raise solved.broken("the objective is further from the minimum than the tolerance.", values)
    if (answer.status == CONVERGED) != (answer.gap <= tolerance) and not 0.99 < answer.gap / tolerance <= 1:
        values = {"its status": answer.status, "its gap": number(answer.gap)}
        raise solved.broken(f'the status must be "{CONVERGED}" just when the gap is within the tolerance.', values)


def _holds(*claims: Callable[[Solved], None]) -> Callable[[SolvingBench, Steps], None]:
    def test(bench: SolvingBench, case: Steps) -> None:
        # All steps are solved before any is judged, so an answer that a later step overwrites is found out.
        for solved in list(_solve(bench, case)):
            for claim in claims:
                claim(solved)

    return test


@strategies.composite
def _steps(draw: strategies.DrawFn, most: int = 1, zeros: bool = False, tight: bool = False) -> Steps:
    # With one latent value, the anchors cannot move and the two bounds are the same.
    table = draw(tables(fewest_latents=min(most, 2)))
    n, length = len(table.labels), table.features.shape[3]
    steps: list[Step] = []
    for _ in range(draw(strategies.integers(min(most, 2), most))):
        towards = np.random.default_rng(draw(strategies.integers(0, 255))).normal(size=(int(length),))
        # Either may stay as it was, since a back end may keep more when only one of them changes.
        change = draw(strategies.sampled_from(("anchors", "weights", "both"))) if steps else "both"
        weights = steps[-1].weights if change == "anchors" else draw(weightings(n, zeros))
        bound = tight and (draw(strategies.booleans()) or (len(steps) == 1 and not steps[0].tight))
        steps.append(Step(steps[-1].towards if change == "weights" else towards, weights, bound))
    return Steps(table, steps)


def _lacks(protocol: type, methods: str) -> Callable[[SolvingBench], str | None]:
    def obstacle(bench: SolvingBench) -> str | None:
        table = Table(np.ones((1, 2, 1, 1)), np.array([[0.0, 1.0]]), np.zeros(1, np.int64), 1.0, "dense")
        try:
            solve = bench.plugin.start(table.problem())
        except Exception:  # The first law reports it.
            return None
        return None if isinstance(solve, protocol) else f"the solve has no {methods}"

    return obstacle


def _declares_tight(bench: SolvingBench) -> bool:
    return bool(getattr(bench.plugin, "supports_tight_bound", False))


_optional = functools.partial(law, cases=lambda bench: _steps(3, True, _declares_tight(bench)), needs=("warm-start",))


@_optional("shares", obstacle=_lacks(SharesWeights, "method share"), methods=("share",), share=0.4)
def shares(bench: SolvingBench, case: Steps) -> None:
    """The samples' shares add up to w.

    Usual cause: A share leaves out its anchor, or is kept from an earlier step.
    """
    for solved in _solve(bench, case):
        parts = np.array([bench.solve.share(row) for row in range(len(case.table.labels))])
        if not np.allclose(parts.sum(axis=0), solved.answer.w, atol=_ROUNDING * (1 + np.abs(parts).sum())):
            values = {"their sum": brief(parts.sum(axis=0)), "its w": brief(solved.answer.w)}
            raise solved.broken("the shares do not add up to w.", values)


@_optional(
    "resuming", obstacle=_lacks(KeepsState, "methods state and restore"), methods=("state", "restore"), share=0.3
)
def resuming(bench: SolvingBench, case: Steps) -> None:
    """A solve restored from its state carries on exactly.

    Usual cause: state leaves something out, such as a random generator's state.
    """
    straight = list(_solve(bench, case))[-1]
    resumed = list(_solve(bench, case, restart=True))[-1]
    if not np.allclose(straight.answer.w, resumed.answer.w, 1e-9, 1e-9):
        values = {"straight on": f"w = {brief(straight.answer.w)}", "restored": f"w = {brief(resumed.answer.w)}"}
        raise straight.broken("a restored solve gives another w.", values)


def _solve(bench: SolvingBench, case: Steps, restart: bool = False) -> Iterator[Solved]:
    problem, anchors = case.table.problem(), None
    bench.solve = bench.plugin.start(problem)
    for count, step in enumerate(case.steps):
        if restart and count:
            state, bench.solve = through_a_file(bench.solve.state()), bench.plugin.start(problem)
            bench.solve.restore(state)
        anchors, weights = step.anchors(problem, anchors), step.weights.copy()
        vectors = anchors.features.to_sparse().toarray()
        solved = Solved(case, count, vectors, bench.solve.solve(anchors, weights, case.tolerance))
        if not np.array_equal(weights, step.weights):
            raise solved.broken("it changed sample_weights.", {"before": brief(step.weights), "after": brief(weights)})
        yield solved


def _clues(table: Table, steps: Sequence[Step]) -> Iterator[str]:
    *earlier, last = steps
    if any(step.tight != last.tight for step in earlier):
        yield "the bound had changed: constraints of the other bound are still in use"
    if any(not np.array_equal(step.latents(table), last.latents(table)) for step in earlier):
        yield "an anchor had moved: something kept from the old anchors is still in use"
    if any(not np.array_equal(step.weights, last.weights) for step in earlier):
        yield "the sample weights had changed: something kept from the old weights is still in use"
    if not last.weights.all():
        yield "a sample has weight 0"
    if (last.weights != 1).any():
        yield "a sample's weight is not 1: sample_weights are ignored or misapplied"
    if len(table.labels) > 1:
        yield "there are several samples: a slack costs C/n times its weight"


_law = functools.partial(Law, test=_holds(feasible, certified, optimal), cases=lambda _: _steps(), methods=("solve",))

LAWS = (
    _law(
        "feasibility",
        "The slacks are the least that make w feasible.",
        "They come from an earlier w, or from the cached constraints alone. Return problem.slacks(w, anchors).",
        test=_holds(feasible),
        share=0.5,
    ),
    _law(
        "weak-duality",
        "The objective less the gap is a true lower bound.",
        "The gap is not primal less dual; the dual variables are negative or add up to too much; or a slack's "
        "cost is not C/n times its weight.",
        test=_holds(certified),
        needs=("feasibility",),
    ),
    _law(
        "optimum",
        "The objective is within the tolerance of an independent solve.",
        "The solve stops on a count or on a small step, and not on the gap.",
        test=_holds(optimal),
        needs=("weak-duality",),
    ),
    _law(
        "zero-weights",
        "A sample of weight 0 does not move w, and still gets its slack.",
        "A division by a weight or by their sum; or the slacks of unweighted samples are not computed.",
        cases=lambda _: _steps(zeros=True),
        needs=("optimum",),
    ),
    _law(
        "warm-start",
        "A solve stays right when the anchors move and the weights change.",
        "A cached constraint still holds the old anchor; dual variables are not rescaled to the new weights; or the "
        "w that was returned is changed in place.",
        cases=lambda _: _steps(4, zeros=True),
        needs=("zero-weights",),
    ),
    _law(
        "tight-bound",
        "A solve stays right when anchors.tight changes.",
        "Cached constraints for the true y are kept under the tight bound, which has none.",
        cases=lambda _: _steps(4, zeros=True, tight=True),
        needs=("warm-start",),
        obstacle=lambda bench: None if _declares_tight(bench) else "supports_tight_bound is not set",
    ),
    shares,
    resuming,
)
