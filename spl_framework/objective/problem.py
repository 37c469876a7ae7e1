"""A solver's one view of a task on its samples."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.execution.dataset import compact, widened
from spl_framework.linalg.rows import Rows, subtract
from spl_framework.objective import slack_kernels
from spl_framework.objective.anchors import Anchors, Unfetched, anchors_of
from spl_framework.objective.oracle import FullPass, Oracle, Pass
from spl_framework.objective.parts import Parts
from spl_framework.tasks.batches import Sums
from spl_framework.tasks.protocols import ListsCandidates, ProposesMoves

AnyPass = TypeVar("AnyPass", bound=Pass)


@dataclass(frozen=True, eq=False)
class Violations:
    """Constraints ``w·(anchor − feature) ≥ loss − ξ``, in rising order of their samples, the `rows`."""

    rows: IntArray
    features: Rows
    losses: FloatArray


class Problem:
    """Minimise F(w) = ½‖w‖² + (C/n) Σ sᵢξᵢ, where s holds the `sample_weights`.

    The last whole pass is remembered, so imputation, slacks, violations and F for one w cost one pass between
    them. ``rows`` picks a subset, in rising order. The engine makes this object; solvers and back ends use it.

    Attributes
    ----------
    saved
        The `Iteration.state` to carry on from when a checkpoint is resumed, or None.
    structured
        Whether a candidate may be any structure, as with a `StructuredTask` or a task with no batch.
    """

    def __init__(
        self,
        oracle: Oracle,
        C: float,
        epsilon: float,
        seed: int,
        saved: Mapping[str, Any] | None = None,
        start: FloatArray | None = None,
        on_objective: Callable[[FloatArray, float], None] | None = None,
    ) -> None:
        self._oracle, self._dataset, self._start, self._on_objective = oracle, oracle.dataset, start, on_objective
        self.n, self.n_features, self.C, self.epsilon = oracle.n, oracle.dataset.length, C, epsilon
        self.rng, self.saved = np.random.default_rng(seed), saved
        self.task_name, self.supports_tight_bound = oracle.task_name, oracle.finds_rivals
        self.structured = not self._dataset.numbered
        self._scored: tuple[Pass, Rows, FloatArray] | None = None
        self._last_heard: FloatArray | None = None

    @functools.cached_property
    def sample_weights(self) -> FloatArray:
        return np.fromiter(map(attrgetter("weight"), self._dataset.samples), np.float64, self.n)

    @property
    def passes(self) -> float:
        """The loss-augmented inferences made so far, divided by n."""
        return self._oracle.inferences / self.n

    @functools.cached_property
    def zero_objective(self) -> float:
        """F(0)."""
        return self.objective(np.zeros(self.n_features))

    @property
    def tolerance(self) -> float:
        """ε·F(0)."""
        return self.epsilon * self.zero_objective

    @functools.cached_property
    def strata(self) -> IntArray | None:
        """Each sample's class as a number, if the task has classes."""
        return self._oracle.strata()

    @functools.cached_property
    def convex(self) -> bool:
        """Whether the task says that no sample has a latent value to choose."""
        return self._oracle.fully_observed()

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
        return anchors_of(self._dataset, compact(self._dataset.initial_codes(self.rng)))

    def impute(self, w: FloatArray, previous: Anchors | None = None, rows: IntArray | None = None) -> Anchors:
        """The best h for each true y. Samples outside `rows` keep their value in `previous`, as does the bound."""
        if previous is None:
            return anchors_of(self._dataset, self._pass(w).codes)
        codes = found = compact(self._pass(w, rows, previous.tight).codes)
        if rows is not None:
            codes = widened(previous.codes).copy()
            codes[rows] = found
        return self._moved(previous, codes)

    def impute_each(self, weights: Callable[[int], FloatArray], previous: Anchors) -> Anchors:
        """Impute sample i with its own ``weights(i)``."""
        codes = widened(previous.codes).copy()
        for row in range(self.n):
            codes[row] = self._pass(weights(row), np.array([row]), previous.tight).codes[0]
        return self._moved(previous, codes)

    def anchor_scores(self, w: FloatArray, anchors: Anchors) -> FloatArray:
        """Each anchor's product with w. It is part of the pass at w."""
        return self._anchor_scores(self._full_pass(w, None, anchors.tight), anchors, None).copy()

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
        answers = self._full_pass(w, rows, anchors.tight)
        anchor_scores = self._anchor_scores(answers, anchors, rows)
        highest = (
            answers.highest_rivals if anchors.tight else np.maximum(answers.highest_rivals, answers.scan.truth.scores)
        )
        slacks = np.maximum(highest - anchor_scores, 0)
        if known is None:
            return slacks
        self._oracle.check_optimal("loss-augmented inference", slacks + anchor_scores, known + anchor_scores, rows)
        return np.maximum(slacks, known)

    def doubts(self, w: FloatArray, rows: IntArray | None = None) -> FloatArray:
        """Each slack divided by the loss of the rival that sets it. Above 1, w prefers that rival to the label."""
        answers = self._full_pass(w, rows, False)
        scores, losses = answers.scan.rival_scores, answers.scan.rival_losses
        if not scores.size:
            return np.zeros(len(scores))
        worst = losses[np.arange(len(scores)), (scores + losses).argmax(axis=1)]
        return np.divide(answers.slacks, worst, out=np.zeros(len(scores)), where=worst > 0)

    def violations(
        self,
        w: FloatArray,
        anchors: Anchors,
        rows: IntArray | None = None,
        above: FloatArray | float = 0.0,
        worst_only: bool = True,
        limit: int | None = None,
        relative: bool = False,
        each: int | None = None,
    ) -> Violations:
        """The constraints that w violates by more than `above`: each sample's worst, or all that were found.

        Past `each` for one sample, or `limit` in all, those that pass `above` by the most are kept. If `relative`, the
        features come as Φ − anchor, which is sparse where a rival differs from the truth in a few of its parts.
        """
        answers = self._full_pass(w, rows, anchors.tight)
        scan = answers.scan
        every = scan.rival_scores.shape[1] + 1
        each = 1 if worst_only else min(each or every, every)
        room = len(scan.rival_scores) * each
        found, places, excesses = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
        truth_scores = np.full(len(scan.rival_scores), -np.inf) if anchors.tight else scan.truth.scores
        bars = self._anchor_scores(answers, anchors, rows) + above
        count = slack_kernels.find_violators(
            scan.rival_scores, scan.rival_losses, truth_scores, bars, each, found, places, excesses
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
        if relative and self._dataset.subtracts:
            return Violations(found, self._dataset.differences(found, codes, anchors.codes[found]), losses)
        features = self._dataset.features(found, codes)
        return Violations(found, subtract(features, anchors.features, found) if relative else features, losses)

    def split(self, count: int, make: Callable[["Problem"], Any]) -> Parts:
        """Deal the samples into `count` parts, which is n at most, and keep ``make(part)`` with each.

        F is the mean of the parts' own. On the answer, ``call(method, *shared, **by_sample)`` calls each of those
        objects, in threads or on the cluster, and ``joined(arrays)`` puts their samples back in order. After a
        worker's loss its objects are made anew. From now on the parts also answer `objective` and `impute`, each from
        its own last pass.
        """
        return Parts(self._oracle, count, functools.partial(_part, make, count * self.C / self.n, self.epsilon))

    def moves(self, w: FloatArray) -> Sequence[FloatArray]:
        """The weights that the task proposes to try from w."""
        return self._oracle.moves(w) if self.supports_moves else []

    def sums(self, w: FloatArray, weights: FloatArray | None = None, truth_only: bool = False) -> Sums:
        """Log-sums and expected features for EM, over every (y, h) or over the true y's alone."""
        return self._oracle.sums(w, weights, truth_only)

    def log_losses(self, w: FloatArray, log_sums: FloatArray | None = None) -> FloatArray:
        """EM's loss, −log p(yᵢ | xᵢ), of each sample. Giving ``sums(w).log_sums`` saves a pass."""
        log_sums = self.sums(w).log_sums if log_sums is None else log_sums
        return np.maximum(log_sums - self.sums(w, truth_only=True).log_sums, 0)

    def _objective(self, answers: Pass, rows: IntArray | None) -> float:
        weights = self.sample_weights if rows is None else self.sample_weights[rows]
        return float(0.5 * answers.w @ answers.w + self.C / self.n * (weights @ answers.slacks))

    def _pass(self, w: FloatArray, rows: IntArray | None = None, tight: bool = False) -> Pass:
        return self._heard(self._oracle.ask(w, rows, tight))

    def _full_pass(self, w: FloatArray, rows: IntArray | None, tight: bool) -> FullPass:
        return self._heard(self._oracle.ask_in_full(w, rows, tight))

    def _heard(self, answers: AnyPass) -> AnyPass:
        if self._on_objective and answers is self._oracle.last and answers.w is not self._last_heard:
            self._last_heard = answers.w
            self._on_objective(answers.w, self._objective(answers, None))
        return answers

    def _anchor_scores(self, answers: FullPass, anchors: Anchors, rows: IntArray | None) -> FloatArray:
        if not (self._scored and self._scored[0] is answers and self._scored[1] is anchors.features):
            features, truth = anchors.features, answers.scan.truth
            if isinstance(features, Unfetched):
                # Most anchors are still their sample's best h, which the pass has scored.
                rows = self._dataset.all_rows if rows is None else np.asarray(rows)
                scores, outdone = truth.scores.copy(), np.flatnonzero(truth.codes != features.codes[rows])
                scores[outdone] = features.take(rows[outdone]).dot(answers.w)
            else:
                scores = features.dot(answers.w, rows)
            self._oracle.check_optimal("latent inference", truth.scores, scores, rows)
            self._scored = answers, features, scores
        return self._scored[2]

    def _moved(self, previous: Anchors, codes: AnyArray) -> Anchors:
        if self._dataset.numbered and np.array_equal(codes, previous.codes):
            return previous
        return anchors_of(self._dataset, codes, previous.tight)


def _part(make: Callable[[Problem], Any], cost: float, epsilon: float, oracle: Oracle) -> Any:
    return make(Problem(oracle, cost * oracle.n, epsilon, 0))
