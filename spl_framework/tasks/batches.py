"""The fast path: inference for many samples in one call.

A batch names each (y, h) of a sample by one integer, its code. ``rows`` are positions in the batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.core.generics import H, X_contra, Y
from spl_framework.core.samples import Sample


@dataclass(frozen=True)
class Choices:
    """One (y, h) for each row, and its score w·Φ."""

    codes: AnyArray
    scores: FloatArray


@dataclass(frozen=True)
class Scan:
    """Imputation and loss-augmented inference, which share their work.

    Attributes
    ----------
    truth
        For each row, the best h for the true y.
    rival_codes, rival_scores, rival_losses
        Arrays of shape (rows, m): candidates, their scores w·Φ and their losses. A score of −inf marks an
        empty place. Each row holds the answer of ``loss_augmented_inference``; or, if the task has
        ``rival_inference``, holds that answer and no candidate of zero loss. Further good rivals, such as the
        best of every wrong class, save passes.
    """

    truth: Choices
    rival_codes: AnyArray
    rival_scores: FloatArray
    rival_losses: FloatArray


@dataclass(frozen=True)
class Sums:
    """What EM needs under p(y, h | x) ∝ exp(w·Φ).

    Attributes
    ----------
    log_sums
        For each row, log Σ exp(w·Φ) over the candidates asked for.
    features
        Σ over rows of weight × the expected Φ among those candidates. None if no weights were given.
    """

    log_sums: FloatArray
    features: FloatArray | None


@dataclass(frozen=True)
class Posterior:
    """Arrays of shape (rows, m): each y with its best h, that pair's score, and p(y | x).

    A score of −inf marks an empty place.
    """

    codes: AnyArray
    scores: FloatArray
    probabilities: FloatArray


class Batch(Protocol):
    """Some samples with their features, laid out for speed. Different batches may run in threads at once."""

    def scan(self, w: FloatArray, rows: IntArray) -> Scan: ...

    def predict(self, w: FloatArray, rows: IntArray) -> Choices: ...

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        """Φ for each row and code: `Blocks`, a 2-D array or a SciPy sparse matrix. Rows may repeat.

        float32 values stay float32, which halves the solver's memory.
        """


@runtime_checkable
class SummingBatch(Protocol):
    """A batch that can sum over its candidates, which is the fast path for EM."""

    def sums(self, w: FloatArray, rows: IntArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        """Sum over every (y, h), or over the true y's h alone."""

    def posterior(self, w: FloatArray, rows: IntArray) -> Posterior: ...


@runtime_checkable
class BatchTask(Protocol[X_contra, Y, H]):
    """A task with whole-batch inference.

    The engine cuts the data into batches of ``batch_size`` samples, whatever ``--jobs`` is, builds each once
    and shares them among threads or workers.
    """

    @property
    def batch_size(self) -> int: ...

    def batch(self, samples: Sequence[Sample[X_contra, Y | None]]) -> Batch:
        """Compute and stack the samples' features. For prediction their y may be None."""

    def encode(self, x: X_contra, y: Y, h: H) -> int: ...

    def decode(self, x: X_contra, code: int) -> tuple[Y, H]: ...
