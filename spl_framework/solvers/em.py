from dataclasses import dataclass

from spl_framework import Emit, LikelihoodSearch, Problem, QPBackEnd, Search, Solution, hookimpl, option


def expectation_maximisation(run: Search) -> None:
    # Repeat until ½‖w‖² + (C/n) Σ −log p(yᵢ | xᵢ) falls by less than the tolerance.
    while not run.converged:
        # The E step: the posterior over h, given yᵢ.
        run.impute()
        # The M step: with that fixed, maximise the expected log-likelihood, less ½‖w‖².
        run.record("descent", run.fit())


class EM:
    """Expectation-maximisation for p(y, h | x) ∝ exp(w·Φ). Its models give probabilities."""

    minimises = "likelihood"

    @dataclass(frozen=True)
    class Options:
        max_iterations: int = option(500, "Iterations after which the run stops unconverged.", minimum=1)

    def __init__(self, options: Options) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        return LikelihoodSearch(problem, emit, self.options.max_iterations).solve(expectation_maximisation)


@hookimpl
def splf_solver() -> type[EM]:
    return EM
