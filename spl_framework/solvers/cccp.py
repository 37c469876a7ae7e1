from dataclasses import dataclass

from spl_framework import Emit, Problem, QPBackEnd, Solution, hookimpl, option
from spl_framework.solvers.max_margin import Extras, MaxMargin


class CCCP:
    """The concave-convex procedure: impute the latent values, solve the convex problem, repeat."""

    @dataclass(frozen=True)
    class Options(Extras):
        max_iterations: int = option(500, "Iterations after which the run stops unconverged.", minimum=1)

    def __init__(self, options: Options) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        return MaxMargin(problem, qp, self.options).run([], [], self.options.max_iterations, emit)


@hookimpl
def splf_solver() -> type[CCCP]:
    return CCCP
