"""A solver's one view of a task on its samples."""

import functools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.core.errors import PluginError
from spl_framework.execution.dataset import Dataset
from spl_framework.linalg.rows import Rows, join
from spl_framework.objective import slack_kernels
from spl_framework.registry.blame import blamed, sample_name
from spl_framework.registry.catalogue import origin_of
from spl_framework.tasks.batches import Scan, Sums
from spl_framework.tasks.protocols import FindsRival, HasStrata, ListsCandidates, ProposesMoves

# Rounding in float32 features, and in sums of them, stays well below this share of a score's size.
_GUARD_MARGIN = 1e-3


class TimeLimitReached(BaseException):
    """Unwinds a solver, like Ctrl-C, so that its ``except Exception`` cannot swallow it."""


@dataclass(frozen=True, eq=False)
class Anchors:
    """The imputed Φ(xᵢ, yᵢ, hᵢ*) of every sample, which fix the convex step.

    Attributes
    ----------
    codes
        The imputed values, in a form that only the engine reads.
    tight
        Whether the step uses the tight bound, in which only a wrong y is a rival.
    """

    features: Rows
    codes: AnyArray
    tight: bool = False


@dataclass(frozen=True, eq=False)
class Violations:
    """Constraints ``w·(anchor − feature) ≥ loss − ξ``, in rising order of their samples, the `rows`."""

    rows: IntArray
    features: Rows
    losses: FloatArray


@dataclass(frozen=True, eq=False)
class Pass:
    """The oracle's answers for one w."""

    w: FloatArray
    scan: Scan
    tight: bool
    highest_rivals: FloatArray

    @functools.cached_property
    def slacks(self) -> FloatArray:
        return np.maximum(self.highest_rivals - self.scan.truth.scores, 0)


class Problem:
    """Minimise F(w) = ½‖w‖² + (C/n) Σ sᵢξᵢ, where s holds the `sample_weights`.

    The last whole pass is remembered, so imputation, slacks, violations and F for one w cost one pass between
    them. ``rows`` picks a subset, in rising order. The engine makes this object; solvers and back ends use it.

    Attributes
    ----------
    saved
        The `Iteration.state` to carry on from when a checkpoint is resumed, or None.
    """

    def __init__(self, dataset: Dataset, C: float, epsilon: float, seed: int, deadline: float = np.inf) -> None:
        self.n, self.n_features, self.C = len(dataset.samples), dataset.length, C
        self.sample_weights: FloatArray = np.array([sample.weight for sample in dataset.samples], np.float64)
        self.rng = np.random.default_rng(seed)
        self.saved: Mapping[str, Any] | None = None
        self.task_name = origin_of("task", dataset.task).name
        self.supports_tight_bound = isinstance(dataset.task, FindsRival)
        self._dataset, self._epsilon, self._deadline = dataset, epsilon, deadline
        self._approximate = getattr(dataset.task, "approximate_inference", False)
        self._inferences = 0
        self._start: FloatArray | None = None
        self._last: Pass | None = None
        self._best: tuple[float, Pass] | None = None
        self._scored: tuple[Pass, Rows, FloatArray] | None = None

    @property
    def passes(self) -> float:
        """The loss-augmented inferences made so far, divided by n."""
        return self._inferences / self.n

    @functools.cached_property
    def zero_objective(self) -> float:
        """F(0)."""
        return self.objective(np.zeros(self.n_features))

    @property
    def epsilon(self) -> float:
        return self._epsilon

    @property
    def tolerance(self) -> float:
        """ε·F(0)."""
        return self._epsilon * self.zero_objective

    @functools.cached_property
    def strata(self) -> IntArray | None:
        """Each sample's class as a number, if the task has classes."""
        task, numbers = self._dataset.task, dict[Any, int]()
        if not isinstance(task, HasStrata):
            return None
        with blamed("task", task, "stratum"):
            stratum = task.stratum
            return np.array([numbers.setdefault(stratum(s.x, s.y), len(numbers)) for s in self._dataset.samples])

    @property
    def supports_moves(self) -> bool:
        return isinstance(self._dataset.task, ProposesMoves)

    @property
    def supports_sums(self) -> bool:
        return self._dataset.sums_fast() or isinstance(self._dataset.task, ListsCandidates)

    def objective(self, w: FloatArray, rows: IntArray | None = None) -> float:
        """F(w), with the sum taken over `rows` if they are given."""
        return self._objective(self._pass(w, rows), rows)

    def initial_anchors(self) -> Anchors:
        """The task's first latent values, drawn from `rng`."""
        if self._start is not None:
            start, self._start = self._start, None
            return self.impute(start)
        codes = self._dataset.initial_codes(self.rng)
        return Anchors(self._dataset.features(self._dataset.all_rows, codes), codes)

    def impute(self, w: FloatArray, previous: Anchors | None = None, rows: IntArray | None = None) -> Anchors:
        """The best h for each true y. Samples outside `rows` keep their value in `previous`, as does the bound."""
        if previous is None:
            codes = self._pass(w).scan.truth.codes
            return Anchors(self._dataset.features(self._dataset.all_rows, codes), codes)
        codes = previous.codes.copy()
        codes[slice(None) if rows is None else rows] = self._pass(w, rows, previous.tight).scan.truth.codes
        return self._moved(previous, codes)

    def impute_each(self, weights: Callable[[int], FloatArray], previous: Anchors) -> Anchors:
        """Impute sample i with its own ``weights(i)``."""
        codes = previous.codes.copy()
        for row in range(self.n):
            codes[row] = self._pass(weights(row), np.array([row]), previous.tight).scan.truth.codes[0]
        return self._moved(previous, codes)

    def anchor_scores(self, w: FloatArray, anchors: Anchors) -> FloatArray:
        """Each anchor's product with w. It is part of the pass at w."""
        return self._anchor_scores(self._pass(w, None, anchors.tight), anchors, None).copy()

    def slacks(
        self,
        w: FloatArray,
        anchors: Anchors | None = None,
        rows: IntArray | None = None,
        known: FloatArray | None = None,
    ) -> FloatArray:
        """The slacks ξ of F or, with `anchors`, of their convex step.

        `known` holds the slacks that cached constraints already prove. An inference that falls short of them
        is wrong, and is reported.
        """
        if anchors is None:
            return self._pass(w, rows).slacks.copy()
        answers = self._pass(w, rows, anchors.tight)
        anchor_scores = self._anchor_scores(answers, anchors, rows)
        highest = (
            answers.highest_rivals if anchors.tight else np.maximum(answers.highest_rivals, answers.scan.truth.scores)
        )
        slacks = np.maximum(highest - anchor_scores, 0)
        if known is None:
            return slacks
        self._guard("loss-augmented inference", slacks + anchor_scores, known + anchor_scores, rows)
        return np.maximum(slacks, known)

    def violations(
        self,
        w: FloatArray,
        anchors: Anchors,
        rows: IntArray | None = None,
        above: FloatArray | float = 0.0,
        worst_only: bool = True,
        limit: int | None = None,
    ) -> Violations:
        """The constraints that w violates by more than `above`: each sample's worst, or all that were found.

        Past `limit`, those that pass `above` by the most are kept.
        """
        answers = self._pass(w, rows, anchors.tight)
        scan = answers.scan
        room = len(scan.rival_scores) * (1 if worst_only else scan.rival_scores.shape[1] + 1)
        found, places, excesses = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
        truth_scores = np.full(len(scan.rival_scores), -np.inf) if anchors.tight else scan.truth.scores
        bars = self._anchor_scores(answers, anchors, rows) + above
        count = slack_kernels.find_violators(
            scan.rival_scores, scan.rival_losses, truth_scores, bars, worst_only, found, places, excesses
        )
        kept: Any = slice(count)
        if limit is not None and count > limit:
            # A fixed jitter spreads the choice over the samples where many tie, as all do at w = 0.
            jitter = 1 + 1e-6 * (np.arange(count) * 0.6180339887498949 % 1)
            kept = np.sort(np.argpartition(-excesses[:count] * jitter, limit)[:limit])
        found, places = found[kept], places[kept]
        codes, losses, rivals = scan.truth.codes[found], np.zeros(len(found)), places >= 0
        chosen = found[rivals], places[rivals]
        codes[rivals], losses[rivals] = scan.rival_codes[chosen], scan.rival_losses[chosen]
        found = found if rows is None else np.asarray(rows)[found]
        return Violations(found, self._dataset.features(found, codes), losses)

    def moves(self, w: FloatArray) -> Sequence[FloatArray]:
        """The weights that the task proposes to try from w."""
        with blamed("task", self._dataset.task, "moves"):
            return list(self._dataset.task.moves(w.copy())) if self.supports_moves else []

    def sums(self, w: FloatArray, weights: FloatArray | None = None, truth_only: bool = False) -> Sums:
        """Log-sums and expected features for EM, over every (y, h) or over the true y's alone."""
        self._check_time()
        self._inferences += 0 if truth_only else self.n
        return self._dataset.sums(self._checked(w), self._dataset.all_rows, weights, truth_only)

    def _resume(self, saved: Mapping[str, Any] | None, w: FloatArray | None) -> None:
        """Carry on from a solver's state, or failing that from w."""
        self.saved, self._start = saved, w

    def _best_pass(self) -> tuple[float, Pass] | None:
        """The lowest F that any whole pass has met."""
        return self._best

    def _final_pass(self, w: FloatArray) -> Pass:
        """The answers at w, once the run is over."""
        self._deadline = np.inf
        return self._best[1] if self._best and np.array_equal(self._best[1].w, w) else self._pass(w)

    def _objective(self, answers: Pass, rows: IntArray | None) -> float:
        weights = self.sample_weights if rows is None else self.sample_weights[rows]
        return float(0.5 * answers.w @ answers.w + self.C / self.n * (weights @ answers.slacks))

    def _pass(self, w: FloatArray, rows: IntArray | None = None, tight: bool = False) -> Pass:
        self._check_time()
        last = self._last
        if rows is None and last and (last.tight or not tight) and np.array_equal(last.w, w):
            return last
        w, chosen = self._checked(w), self._dataset.all_rows if rows is None else np.asarray(rows, np.int64)
        if rows is not None and not (len(chosen) and (np.diff(chosen, prepend=-1, append=self.n) > 0).all()):
            raise ValueError(f"rows must rise, from 0 to {self.n - 1} at most")
        scan = self._dataset.scan(w, chosen, tight)
        self._inferences += len(chosen)
        highest = np.empty(len(chosen))
        slack_kernels.highest_rivals(scan.rival_scores, scan.rival_losses, highest)
        answers = Pass(w, scan, tight or self._dataset.batched, highest)
        if not tight and not (self._dataset.batched and self.supports_tight_bound):
            self._guard("loss-augmented inference", highest, scan.truth.scores, rows)
        if rows is None:
            self._last, objective = answers, self._objective(answers, None)
            if self._best is None or objective < self._best[0]:
                self._best = objective, answers
        return answers

    def _anchor_scores(self, answers: Pass, anchors: Anchors, rows: IntArray | None) -> FloatArray:
        if not (self._scored and self._scored[0] is answers and self._scored[1] is anchors.features):
            self._scored = answers, anchors.features, anchors.features.dot(answers.w, rows)
            self._guard("latent inference", answers.scan.truth.scores, self._scored[2], rows)
        return self._scored[2]

    def _moved(self, previous: Anchors, codes: AnyArray) -> Anchors:
        changed = np.flatnonzero(codes != previous.codes) if self._dataset.batched else self._dataset.all_rows
        if not len(changed):
            return previous
        features = self._dataset.features(changed, codes[changed])
        if len(changed) < self.n:
            order = np.arange(self.n)
            order[changed] = self.n + np.arange(len(changed))
            features = join([previous.features, features], order)
        return Anchors(features, codes, previous.tight)

    def _guard(self, inference: str, found: FloatArray, known: FloatArray, rows: IntArray | None) -> None:
        shortfalls = known - found
        worst = int(shortfalls.argmax())
        if shortfalls[worst] <= _GUARD_MARGIN or self._approximate:
            return
        if shortfalls[worst] > _GUARD_MARGIN * np.abs(known).max():
            sample = sample_name(self._dataset.samples, worst if rows is None else rows[worst])
            raise PluginError(
                f"the {inference} of task {self.task_name} is not optimal: on {sample} its answer scores "
                f"{found[worst]:.6g}, but a candidate already known scores {known[worst]:.6g}; "
                f"run `splf check {self.task_name}` to find the fault"
            )

    def _checked(self, w: FloatArray) -> FloatArray:
        w = np.array(w, np.float64)
        if w.shape != (self.n_features,) or not np.isfinite(w).all():
            raise ValueError(f"w must be {self.n_features} finite numbers")
        return w

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeLimitReached
