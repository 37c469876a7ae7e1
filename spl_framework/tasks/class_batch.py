"""Batch inference for tasks whose y is one of a few classes and whose h is a number from 0."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.linalg.jit import compiled, kernel
from spl_framework.tasks.batches import Choices, Posterior, Scan, Sums


@dataclass(frozen=True)
class LatentScores:
    """Every score w·Φ of some rows.

    ``values[bounds[r] + h, k]`` is row r's score for class k and latent value h, or −inf if k has no such h.
    """

    values: FloatArray
    bounds: IntArray


@dataclass(frozen=True)
class BestLatents:
    """Arrays of shape (rows, classes): each class's best h, and its score."""

    latents: IntArray
    scores: FloatArray


class ClassBatch(ABC):
    """Base of a batch with 0/1 loss. It derives all inference from the scores.

    Parameters
    ----------
    labels
        Each sample's class number, or −1 where it is not known.
    """

    def __init__(self, labels: IntArray, n_classes: int) -> None:
        self.labels = labels
        self.n_classes = n_classes

    @abstractmethod
    def latent_scores(self, w: FloatArray, rows: IntArray) -> LatentScores:
        """Score every class and latent value."""

    @abstractmethod
    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> Any:
        """Φ for each (row, class, h): `Blocks`, a 2-D array or a SciPy sparse matrix."""

    def best_latents(self, w: FloatArray, rows: IntArray) -> BestLatents:
        """Override this if the maxima can be found without storing every score."""
        scores = self.latent_scores(w, rows)
        return BestLatents(*_best_of_each_class(scores.values, scores.bounds))

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        """Σ coefficient × Φ, for coefficients laid out like `LatentScores`. Override it to make EM fast."""
        from spl_framework.linalg.rows import Rows

        places, classes = np.nonzero(coefficients)
        owners = np.searchsorted(bounds, places, side="right") - 1
        total = np.zeros(length)
        for start in range(0, len(places), 4096):
            part = slice(start, start + 4096)
            features = self.class_features(rows[owners[part]], classes[part], places[part] - bounds[owners[part]])
            total += Rows.of(features, length).weighted_sum(coefficients[places[part], classes[part]])
        return total

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        latents, classes = np.divmod(codes, self.n_classes)
        return self.class_features(rows, classes, latents)

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        best = self.best_latents(w, rows)
        shape = len(rows), self.n_classes - 1
        truth, rivals = ((np.empty(size, np.int64), np.empty(size)) for size in (len(rows), shape))
        _set_truth_apart(best.latents, best.scores, self.labels[rows], truth, rivals)
        return Scan(Choices(*truth), *rivals, np.ones(shape))

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        best = self.best_latents(w, rows)
        winners = np.arange(len(rows)), best.scores.argmax(axis=1)
        return Choices(self._codes(best.latents)[winners], best.scores[winners])

    def sums(self, w: FloatArray, rows: IntArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        scores = self.latent_scores(w, rows)
        only = self.labels[rows] if truth_only else np.full(len(rows), -1)
        log_sums, shares = _softmax(scores.values, scores.bounds, only)
        if weights is None:
            return Sums(log_sums, None)
        shares *= np.repeat(weights, np.diff(scores.bounds))[:, None]
        return Sums(log_sums, self.sum_features(rows, scores.bounds, shares, len(w)))

    def posterior(self, w: FloatArray, rows: IntArray) -> Posterior:
        scores = self.latent_scores(w, rows)
        latents, best = _best_of_each_class(scores.values, scores.bounds)
        _, shares = _softmax(scores.values, scores.bounds, np.full(len(rows), -1))
        return Posterior(self._codes(latents), best, np.add.reduceat(shares, scores.bounds[:-1]))

    def _codes(self, latents: IntArray) -> IntArray:
        return latents.astype(np.int64) * self.n_classes + np.arange(self.n_classes)


def _best_of_each_class(values: FloatArray, bounds: IntArray) -> tuple[IntArray, FloatArray]:
    shape = len(bounds) - 1, values.shape[1]
    _find_best(values, bounds, latents := np.empty(shape, np.int64), scores := np.empty(shape))
    return latents, scores


@kernel
def _find_best(values: FloatArray, bounds: IntArray, latents: IntArray, scores: FloatArray) -> None:
    for row in range(len(scores)):
        first: Any = np.uint64(bounds[row])
        for k in range(values.shape[1]):
            best, highest, damaged = first, values[first, k], False
            for place in range(first, np.uint64(bounds[row + 1])):
                higher = values[place, k] > highest
                damaged |= values[place, k] != values[place, k]
                best = place if higher else best
                highest = values[place, k] if higher else highest
            latents[row, k], scores[row, k] = best - first, np.nan if damaged else highest


@kernel
def _set_truth_apart(
    latents: IntArray, scores: FloatArray, labels: IntArray, truth: tuple[Any, Any], rivals: tuple[Any, Any]
) -> None:
    """Fill in the codes and scores of both."""
    n, n_classes = scores.shape
    for row in range(n):
        label = labels[row]
        truth[0][row], truth[1][row] = latents[row, label] * n_classes + label, scores[row, label]
        for place in range(n_classes - 1):
            k = place + (place >= label)
            rivals[0][row, place], rivals[1][row, place] = latents[row, k] * n_classes + k, scores[row, k]


@compiled
def _softmax(values: FloatArray, bounds: IntArray, only: IntArray) -> tuple[FloatArray, FloatArray]:
    """Each row's log Σ exp, and each candidate's share of it, over class ``only[row]`` or, for −1, over all."""
    log_sums, shares = np.empty(len(only)), np.zeros(values.shape)
    for row in range(len(only)):
        first, last = (0, values.shape[1]) if only[row] < 0 else (only[row], only[row] + 1)
        highest, total = -np.inf, 0.0
        for place in range(bounds[row], bounds[row + 1]):
            for k in range(first, last):
                highest = max(highest, values[place, k])
        for place in range(bounds[row], bounds[row + 1]):
            for k in range(first, last):
                # Smaller terms are lost in rounding, and exp is the cost of this loop.
                if values[place, k] > highest - 37.0:
                    shares[place, k] = np.exp(values[place, k] - highest)
                    total += shares[place, k]
        for place in range(bounds[row], bounds[row + 1]):
            for k in range(first, last):
                shares[place, k] /= total
        log_sums[row] = highest + np.log(total)
    return log_sums, shares
