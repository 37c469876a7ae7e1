"""Run the project and a peer on one problem, and judge both by one function."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from measure import measure
from peers.exchange import Iterates
from peers.workloads import Workload

from spl_framework import AnyArray, FloatArray, IntArray, Problem, Scan, Step
from spl_framework.execution.dataset import Dataset
from spl_framework.objective.oracle import Oracle
from spl_framework.training.plan import Plan
from spl_framework.training.train import train

EPSILON, SEED = 1e-3, 0
_REPEATS, _SECONDS_OF_REPEATS = 5, 5.0


@dataclass(frozen=True)
class Trace:
    """Each w that a solver put to its oracle, with the CPU time by then. The last is its result."""

    seconds: FloatArray
    weights: FloatArray

    @classmethod
    def of(cls, rows: FloatArray) -> "Trace":
        return cls(rows[:, 0], rows[:, 1:])

    def time_to(self, target: float, objective: Callable[[FloatArray], float]) -> float:
        return next(seconds for seconds, w in zip(self.seconds, self.weights, strict=True) if objective(w) <= target)


class Watched(Dataset):
    """Notes each w that reaches the oracle. Like the peers, the solver finds its first latent values ready."""

    iterates: Iterates | None = None
    first_codes: AnyArray | None = None

    def scan(self, w: FloatArray, rows: IntArray, *others: Any) -> Scan:
        if self.iterates:
            self.iterates.note(w)
        return super().scan(w, rows, *others)

    def initial_codes(self, rng: np.random.Generator) -> AnyArray:
        if self.first_codes is None:
            self.first_codes = super().initial_codes(rng)
        return self.first_codes.copy()


class Race:
    """One problem. `objective` is F and `convex_objective` its bound for the first latent values."""

    def __init__(self, workload: Workload, seed: int = SEED) -> None:
        self.workload, self.dataset = workload, Watched(workload.task, workload.samples)
        self.judge = Problem(Oracle(self.dataset), workload.C, EPSILON, seed)
        self.anchors = self.judge.initial_anchors()
        self.objective, self.tolerance = self.judge.objective, self.judge.tolerance
        self._folder = tempfile.TemporaryDirectory()
        for name, array in self._arrays().items():
            np.save(Path(self._folder.name, name), array)

    def convex_objective(self, w: FloatArray) -> float:
        return float(0.5 * w @ w + self.workload.C * self.judge.slacks(w, self.anchors).mean())

    def ours(self, solver: str, qp: str = "dual") -> Trace:
        """The median of up to five runs, after one that loads the compiled code."""
        plan = Plan(solver, qp, self.workload.C, EPSILON, SEED).checked()
        self._train(plan)
        traces = [self._train(plan)]
        while len(traces) < _REPEATS and sum(trace.seconds[-1] for trace in traces) < _SECONDS_OF_REPEATS:
            traces.append(self._train(plan))
        return sorted(traces, key=lambda trace: trace.seconds[-1])[len(traces) // 2]

    def theirs(self, driver: Sequence[object], *settings: object) -> Trace:
        """One run of a peer. The F that it prints must be the judge's, or its features are not ours."""
        answer = Path(self._folder.name, "answer")
        claimed = float(measure(*driver, self._folder.name, answer, *settings).output.split()[-1])
        trace = Trace.of(np.fromfile(answer).reshape(-1, 1 + self.dataset.length))
        if not abs(claimed - (judged := self.objective(trace.weights[-1]))) <= 0.01 * self.tolerance:
            raise SystemExit(f"{self.workload.name}: the peer's objective is {claimed}, but the judge finds {judged}")
        return trace

    def _train(self, plan: Plan) -> Trace:
        iterates = self.dataset.iterates = Iterates()
        ends: list[float] = []

        def note_end(_: Step) -> None:
            with iterates.paused() as seconds:
                ends.append(seconds)

        model = train(self.dataset.task, self.dataset, **vars(plan), on_step=note_end)
        self.dataset.iterates = None
        # The clock stops with the last iteration. The task's summary is not part of the race.
        return Trace.of(np.array([*(row for row in iterates.rows if row[0] <= ends[-1]), [ends[-1], *model.w]]))

    def _arrays(self) -> dict[str, Any]:
        workload = self.workload
        pairs = self.dataset.decode(self.dataset.all_rows, self.anchors.codes)
        classes = sorted({y for y, _ in pairs})
        return {
            **workload.export(workload.task, workload.samples),
            "labels": np.array([classes.index(y) for y, _ in pairs], np.int64),
            "first_latents": np.array([h for _, h in pairs], np.int64),
            "C": workload.C,
            "epsilon": EPSILON,
        }
