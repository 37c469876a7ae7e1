"""The solvers' bench: problems small enough to write out in full, with optima found without the engine."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from hypothesis import strategies
from scipy.optimize import minimize
from scipy.sparse import csr_array

from spl_framework import AnyArray, Choices, FloatArray, IntArray, ListedTask, Problem, Sample, Scan
from spl_framework.execution.dataset import Dataset
from spl_framework.files.archive import read_archive, write_archive
from spl_framework.objective.oracle import Oracle
from spl_framework.testing.laws import Law
from spl_framework.testing.values import brief

EPSILON = 1e-3
_LAYOUTS = ("dense", "sparse", "float32 batch")


@dataclass(frozen=True)
class Table:
    """``features[i, y, h]`` is Φ and ``losses[i, y]`` is Δ. Sample i's true y is ``labels[i]``."""

    features: FloatArray
    losses: FloatArray
    labels: IntArray
    C: float
    layout: str

    def problem(self, weights: Sequence[float] | None = None, saved: Any = None) -> Problem:
        task = (_BatchedTask if self.layout == "float32 batch" else _TableTask)(self)
        samples = [Sample(i, int(y), 1.0 if weights is None else weights[i]) for i, y in enumerate(self.labels)]
        return Problem(Oracle(Dataset(task, samples)), self.C, EPSILON, 0, saved)

    def shown(self) -> dict[str, str]:
        samples = {
            f"sample {i}": f"true y = {y}, Δ by y = {brief(self.losses[i])}, Φ by y and h = {brief(self.features[i])}"
            for i, y in enumerate(self.labels)
        }
        return {"problem": f"C = {self.C:g}, {self.layout} features", **samples}

    @property
    def truths(self) -> FloatArray:
        return self.features[np.arange(len(self.labels)), self.labels]

    def slacks(self, w: FloatArray, anchors: FloatArray | None = None, tight: bool = False) -> FloatArray:
        values = self.features @ w + self.losses[:, :, None]
        if tight:
            values[self.losses == 0] = -np.inf
        bars = (self.truths @ w).max(axis=1) if anchors is None else anchors @ w
        return np.maximum(values.max(axis=(1, 2)) - bars, 0)

    def surprises(self, w: FloatArray) -> FloatArray:
        """−log p(yᵢ | xᵢ)."""
        every = np.logaddexp.reduce((self.features @ w).reshape(len(self.labels), -1), axis=1)
        return every - np.logaddexp.reduce(self.truths @ w, axis=1)

    def objective(self, w: FloatArray, weights: FloatArray, losses: FloatArray) -> float:
        return float(0.5 * w @ w + self.C / len(self.labels) * (weights @ losses))

    def best_margins(self, anchors: FloatArray, weights: FloatArray, tight: bool) -> FloatArray:
        """The w of the whole primal QP in (w, ξ), with every constraint written out, by SciPy's SLSQP.

        The laws use only its objective, as an upper bound. So a poor solve cannot fail a sound plugin.
        """
        n, _, latents, length = self.features.shape
        rows, ys, hs = np.nonzero(np.repeat(((self.losses > 0) | (not tight))[:, :, None], latents, axis=2))
        normals = np.hstack([anchors[rows] - self.features[rows, ys, hs], np.eye(n)[rows]])
        costs, scale = self.C / n * weights, self.C
        answer = minimize(
            lambda z: (0.5 * z[:length] @ z[:length] + costs @ z[length:]) / scale,
            np.append(np.zeros(length), self.losses.max(axis=1)),
            jac=lambda z: np.append(z[:length], costs) / scale,
            method="SLSQP",
            bounds=[(None, None)] * length + [(0, None)] * n,
            constraints={
                "type": "ineq",
                "fun": lambda z: normals @ z - self.losses[rows, ys],
                "jac": lambda _: normals,
            },
            options={"ftol": 1e-12, "maxiter": 500},
        )
        return answer.x[:length]

    def likeliest(self, weights: FloatArray) -> FloatArray:
        """The w that minimises EM's objective, which is convex when there is one latent value, by SciPy's BFGS."""
        return minimize(lambda w: self.objective(w, weights, self.surprises(w)), np.zeros(self.features.shape[3])).x


@strategies.composite
def tables(draw: strategies.DrawFn, most_latents: int = 3, fewest_latents: int = 1) -> Table:
    """Hypothesis draws and shrinks the sizes. The entries come from a seed, or most problems would be all zeros."""
    n, outputs, latents, length = (
        draw(strategies.sampled_from(range(low, high + 1)))
        for low, high in ((1, 7), (2, 3), (fewest_latents, most_latents), (1, 5))
    )
    rng = np.random.default_rng(draw(strategies.integers(0, 2**32)))
    labels, losses = rng.integers(outputs, size=7)[:n], rng.choice([1.0, 1.0, 2.0, 0.5], (7, 3))[:n, :outputs]
    losses[np.arange(n), labels] = 0
    features = rng.choice([0.0, 0.0, 1.0, -1.0, 2.0, -3.0], (7, 3, 3, 5))[:n, :outputs, :latents, :length]
    C, layout = draw(strategies.sampled_from((1.0, 10.0, 100.0, 0.1))), draw(strategies.sampled_from(_LAYOUTS))
    return Table(features, losses, labels, C, layout)


def weightings(n: int, zeros: bool) -> strategies.SearchStrategy[FloatArray]:
    values = strategies.sampled_from((1.0, 0.0, 0.0, 3.0, 0.25) if zeros else (1.0, 3.0, 0.25))
    return strategies.lists(values, min_size=n, max_size=n).map(np.array)


class _TableTask(ListedTask):
    """x is the sample's number."""

    def __init__(self, table: Table) -> None:
        self.table, self.n_features = table, table.features.shape[3]
        vectors = {place: table.features[place] for place in np.ndindex(table.features.shape[:3])}
        self.vectors = {at: csr_array(phi[None]) if table.layout == "sparse" else phi for at, phi in vectors.items()}

    def joint_feature(self, x: int, y: int, h: int) -> Any:
        return self.vectors[x, y, h]

    def outputs(self, x: int) -> Iterable[int]:
        return range(self.table.features.shape[1])

    def latents(self, x: int, y: int) -> Iterable[int]:
        return range(self.table.features.shape[2])

    def loss(self, x: int, y: int, y_pred: int, h_pred: int) -> float:
        return self.table.losses[x, y_pred]

    def stratum(self, x: int, y: int) -> int:
        return y

    def _score(self, w: FloatArray, x: int, y: int, h: int) -> float:
        return self.table.features[x, y, h] @ w


class _BatchedTask(_TableTask):
    """Its own batch, which offers every wrong candidate as a rival."""

    batch_size = 100

    def batch(self, samples: Sequence[Sample]) -> "_BatchedTask":
        table, own = self.table, [sample.x for sample in samples]
        narrowed = replace(table, features=table.features[own], losses=table.losses[own], labels=table.labels[own])
        return _BatchedTask(narrowed)

    def encode(self, x: int, y: int, h: int) -> int:
        return y * self.table.features.shape[2] + h

    def decode(self, x: int, code: int) -> tuple[int, int]:
        return divmod(code, self.table.features.shape[2])

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        scores = (self.table.features[rows] @ w).reshape(len(rows), -1)
        losses = np.repeat(self.table.losses[rows], self.table.features.shape[2], axis=1)
        truths, codes = np.where(losses == 0, scores, -np.inf), np.indices(scores.shape)[1]
        return Scan(Choices(truths.argmax(1), truths.max(1)), codes, np.where(losses > 0, scores, -np.inf), losses)

    def features(self, rows: IntArray, codes: AnyArray) -> FloatArray:
        return self.table.features[(rows, *np.divmod(codes, self.table.features.shape[2]))].astype(np.float32)


class SolvingBench:
    """A solver, back end or pace. `solve` is the last one that a back end started."""

    source = "generated problems"

    def __init__(self, plugin: Any) -> None:
        self.plugin = plugin
        self.solve: Any = None
        self.runs: dict[str, Any] = {}

    def suspects(self, law: Law) -> list[Any]:
        owner = type(self.solve or self.plugin)
        found = [getattr(owner, name, None) for name in law.methods] if law.methods else [self.plugin]
        return [function for function in found if hasattr(function, "__code__")]


def through_a_file(state: Mapping[str, Any]) -> Any:
    """The state as a checkpoint gives it back."""
    with TemporaryDirectory() as folder:
        write_archive(path := Path(folder) / "state.splf", {"state": state}, compress=False)
        return read_archive(path)["state"]
