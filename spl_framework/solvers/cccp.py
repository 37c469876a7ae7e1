from dataclasses import dataclass

from spl_framework import Aids, Emit, MarginSearch, Problem, QPBackEnd, Search, Solution, hookimpl, option


def cccp(run: Search) -> None:
    run.explore()  # Not part of CCCP, and off by default.

    # Repeat until F falls by less than the tolerance.
    while not run.converged:
        # Impute hᵢ* = argmax over h of w·Φ(xᵢ, yᵢ, h).
        run.impute()
        # With those fixed, solve the convex structural SVM.
        run.record("descent", run.fit())


class CCCP:
    """The concave-convex procedure: impute the latent values, solve the convex problem, repeat."""

    @dataclass(frozen=True)
    class Options(Aids):
        max_iterations: int = option(500, "Iterations after which the run stops unconverged.", minimum=1)

    def __init__(self, options: Options) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        return MarginSearch(problem, qp, emit, self.options, self.options.max_iterations).solve(cccp)


@hookimpl
def splf_solver() -> type[CCCP]:
    return CCCP
