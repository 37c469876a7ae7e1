"""Running a list of stages as a solver: events out, saved state in."""

from collections.abc import Mapping, Sequence
from typing import Any

from spl_framework import Emit, InputError, Iteration, Problem, Solution
from spl_framework.pacing.loop import Loop, Progress, Round, Stage


def run_stages(problem: Problem, learner: Any, stages: Sequence[Stage], max_iterations: int, emit: Emit) -> Solution:
    """`learner` has, besides a fit and a refresh, a baseline, a seed, its last anchors and a state."""
    loop = Loop(
        learner, problem.sample_weights, learner.baseline, problem.epsilon, lambda: problem.strata, learner.seed
    )
    if problem.saved:
        learner.restore(problem.saved["learner"])
        loop.progress, loop.seed = Progress(**problem.saved["progress"]), problem.saved["seed"]
        loop.current = learner.refresh(problem.saved["w"])

    def report(last: Round) -> None:
        def state() -> Mapping[str, Any]:
            return {"w": last.model, "progress": vars(loop.progress), "seed": loop.seed, "learner": learner.state()}

        emit(Iteration(last.model, last.objective, last.stage, last.K, last.easy, learner.trained_on, state))

    paced = loop.run(stages, max_iterations, report)
    return Solution(paced.model, paced.objective, "converged" if paced.converged else "iteration limit")


def wanted(choice: bool | None, option: str, obstacle: str | None) -> bool:
    """Settle an option that is on, off, or (None) on where it can be."""
    if choice and obstacle:
        raise InputError(f"the solver's option {option} cannot be used: {obstacle}; leave it out")
    return obstacle is None if choice is None else choice


def check_balance(problem: Problem, choice: bool | None) -> bool:
    if choice is False:
        return False
    lacks = f"task {problem.task_name} has no classes (no method stratum)"
    return wanted(choice, "balance", lacks if problem.strata is None else None)
