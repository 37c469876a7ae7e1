"""The task's inference as a `Problem` asks for it: remembered, counted, timed and held to account."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.core.errors import PluginError
from spl_framework.execution.dataset import Dataset
from spl_framework.objective import slack_kernels
from spl_framework.registry.blame import blamed, sample_name
from spl_framework.registry.catalogue import origin_of
from spl_framework.tasks.batches import Scan, Sums
from spl_framework.tasks.protocols import FindsRival, HasStrata, ObservesLatents

# Rounding in float32 features, and in sums of them, stays well below this share of a score's size.
_GUARD_MARGIN = 1e-3


class TimeLimitReached(BaseException):
    """Unwinds a solver, like Ctrl-C, so that its ``except Exception`` cannot swallow it."""


@dataclass(frozen=True, eq=False)
class Pass:
    """The oracle's answers for one w."""

    w: FloatArray
    tight: bool
    codes: AnyArray  # Of each true y's best h.
    slacks: FloatArray


@dataclass(frozen=True, eq=False)
class FullPass(Pass):
    scan: Scan
    highest_rivals: FloatArray


class Oracle:
    """`deadline` is a time on the monotonic clock. `delegate` answers whole passes once the problem has been split."""

    def __init__(self, dataset: Dataset, deadline: float = math.inf, on_pass: Callable[[], None] | None = None) -> None:
        self.on_pass = on_pass
        self.dataset, self.task, self.deadline = dataset, dataset.task, deadline
        self.task_name = origin_of("task", self.task).name
        self.finds_rivals = isinstance(self.task, FindsRival)
        self.n, self.inferences = len(dataset.samples), 0
        self.last: Pass | None = None
        self.delegate: Callable[[FloatArray, bool], tuple[AnyArray, FloatArray]] | None = None

    def ask(self, w: FloatArray, rows: IntArray | None, tight: bool) -> Pass:
        """Imputation and the slacks. The last whole pass is not made again."""
        if rows is not None or self.delegate is None:
            return self.ask_in_full(w, rows, tight)
        if not (answers := self._remembered(w, tight)):
            w, tight, self.last = self._checked(w), tight or self.dataset.batched, None
            answers = self.last = Pass(w, tight, *self.delegate(w, tight))
        return answers

    def ask_in_full(self, w: FloatArray, rows: IntArray | None, tight: bool) -> FullPass:
        """With every rival that was found."""
        if rows is None and isinstance(last := self._remembered(w, tight), FullPass):
            return last
        self.check_time()
        dataset = self.dataset
        w, chosen = self._checked(w), dataset.all_rows if rows is None else np.asarray(rows, np.int64)
        if rows is not None and not (len(chosen) and (np.diff(chosen, prepend=-1, append=self.n) > 0).all()):
            raise ValueError(f"rows must rise, from 0 to {self.n - 1} at most")
        scan = dataset.scan(w, chosen, tight)
        self.count(len(chosen))
        highest = np.empty(len(chosen))
        slack_kernels.highest_rivals(scan.rival_scores, scan.rival_losses, highest)
        if not tight and not (dataset.batched and self.finds_rivals):
            self.check_optimal("loss-augmented inference", highest, scan.truth.scores, rows)
        slacks = np.maximum(highest - scan.truth.scores, 0)
        answers = FullPass(w, tight or dataset.batched, scan.truth.codes, slacks, scan, highest)
        self.last = answers if rows is None else self.last
        return answers

    def _remembered(self, w: FloatArray, tight: bool) -> Pass | None:
        self.check_time()
        last = self.last
        return last if last and (last.tight or not tight) and (w is last.w or np.array_equal(last.w, w)) else None

    def sums(self, w: FloatArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        self.check_time()
        self.count(0 if truth_only else self.n)
        return self.dataset.sums(self._checked(w), self.dataset.all_rows, weights, truth_only)

    def strata(self) -> IntArray | None:
        if not isinstance(self.task, HasStrata):
            return None
        with blamed("task", self.task, "stratum"):
            stratum, numbers = self.task.stratum, dict[Any, int]()
            return np.array([numbers.setdefault(stratum(s.x, s.y), len(numbers)) for s in self.dataset.samples])

    def fully_observed(self) -> bool:
        with blamed("task", self.task, "is_fully_observed"):
            task, samples = self.task, self.dataset.samples
            return isinstance(task, ObservesLatents) and all(task.is_fully_observed(s.x, s.y) for s in samples)

    def moves(self, w: FloatArray) -> Sequence[FloatArray]:
        with blamed("task", self.task, "moves"):
            return list(self.task.moves(w.copy()))

    def check_optimal(self, inference: str, found: FloatArray, known: FloatArray, rows: IntArray | None) -> None:
        shortfalls = known - found
        worst = int(shortfalls.argmax())
        if shortfalls[worst] <= _GUARD_MARGIN or getattr(self.task, "approximate_inference", False):
            return
        if shortfalls[worst] > _GUARD_MARGIN * np.abs(known).max():
            sample = sample_name(self.dataset.samples, worst if rows is None else rows[worst])
            raise PluginError(
                f"the {inference} of task {self.task_name} is not optimal: on {sample} its answer scores "
                f"{found[worst]:.6g}, but a candidate already known scores {known[worst]:.6g}; "
                f"run `splf check {self.task_name}` to find the fault"
            )

    def count(self, inferences: int) -> None:
        before, self.inferences = self.inferences, self.inferences + inferences
        if self.on_pass and self.inferences // self.n > before // self.n:
            self.on_pass()

    def _checked(self, w: FloatArray) -> FloatArray:
        frozen = isinstance(w, np.ndarray) and w.flags.owndata and not w.flags.writeable
        w = np.array(w, np.float64, copy=None if frozen else True)
        if w.shape != (self.dataset.length,) or not np.isfinite(w).all():
            raise ValueError(f"w must be {self.dataset.length} finite numbers")
        return w

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeLimitReached
