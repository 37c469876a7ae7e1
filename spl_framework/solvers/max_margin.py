"""The latent structural SVM as a learner, and the stages that only it has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spl_framework import (
    Anchors,
    Emit,
    Fit,
    FloatArray,
    KeepsState,
    Problem,
    QPBackEnd,
    SharesWeights,
    Solution,
    option,
)
from spl_framework.pacing.loop import Loop, Stage, descend, warm_up
from spl_framework.registry.blame import blamed
from spl_framework.registry.catalogue import origin_of
from spl_framework.solvers.running import run_stages, wanted

_STUCK = 0.98
_MOST_REDRAWS = 3
_EXPLORE_ROUNDS = 12
_MOVE_TRIALS = 24


@dataclass(frozen=True)
class Extras:
    """The options that every max-margin solver has."""

    tight: bool | None = option(False, "Use the tight bound, in which only a wrong y is a rival.")
    explore: int | None = option(0, "Rounds of leave-one-out imputation before the rest.", minimum=0)
    moves: bool | None = option(False, "Try the moves that the task proposes, such as motif shifts.")


class MaxMargin:
    """`fit` is the convex step and `refresh` the imputation. A loss is (C/n)·ξ."""

    def __init__(self, problem: Problem, qp: QPBackEnd, extras: Extras) -> None:
        self.problem, self.qp = problem, qp
        qp_name = origin_of("qp", qp).name
        with blamed("qp", qp, "start"):
            self.solve = qp.start(problem)
        no_tight = None
        if not problem.supports_tight_bound:
            no_tight = f"task {problem.task_name} cannot find a rival with another y (no method rival_inference)"
        elif not getattr(qp, "supports_tight_bound", False):
            no_tight = f"back end {qp_name} does not support the tight bound"
        self.can_tighten, tight = no_tight is None, wanted(extras.tight, "tight", no_tight)
        no_shares = (
            None if isinstance(self.solve, SharesWeights) else f"back end {qp_name} keeps no share of w for each sample"
        )
        wanted(bool(extras.explore), "explore", no_shares)
        no_moves = None if problem.supports_moves else f"task {problem.task_name} proposes none (no method moves)"
        self.moves = wanted(extras.moves, "moves", no_moves)

        self.baseline = problem.zero_objective
        undrawn = problem.rng.bit_generator.state
        self.anchors: Anchors = replace(problem.initial_anchors(), tight=tight)
        self.redraws_left = _MOST_REDRAWS * (problem.rng.bit_generator.state != undrawn)
        self.trained_on = self.anchors
        worth_it = no_shares is None and _fits_by_heart(self.anchors)
        self.explore = extras.explore if extras.explore is not None else _EXPLORE_ROUNDS * worth_it
        self.seed = int(problem.rng.integers(2**31))

    def run(self, first: Sequence[Stage], middle: Sequence[Stage], max_iterations: int, emit: Emit) -> Solution:
        """Run the stages, with exploration after the first ones, and end in plain descent."""
        exploring = [*(first or [warm_up(1)]), explore(self.explore)]
        stages = [*(exploring if self.explore else first), *middle, settle]
        if self.moves:
            stages += [try_moves, settle]
        return run_stages(self.problem, self, stages, max_iterations, emit)

    def fit(self, weights: FloatArray, tolerance: float) -> Fit:
        self.trained_on = self.anchors
        with blamed("qp", self.qp, "solve"):
            step = self.solve.solve(self.anchors, weights, tolerance)
            return self._fit(step.w, step.slacks, step.status == "converged")

    def refresh(self, w: FloatArray) -> Fit:
        self.anchors = self.problem.impute(w, self.anchors)
        return self._fit(w, self.problem.slacks(w), True)

    def objective(self, w: FloatArray) -> float:
        return self.problem.objective(w)

    def state(self) -> Mapping[str, Any]:
        return {
            "tight": self.anchors.tight,
            "redraws_left": self.redraws_left,
            "rng": self.problem.rng.bit_generator.state,
            "qp": self.solve.state() if isinstance(self.solve, KeepsState) else None,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.anchors = replace(self.anchors, tight=state["tight"])
        self.redraws_left, self.problem.rng.bit_generator.state = state["redraws_left"], state["rng"]
        if isinstance(self.solve, KeepsState):
            self.solve.restore(state["qp"])

    def _fit(self, w: FloatArray, slacks: FloatArray, solved: bool) -> Fit:
        return Fit(np.array(w, np.float64), self.problem.C / self.problem.n * slacks, float(0.5 * w @ w), solved)


def _fits_by_heart(anchors: Anchors) -> bool:
    """Whether features are dense and outnumber samples, so that a sample's own share of w decides its h.

    With sparse features, making a whole w for each sample would dwarf the inference.
    """
    features = anchors.features
    return features.length > len(features) and not len(features.columns)


def settle(loop: Loop) -> bool:
    """Descend. A run that stops at F ≈ F(0) tries the tight bound, and then starts over from new latent values."""
    learner: MaxMargin = loop.learner
    progress = loop.progress
    if progress.idle:
        progress.idle, learner.redraws_left = 0, learner.redraws_left - 1
        learner.anchors = replace(learner.problem.initial_anchors(), tight=learner.anchors.tight)
        loop.accept(loop.fit(), "redraw")
        progress.stage, progress.step, progress.fall = 0, 0, np.inf
        return False
    if not descend(loop):
        return False
    if progress.best_objective <= _STUCK * learner.baseline or not progress.solved:
        return True
    if learner.can_tighten and not learner.anchors.tight:
        learner.anchors = replace(learner.anchors, tight=True)
        return False
    progress.idle = learner.redraws_left
    return not progress.idle


def explore(rounds: int) -> Stage:
    """Impute each sample with w less its own share, which would vote for the value that it already has."""

    def stage(loop: Loop) -> bool:
        learner: MaxMargin = loop.learner
        w, solve = loop.current.model, learner.solve
        assert isinstance(solve, SharesWeights)
        learner.anchors = learner.problem.impute_each(lambda row: w - solve.share(row), learner.anchors)
        earlier = loop.progress.fall
        loop.accept(loop.fit(), "explore")
        # Nothing guarantees descent here, so the rounds may also end up swapping between two states.
        change = min(abs(loop.progress.fall), abs(earlier + loop.progress.fall))
        return loop.progress.step + 1 >= rounds or change <= 0.1 * loop.tolerance

    return stage


def try_moves(loop: Loop) -> bool:
    """Try one of the task's moves from the best w. Finish, at the best w, when all have failed in a row."""
    learner: MaxMargin = loop.learner
    progress = loop.progress
    moves = learner.problem.moves(progress.best_model)
    if progress.idle >= len(moves) or progress.step >= _MOVE_TRIALS:
        learner.refresh(progress.best_model)
        loop.accept(loop.fit(), "descent")
        return True
    bar, previous = progress.best_objective - loop.tolerance, np.inf
    learner.refresh(moves[progress.step % len(moves)])
    for _ in range(8):
        fit = loop.fit()
        objective = learner.objective(fit.model)
        # Falls shrink, so a trial that is more than a few of them behind will not catch up.
        if previous - objective <= max(loop.tolerance, (objective - bar) / 3):
            break
        previous = objective
        learner.refresh(fit.model)
    progress.idle = 0 if objective < bar else progress.idle + 1
    loop.accept(fit, "move")
    return False
