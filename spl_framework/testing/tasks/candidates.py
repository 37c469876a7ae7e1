"""Candidates (y, h), scored with nothing but ``joint_feature`` and ``loss``: the witness against all inference."""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import FloatArray, IntArray, Sample
from spl_framework.testing.laws import Broken
from spl_framework.testing.values import brief, number

MAX_LISTED = 1500
_FEW_OUTPUTS, _FEW_LATENTS = 10, 12
# About a hundred times float32's precision, which leaves room for long sums.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Vector:
    """The entries of a feature vector that are not 0."""

    indices: IntArray
    values: FloatArray

    @staticmethod
    def of(indices: IntArray, values: FloatArray) -> "Vector":
        """An index may repeat, and its values add up."""
        unique, places = np.unique(indices, return_inverse=True)
        return Vector(unique, np.bincount(places, values, len(unique)).astype(np.float64))

    @staticmethod
    def in_row(matrix: Any, row: int) -> "Vector":
        own = slice(*matrix.indptr[row : row + 2])
        return Vector.of(matrix.indices[own], matrix.data[own])

    @functools.cached_property
    def norm(self) -> float:
        return float(np.linalg.norm(self.values))

    def at(self, index: int) -> float:
        return float(self.values[self.indices == index].sum())

    def differs_at(self, other: "Vector", margin: float = 0.0) -> int | None:
        """The entry in which the two differ most, if that is by more than rounding and the margin."""
        gap = Vector.of(np.append(self.indices, other.indices), np.append(self.values, -other.values))
        if np.abs(gap.values).max(initial=0) <= margin + ROUNDING * max(self.norm, other.norm):
            return None
        return int(gap.indices[np.abs(gap.values).argmax()])


class Candidate:
    """`source` says how it was found."""

    def __init__(self, task: Any, sample: Sample, y: Any, h: Any, source: str) -> None:
        self.task, self.sample, self.y, self.h, self.source = task, sample, y, h, source

    def __str__(self) -> str:
        return f"y = {brief(self.y)}, h = {brief(self.h)}"

    @functools.cached_property
    def phi(self) -> Vector:
        return self.read(self.task.joint_feature(self.sample.x, self.y, self.h))

    @functools.cached_property
    def loss(self) -> float:
        return float(self.task.loss(self.sample.x, self.sample.y, self.y, self.h))

    def score(self, w: FloatArray) -> float:
        return float(self.phi.values @ w[self.phi.indices])

    def value(self, w: FloatArray, with_loss: bool) -> float:
        return self.score(w) + (self.loss if with_loss else 0.0)

    def scored(self, w: FloatArray, with_loss: bool) -> str:
        score = number(self.score(w))
        total = f"w·Φ + Δ = {score} + {number(self.loss)} = {number(self.value(w, True))}" if with_loss else ""
        return f"{total or f'w·Φ = {score}'}   for {self}"

    def read(self, phi: Any) -> Vector:
        """Copy what ``joint_feature`` gave for this candidate, if it is a feature vector at all."""
        length, sparse = self.task.n_features, hasattr(phi, "tocoo")
        if not (sparse or isinstance(phi, np.ndarray)):
            raise self._unfit("Φ is neither a NumPy array nor a SciPy sparse vector.", {"Φ": brief(phi)})
        if phi.shape != (length,) and not (sparse and phi.shape == (1, length)):
            raise self._unfit("Φ has the wrong shape.", {"its shape": str(phi.shape), "n_features": str(length)})
        if not sparse:
            indices = np.flatnonzero(phi)
            vector = Vector(indices, phi[indices].astype(np.float64))
        else:
            vector = Vector.of(phi.indices if phi.format == "csr" else (phi := phi.tocoo()).coords[-1], phi.data)
        if len(vector.indices) and not 0 <= vector.indices[0] <= vector.indices[-1] < length:
            span = f"{vector.indices[0]} to {vector.indices[-1]}"
            raise self._unfit("Φ has an index out of range.", {"its indices": span, "n_features": str(length)})
        if not (finite := np.isfinite(vector.values)).all():
            place = finite.argmin()
            raise self._unfit("Φ is not finite.", {f"Φ[{vector.indices[place]}]": number(vector.values[place])})
        return vector

    def _unfit(self, fault: str, values: dict[str, str]) -> Broken:
        return Broken(fault, {"candidate": f"{self}, {self.source}", **values})


def rounding(w: FloatArray, *candidates: Candidate) -> float:
    """How far rounding can move their scores: a share of ‖w‖‖Φ‖, with w cut down to the entries that Φ uses."""
    sizes = (float(np.linalg.norm(w[each.phi.indices])) * each.phi.norm + abs(each.loss) for each in candidates)
    return ROUNDING * max(sizes) + 1e-12


def require_tie(
    answers: Mapping[str, Candidate | None], w: FloatArray, with_loss: bool, fault: str, clues: Iterable[str] = ()
) -> None:
    """Two answers, each under its name, must be equally good or both be None."""
    one, other = answers.values()
    if one is other:
        return
    if not (one and other and abs(one.value(w, with_loss) - other.value(w, with_loss)) <= rounding(w, one, other)):
        values = {name: each.scored(w, with_loss) if each else "None" for name, each in answers.items()}
        raise Broken(fault, values, clues)


def require_equal(candidate: Candidate, vectors: Mapping[str, Vector], fault: str, clues: Iterable[str] = ()) -> None:
    """Two of a candidate's feature vectors, each under its name. Any ``{}`` stands for the index that differs."""
    one, other = vectors.values()
    if (index := one.differs_at(other)) is not None:
        values = {name.format(index): number(each.at(index)) for name, each in vectors.items()}
        raise Broken(fault.format(index), {"candidate": str(candidate), **values}, clues)


def listing(task: Any, x: Any, outputs: Iterable[Any]) -> tuple[list[tuple[Any, Any]], bool]:
    """Every (y, h) for these outputs and True; or, if there are too many, a few and False."""
    ys = list(itertools.islice(outputs, MAX_LISTED + 1))
    every = ((y, h) for y in ys for h in task.latents(x, y))
    if len(ys) <= MAX_LISTED and len(pairs := list(itertools.islice(every, MAX_LISTED + 1))) <= MAX_LISTED:
        return pairs, True
    return [(y, h) for y in ends(ys, _FEW_OUTPUTS) for h in ends(task.latents(x, y), _FEW_LATENTS)], False


def ends(items: Iterable[Any], count: int) -> list[Any]:
    """The first and last items, which is where searches go wrong. A generator may be endless, so only its first."""
    if not isinstance(items, Sequence):
        return list(itertools.islice(items, count))
    return [*items[: count // 2], *items[count // 2 :][-(count // 2) :]]
