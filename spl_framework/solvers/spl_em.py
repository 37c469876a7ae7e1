from spl_framework import Emit, Problem, QPBackEnd, Schedule, Solution, hookimpl
from spl_framework.pacing.loop import anneal, descend, warm_up
from spl_framework.solvers.likelihood import Likelihood
from spl_framework.solvers.running import check_balance, run_stages


class SelfPacedEM:
    """EM on an easy set that grows, paced on −log p(y | x)."""

    minimises = "likelihood"
    Options = Schedule

    def __init__(self, options: Schedule) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        check_balance(problem, self.options.balance)
        stages = [warm_up(self.options.warm_up), anneal(self.options), descend]
        return run_stages(problem, Likelihood(problem), stages, self.options.max_iterations, emit)


@hookimpl
def splf_solver() -> type[SelfPacedEM]:
    return SelfPacedEM
