"""One batch where it lives, with its answers checked before compiled code sees them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, cast

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.core.errors import InputError
from spl_framework.core.samples import Sample
from spl_framework.execution.per_sample import PerSampleBatch, opaque
from spl_framework.execution.structured import StructuredAdapter
from spl_framework.linalg.rows import Rows
from spl_framework.registry.blame import blamed, sample_name
from spl_framework.tasks.batches import BatchTask, Choices, Posterior, Scan, SummingBatch, Sums
from spl_framework.tasks.protocols import FindsRival, StartsBatches
from spl_framework.tasks.structured import StructuredTask, SubtractingBatch


class Shard:
    """`first` is the position of ``samples[0]`` in the whole data."""

    def __init__(self, task: Any, samples: Sequence[Sample], first: int) -> None:
        self.task, self.samples, self.first = task, samples, first
        self.length: int = task.n_features
        self.per_sample = PerSampleBatch(task, samples, first)
        with self._blamed("batch"):
            self.own: Any = task.batch(samples) if isinstance(task, BatchTask) else None
        self.batch: Any = self.own
        if isinstance(task, StructuredTask):
            self.batch = StructuredAdapter(cast(Any, self.own), isinstance(task, FindsRival))
        self.summing: Any = self.own if isinstance(self.own, SummingBatch) else self.per_sample

    def sums_fast(self) -> bool:
        return self.summing is self.own

    def starting_codes(self) -> AnyArray | None:
        with self._blamed("starting_codes"):
            codes = cast(StartsBatches, self.task).starting_codes(self.own)
            if codes is not None and np.shape(codes) != (len(self.samples),):
                raise ValueError(f"the codes must have the shape ({len(self.samples)},)")
            return codes

    def scan(self, rows: IntArray, w: FloatArray, tight: bool) -> Scan:
        with self._blamed("scan"):
            scan = self.per_sample.scan(w, rows, tight) if self.batch is None else self.batch.scan(w, rows)
            truth = _checked(scan.truth, len(rows))
            scores, losses = _doubles(scan.rival_scores), _doubles(scan.rival_losses)
            shapes = {scores.shape, losses.shape, np.shape(scan.rival_codes)}
            if len(shapes) > 1 or scores.ndim != 2 or len(scores) != len(rows):
                raise ValueError(f"the rivals' codes, scores and losses must all have the shape ({len(rows)}, m)")
            if not 0 <= losses.min(initial=0) <= losses.max(initial=0) < np.inf:
                raise ValueError("a loss is negative or not finite")
        if not (np.isfinite(truth.scores.sum()) and scores.max(initial=0) < np.inf):
            raise self._not_finite(rows[np.argmin(np.isfinite(truth.scores) & (scores < np.inf).all(axis=1))])
        return Scan(truth, np.asarray(scan.rival_codes), scores, losses)

    def predict(self, rows: IntArray, w: FloatArray) -> Choices:
        with self._blamed("predict"):
            best = _checked((self.per_sample if self.batch is None else self.batch).predict(w, rows), len(rows))
        if not np.isfinite(best.scores).all():
            raise self._not_finite(rows[np.argmin(np.isfinite(best.scores))])
        return best

    def features(self, rows: IntArray, codes: AnyArray) -> Rows:
        with self._blamed("features"):
            if self.batch is None:
                features = self.per_sample.features(rows, codes)
            else:
                features = Rows.of(self.batch.features(rows, codes), self.length)
            return self._checked_features(rows, features)

    def differences(self, rows: IntArray, codes: AnyArray, anchors: AnyArray) -> Rows:
        with self._blamed("differences"):
            given = self.own.differences(rows, codes.tolist(), anchors.tolist())
            if not hasattr(given, "tocsr"):  # Differences are kept by their columns.
                given = Rows.of(given, self.length).to_sparse()
            return self._checked_features(rows, Rows.of(given, self.length))

    def subtracts(self) -> bool:
        return self.batch is not self.own and isinstance(self.own, SubtractingBatch)

    def _checked_features(self, rows: IntArray, features: Rows) -> Rows:
        if len(features) != len(rows):
            raise ValueError(f"it gave {len(features)} rows for {len(rows)}")
        if not np.isfinite(features.values).all():
            place = np.argmin(np.isfinite(features.values))
            raise self._not_finite(rows[np.searchsorted(features.bounds, place, side="right") - 1])
        return features

    def sums(self, rows: IntArray, weights: FloatArray | None, w: FloatArray, truth_only: bool) -> Sums:
        with self._blamed("sums"):
            sums = self.summing.sums(w, rows, weights, truth_only)
        if not np.isfinite(sums.log_sums).all():
            raise self._not_finite(rows[np.argmin(np.isfinite(sums.log_sums))])
        return sums

    def posterior(self, rows: IntArray, w: FloatArray) -> Posterior:
        with self._blamed("posterior"):
            posterior = self.summing.posterior(w, rows)
            if not np.isfinite(posterior.probabilities).all():
                raise self._not_finite(rows[np.argmin(np.isfinite(posterior.probabilities).all(axis=1))])
            if not self.sums_fast():
                return posterior
            listed = posterior.codes.tolist() if isinstance(posterior.codes, np.ndarray) else posterior.codes
            pairs = (
                self.task.decode(self.samples[row].x, code) if score > -np.inf else None
                for row, codes, scores in zip(rows, listed, posterior.scores, strict=True)
                for code, score in zip(codes, scores, strict=True)
            )
            decoded = opaque(pairs, posterior.scores.size).reshape(posterior.scores.shape)
            return Posterior(decoded, posterior.scores, posterior.probabilities)

    def _blamed(self, method: str) -> AbstractContextManager[None]:
        return blamed("task", self.task, method, f"samples {self.first + 1} to {self.first + len(self.samples)}")

    def _not_finite(self, row: int) -> InputError:
        return InputError(
            f"{sample_name(self.samples, row, self.first)} has features that are NaN or infinite; fix or remove it"
        )


def _doubles(values: Any) -> FloatArray:
    return np.require(values, np.float64, ("C", "W"))


def _checked(choices: Choices, count: int) -> Choices:
    if not np.shape(choices.codes) == np.shape(choices.scores) == (count,):
        raise ValueError(f"the codes and scores must have the shape ({count},)")
    return Choices(np.asarray(choices.codes), _doubles(choices.scores))
