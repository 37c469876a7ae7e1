from dataclasses import dataclass

from spl_framework import Emit, Problem, QPBackEnd, Schedule, Solution, hookimpl
from spl_framework.pacing.loop import anneal, warm_up
from spl_framework.solvers.max_margin import Extras, MaxMargin
from spl_framework.solvers.running import check_balance


class SPL:
    """Self-paced learning (Kumar, Packer and Koller 2010): CCCP on an easy set that grows."""

    @dataclass(frozen=True)
    class Options(Extras, Schedule):
        pass

    def __init__(self, options: Options) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        options = self.options
        check_balance(problem, options.balance)
        learner = MaxMargin(problem, qp, options)
        return learner.run([warm_up(options.warm_up)], [anneal(options)], options.max_iterations, emit)


@hookimpl
def splf_solver() -> type[SPL]:
    return SPL
