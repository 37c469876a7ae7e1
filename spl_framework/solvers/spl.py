"""Self-paced learning. A sample's loss is lᵢ = (C/n)·ξᵢ, and it is easy (vᵢ = 1) when lᵢ ≤ 1/K."""

import math
from dataclasses import dataclass

from spl_framework import (
    Aids,
    EasySet,
    Emit,
    Fit,
    FloatArray,
    MarginSearch,
    Problem,
    QPBackEnd,
    Schedule,
    Search,
    Solution,
    hookimpl,
)


def self_paced_learning(run: Search, schedule: Schedule) -> None:
    easy_set = EasySet(run, schedule)

    # 1. Warm up with CCCP, from the initial latent values.
    while run.count("warm-up") < schedule.warm_up:
        run.impute()
        run.record("warm-up", run.fit())
    run.explore()  # Not in the paper, and off by default.

    # 2. Choose K so that just over half the samples are easy. A resumed run has its K already.
    run.K = run.K or easy_set.first_K()

    while not run.all_easy:  # In the v that was last recorded.
        # 3. Impute the latent values of all samples, easy or not.
        run.impute()

        # 4. Minimise over w and v by alternate search, at the next K that can change anything.
        K = easy_set.skip_idle(run.K)
        fit, v = alternate_search(run, easy_set, K, schedule)

        # 5. Anneal K, and go to 3.
        run.K = K / schedule.mu
        run.record("self-paced", fit, K, v)

    # Every vᵢ is 1, so steps 3 and 4 are now CCCP's. Stop when F falls by less than the tolerance.
    while not run.converged:
        run.impute()
        run.record("descent", run.fit())


def alternate_search(run: Search, easy_set: EasySet, K: float, schedule: Schedule) -> tuple[Fit, FloatArray]:
    """Minimise ½‖w‖² + Σ sᵢvᵢlᵢ − (1/K) Σ sᵢvᵢ, with the latent values fixed. s holds the samples' own weights.

    With `rescale` the w step divides by the number of easy samples, not by n, as the authors' program does. The two
    steps then minimise different functions, so the search has a cap and keeps its best iterate.
    """
    s, lowest = run.sample_weights, math.inf
    v = easy_set.select(run.losses, K)
    for _ in range(schedule.alternations):
        fit = run.fit(v * s.sum() / (s @ v) if schedule.rescale else v)  # w from v
        objective = float(fit.penalty + s @ (v * (fit.losses - 1 / K)))
        fall = lowest - objective
        if fall > 0:
            best, lowest = (fit, v), objective
        previous, v = v, easy_set.select(fit.losses, K)  # v from w
        if fall <= run.tolerance or (v == previous).all() or s @ v == 0:
            break
    return best


class SPL:
    """Self-paced learning (Kumar, Packer and Koller 2010): CCCP on an easy set that grows."""

    @dataclass(frozen=True)
    class Options(Aids, Schedule):
        pass

    def __init__(self, options: Options) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        search = MarginSearch(problem, qp, emit, self.options, self.options.max_iterations)
        return search.solve(lambda run: self_paced_learning(run, self.options))


@hookimpl
def splf_solver() -> type[SPL]:
    return SPL
