from dataclasses import dataclass

from spl_framework import Emit, Problem, QPBackEnd, Solution, hookimpl, option
from spl_framework.pacing.loop import descend
from spl_framework.solvers.likelihood import Likelihood
from spl_framework.solvers.running import run_stages


class EM:
    """Expectation-maximisation for p(y, h | x) ∝ exp(w·Φ). Its models give probabilities."""

    minimises = "likelihood"

    @dataclass(frozen=True)
    class Options:
        max_iterations: int = option(500, "Iterations after which the run stops unconverged.", minimum=1)

    def __init__(self, options: Options) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        return run_stages(problem, Likelihood(problem), [descend], self.options.max_iterations, emit)


@hookimpl
def splf_solver() -> type[EM]:
    return EM
