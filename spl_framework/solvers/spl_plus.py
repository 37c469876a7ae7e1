from dataclasses import dataclass, replace

from spl_framework import Emit, MarginSearch, Problem, QPBackEnd, Solution, hookimpl, option
from spl_framework.solvers.cccp import cccp
from spl_framework.solvers.spl import SPL


class SPLPlus(SPL):
    """Self-paced learning with every aid to a lower objective that the task and back end support."""

    @dataclass(frozen=True)
    class Options(SPL.Options):
        tight: bool | None = option(None, "Use the tight bound. Auto: where it is supported.")
        explore: int | None = option(
            None,
            "Rounds of leave-one-out imputation. Auto: 12 where dense vectors are long for so few samples.",
            minimum=0,
        )
        moves: bool | None = option(None, "Try the task's moves. Auto: where it proposes any.")
        balance: bool | None = option(None, "Take the same share of every class. Auto: where there are classes.")  # type: ignore[assignment]

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        if not problem.convex:
            return super().fit(problem, qp, emit)
        # There is one minimum, which no aid can better.
        plain = replace(self.options, explore=0, moves=False)
        return MarginSearch(problem, qp, emit, plain, plain.max_iterations).solve(cccp)


@hookimpl
def splf_solver() -> type[SPLPlus]:
    return SPLPlus
