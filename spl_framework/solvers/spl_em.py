from spl_framework import Emit, LikelihoodSearch, Problem, QPBackEnd, Schedule, Solution, hookimpl
from spl_framework.solvers.spl import self_paced_learning


class SelfPacedEM:
    """EM on an easy set that grows, paced on −log p(y | x)."""

    minimises = "likelihood"
    Options = Schedule

    def __init__(self, options: Schedule) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        search = LikelihoodSearch(problem, emit, self.options.max_iterations)
        return search.solve(lambda run: self_paced_learning(run, self.options))


@hookimpl
def splf_solver() -> type[SelfPacedEM]:
    return SelfPacedEM
