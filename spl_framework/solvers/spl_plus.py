from dataclasses import dataclass, replace

from spl_framework import Emit, Problem, QPBackEnd, Schedule, Solution, hookimpl, option
from spl_framework.pacing.loop import anneal, warm_up
from spl_framework.solvers.max_margin import Extras, MaxMargin
from spl_framework.solvers.running import check_balance


class SPLPlus:
    """Self-paced learning with every aid to a lower objective that the task and back end support."""

    @dataclass(frozen=True)
    class Options(Extras, Schedule):
        tight: bool | None = option(None, "Use the tight bound. Auto: where it is supported.")
        explore: int | None = option(
            None, "Rounds of leave-one-out imputation. Auto: 12 where dense features outnumber samples.", minimum=0
        )
        moves: bool | None = option(None, "Try the task's moves. Auto: where it proposes any.")
        balance: bool | None = option(None, "Take the same share of every class. Auto: where there are classes.")  # type: ignore[assignment]

    def __init__(self, options: Options) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        options = replace(self.options, balance=check_balance(problem, self.options.balance))
        learner = MaxMargin(problem, qp, options)
        return learner.run([warm_up(options.warm_up)], [anneal(options)], options.max_iterations, emit)


@hookimpl
def splf_solver() -> type[SPLPlus]:
    return SPLPlus
