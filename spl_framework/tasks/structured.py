"""The fast path for a task whose (y, h) is any structure: a tag sequence, a tree, a matching."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, runtime_checkable

import numpy as np

from spl_framework.core.arrays import FloatArray, IntArray
from spl_framework.core.generics import H, X, Y
from spl_framework.core.samples import Sample
from spl_framework.tasks.protocols import FindsRival


@dataclass(frozen=True)
class Structures:
    """One candidate for each row asked for, with its score w·Φ.

    A candidate is the task's own form of a (y, h), such as an array of tag numbers. It must pickle.
    """

    candidates: Sequence[Any]
    scores: FloatArray


@dataclass(frozen=True)
class StructuredScan:
    """Imputation and loss-augmented inference, which often share their work.

    Attributes
    ----------
    truth
        For each row, the true y with its best h.
    rivals, losses
        For each row, the candidate with the highest w·Φ + Δ, and its Δ. The scores do not include Δ.
        If the task has ``rival_inference``, they are its answers instead, and a score of −inf stands for None.
    """

    truth: Structures
    rivals: Structures
    losses: FloatArray


class StructuredBatch(Protocol):
    """Some samples, laid out for speed. ``rows`` are rising positions among them."""

    def scan(self, w: FloatArray, rows: IntArray) -> StructuredScan: ...

    def predict(self, w: FloatArray, rows: IntArray) -> Structures: ...

    def features(self, rows: IntArray, candidates: Sequence[Any]) -> Any:
        """Φ of each row's candidate, as a SciPy sparse matrix or a 2-D array. Rows may repeat.

        A column may occur several times in a row of a CSR matrix, and its values then add up.
        """


@runtime_checkable
class SubtractingBatch(Protocol):
    """A `StructuredBatch` that can skip the parts on which two candidates agree."""

    def differences(self, rows: IntArray, candidates: Sequence[Any], anchors: Sequence[Any]) -> Any:
        """Φ(candidate) − Φ(anchor) for each row, in the form of ``features``."""


class StructuredTask(ABC, Generic[X, Y, H]):
    """Base of a task with a `StructuredBatch`, from which it derives the methods for one sample."""

    batch_size = 2048

    @abstractmethod
    def batch(self, samples: Sequence[Sample[X, Y | None]]) -> StructuredBatch:
        """Compute and stack the samples' features. For prediction their y may be None."""

    @abstractmethod
    def loss(self, x: X, y: Y, y_pred: Y, h_pred: H) -> float:
        """Δ(y, y_pred, h_pred): never negative, and 0 for the true y."""

    @abstractmethod
    def initial_latent(self, x: X, y: Y, rng: np.random.Generator) -> H:
        """A first h, before there is a w."""

    def encode(self, x: X, y: Y, h: H) -> Any:
        """The batch's candidate for a (y, h). By default it is that pair."""
        return y, h

    def decode(self, x: X, candidate: Any) -> tuple[Y, H]:
        return candidate

    def joint_feature(self, x: X, y: Y, h: H) -> Any:
        phi = self.batch([Sample(x, None)]).features(_first_row(), [self.encode(x, y, h)])
        return phi if hasattr(phi, "tocsr") else phi[0]

    def latent_inference(self, w: FloatArray, x: X, y: Y) -> H:
        return self.decode(x, self.batch([Sample(x, y)]).scan(w, _first_row()).truth.candidates[0])[1]

    def loss_augmented_inference(self, w: FloatArray, x: X, y: Y) -> tuple[Y, H]:
        scan = self.batch([Sample(x, y)]).scan(w, _first_row())
        truth_wins = isinstance(self, FindsRival) and scan.truth.scores[0] > scan.rivals.scores[0] + scan.losses[0]
        return self.decode(x, (scan.truth if truth_wins else scan.rivals).candidates[0])

    def predict(self, w: FloatArray, x: X) -> tuple[Y, H]:
        return self.decode(x, self.batch([Sample(x, None)]).predict(w, _first_row()).candidates[0])


def _first_row() -> IntArray:
    return np.zeros(1, np.int64)
