"""The latent structural SVM's steps, and the aids to a lower objective that any of its solvers can have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spl_framework.core.arrays import FloatArray
from spl_framework.core.options import option
from spl_framework.objective.contracts import CONVERGED, Emit, KeepsState, QPBackEnd, SharesWeights
from spl_framework.objective.problem import Problem
from spl_framework.pacing.search import Fit, Round
from spl_framework.registry.blame import blamed
from spl_framework.registry.catalogue import origin_of
from spl_framework.searches.on_problem import ProblemSearch, settle

# A run that ends above this share of F(0) has learnt nothing: its first latent values have held w near 0.
_STUCK = 0.98
# If this many new starts are stuck too, the data is the likelier cause.
_MOST_REDRAWS = 3
# Exploring has no guarantee of descent, so it ends after this many rounds, or at a change of this many tolerances.
_EXPLORE_ROUNDS = 12
_EXPLORE_TOLERANCE = 0.1
# These bound the cost of the moves: how many are tried, and the CCCP iterations that each gets.
_MOST_MOVES = 24
_ITERATIONS_PER_MOVE = 8
# Falls shrink, so a move that is more than this many of them behind the best will not catch up.
_FALLS_BEHIND = 3
# A self-paced step is solved to this share of the last one's height above the best objective, and to this many
# tolerances at most, so that a small ε still gives the exact algorithm.
_LOOSENESS, _LOOSEST = 0.3, 100


@dataclass(frozen=True)
class Aids:
    """The options of a `MarginSearch`. None turns one on where the task and the back end support it."""

    tight: bool | None = option(False, "Use the tight bound, in which only a wrong y is a rival.")
    explore: int | None = option(0, "Rounds of leave-one-out imputation before the rest.", minimum=0)
    moves: bool | None = option(False, "Try the moves that the task proposes, such as motif shifts.")


class MarginSearch(ProblemSearch):
    """Minimises F. `fit` is the convex step, `impute` finds each hᵢ*, and a sample's loss is (C/n)·ξᵢ.

    ``solve(algorithm)`` calls the algorithm again if it ends stuck at F ≈ F(0), and after the task's moves.
    """

    def __init__(self, problem: Problem, qp: QPBackEnd, emit: Emit, aids: Aids, max_iterations: int) -> None:
        self._qp, qp_name = qp, origin_of("qp", qp).name
        with blamed("qp", qp, "start"):
            self._convex = qp.start(problem)
        no_tight = no_shares = no_moves = None
        if not problem.supports_tight_bound:
            no_tight = f"task {problem.task_name} cannot find a rival with another y (no method rival_inference)"
        elif not getattr(qp, "supports_tight_bound", False):
            no_tight = f"back end {qp_name} does not support the tight bound"
        if not isinstance(self._convex, SharesWeights):
            no_shares = f"back end {qp_name} keeps no share of w for each sample"
        if not problem.supports_moves:
            no_moves = f"task {problem.task_name} proposes none (no method moves)"
        self._can_tighten, tight = no_tight is None, settle(aids.tight, "tight", no_tight)
        settle(bool(aids.explore), "explore", no_shares)
        self._moves, self._failed_moves = settle(aids.moves, "moves", no_moves), 0

        baseline, undrawn = problem.zero_objective, problem.rng.bit_generator.state
        self._anchors = replace(problem.initial_anchors(), tight=tight)
        self._redraws_left = _MOST_REDRAWS * (problem.rng.bit_generator.state != undrawn)
        # With more features than samples, a sample's own share of w decides its h. With sparse ones, making a whole
        # w for each sample would dwarf the inference.
        some = self._anchors.features.take(np.arange(0, problem.n, -(-problem.n // 64)))
        self._learns_by_heart = no_shares is None and problem.n_features > problem.n and not len(some.columns)
        # Where w is long only for its many classes, a w for each sample would cost the square of their number.
        worth_exploring = self._learns_by_heart and some.lengths.max() > problem.n / 2
        self._explore_rounds = _EXPLORE_ROUNDS * bool(worth_exploring) if aids.explore is None else aids.explore
        super().__init__(problem, emit, baseline, max_iterations)

    @property
    def converged(self) -> bool:
        # An algorithm may stop pacing before all samples are in. Its next step was then a loose one.
        return super().converged and (self.all_easy or self._stages[-2:-1] != ["self-paced"])

    @property
    def _step_tolerance(self) -> float:
        """Looser while self-pacing stands far above the best objective, for such a w is only a step on the way."""
        on_the_way = self._stages[-1:] == ["self-paced"] and not self.all_easy
        usual, height = super()._step_tolerance, self._objective - self._best.objective if on_the_way else 0.0
        return min(max(usual, _LOOSENESS * height), _LOOSEST * usual)

    def explore(self) -> None:
        """Impute each sample with w less its own share, which would vote for the value that it already has."""
        if self._explore_rounds and not self._stages:
            self.record("warm-up", self.fit())
        while self.count("explore") < self._explore_rounds and self._still_exploring():
            self._anchors = self._problem.impute_each(self._without_share, self._anchors)
            self.record("explore", self.fit())

    def _without_share(self, row: int) -> FloatArray:
        assert self._last and isinstance(self._convex, SharesWeights)
        return self._last.model - self._convex.share(row)

    def _still_exploring(self) -> bool:
        if self._stages[-1] != "explore":
            return self._stages[-1] == "warm-up"
        # The rounds may also end up swapping between two states.
        return min(abs(self.fall), abs(self._falls[-2] + self.fall)) > _EXPLORE_TOLERANCE * self.tolerance

    def _follow(self, algorithm: Callable[[Self], None]) -> bool:
        def aided(run: Self) -> None:
            if not self.count("move") + self.count("return"):
                algorithm(run)
                while self._solved and self._best.objective > _STUCK * self.scale and self._get_away():
                    algorithm(run)
            if self._moves:
                self._try_moves()
                algorithm(run)

        return super()._follow(aided)

    def _get_away(self) -> bool:
        """Leave F ≈ F(0) by the tight bound or else from new latent values. False if neither is left."""
        if self._can_tighten and not self._anchors.tight:
            self._anchors = replace(self._anchors, tight=True)
            self.impute()
            self.record("descent", self.fit())
        elif self._redraws_left:
            self._redraws_left -= 1
            self._anchors = replace(self._problem.initial_anchors(), tight=self._anchors.tight)
            self._start_over()
        else:
            return False
        return True

    def _try_moves(self) -> None:
        """Try the task's moves from the best w in turn, and return to the best w when all have failed in a row."""
        while not self.count("return"):
            moves, tried = self._problem.moves(self._best.model), self.count("move")
            if self._failed_moves < len(moves) and tried < _MOST_MOVES:
                self._try_move(moves[tried % len(moves)])
            else:
                self._impute(self._best.model)
                self.record("return", self.fit())

    def _try_move(self, w: FloatArray) -> None:
        bar, previous = self._best.objective - self.tolerance, np.inf
        for _ in range(_ITERATIONS_PER_MOVE):
            self._impute(w)
            fit = self.fit()
            w, objective = fit.model, self._problem.objective(fit.model)
            if previous - objective <= max(self.tolerance, (objective - bar) / _FALLS_BEHIND):
                break
            previous = objective
        self._failed_moves = 0 if objective < bar else self._failed_moves + 1
        self.record("move", fit)

    def _impute(self, model: FloatArray) -> None:
        self._anchors = self._problem.impute(model, self._anchors)

    def _fit(self, weights: FloatArray) -> Fit:
        self._trained_on = self._anchors
        with blamed("qp", self._qp, "solve"):
            step = self._convex.solve(self._anchors, weights, self._step_tolerance)
            return self._with_slacks(step.w, step.slacks, step.status == CONVERGED)

    def _evaluate(self, fit: Fit) -> tuple[Fit, float]:
        return self._fit_at(fit.model), self._problem.objective(fit.model)

    def _fit_at(self, w: FloatArray) -> Fit:
        if self._problem.structured:  # A pass under the bound in use serves the slacks, F and the next imputation.
            self._problem.anchor_scores(w, self._anchors)
        return self._with_slacks(w, self._problem.slacks(w), True)

    def _with_slacks(self, w: FloatArray, slacks: FloatArray, solved: bool) -> Fit:
        return Fit(np.array(w, np.float64), self._problem.C / self._problem.n * slacks, float(0.5 * w @ w), solved)

    def _report(self, last: Round) -> None:
        redrawn = len(self._stages) == 1 < self._iterations
        super()._report(replace(last, stage="redraw" if redrawn else last.stage.replace("return", "descent")))

    def _state(self) -> Mapping[str, Any]:
        return {
            "tight": self._anchors.tight,
            "counts": [self._redraws_left, self._failed_moves],
            "rng": self._problem.rng.bit_generator.state,
            "qp": self._convex.state() if isinstance(self._convex, KeepsState) else None,
        }

    def _restore(self, state: Mapping[str, Any]) -> None:
        self._anchors = replace(self._anchors, tight=state["tight"])
        (self._redraws_left, self._failed_moves), self._problem.rng.bit_generator.state = state["counts"], state["rng"]
        if isinstance(self._convex, KeepsState):
            self._convex.restore(state["qp"])
