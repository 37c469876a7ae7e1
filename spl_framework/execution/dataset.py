"""A fitted task on its samples, cut into shards that answer as one."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import chain, pairwise
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.core.errors import InputError, PluginError
from spl_framework.core.samples import Prediction, Sample
from spl_framework.core.spool import Spool
from spl_framework.execution.blas import one_blas_thread
from spl_framework.execution.dispatch import Call, Dispatcher
from spl_framework.execution.per_sample import opaque
from spl_framework.linalg.rows import Rows, join, no_rows
from spl_framework.registry.blame import blamed, failure, sample_name
from spl_framework.registry.catalogue import origin_of
from spl_framework.tasks.batches import BatchTask, Choices, Scan, Sums
from spl_framework.tasks.protocols import StartsBatches
from spl_framework.tasks.structured import StructuredTask

_PER_SAMPLE_SHARDS = 32
_PREDICTIONS_AT_ONCE = 2**17


class Dataset(AbstractContextManager["Dataset"]):
    """The cut depends on the task and the data alone, so that results do not depend on where shards run.

    ``rows`` are always in rising order. Close it, or use it in a ``with`` block.
    """

    def __init__(
        self, task: Any, samples: Sequence[Sample], jobs: int = 1, scheduler: Any = None, first: int = 0
    ) -> None:
        self.task, self.samples = task, samples
        self.length: int = task.n_features
        self.batched = isinstance(task, BatchTask)
        self.numbered = self.batched and not isinstance(task, StructuredTask)  # Whether codes are integers.
        self._jobs, self._scheduler, self._others = job_count(jobs), scheduler, dict[int, Dispatcher]()
        size = task.batch_size if self.batched else -(-len(samples) // _PER_SAMPLE_SHARDS)
        count = -(-len(samples) // size)
        self.starts = np.minimum(np.arange(count + 1) * size, len(samples))
        parts = {
            shard: (functools.partial(_cut, samples, a, b), first + a)
            for shard, (a, b) in enumerate(pairwise(self.starts.tolist()))
        }
        with one_blas_thread():
            self.dispatcher = Dispatcher(task, parts, min(self._jobs, count), scheduler)

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for dispatcher in (self.dispatcher, *self._others.values()):
            dispatcher.close()

    @property
    def all_rows(self) -> IntArray:
        return np.arange(len(self.samples))

    def beside(self, count: int, kind: Callable[..., Any], cut: Callable[[int], Iterable[Sample]]) -> Dispatcher:
        """Another cut of the samples, into `count` objects of this kind, on the same cores or cluster. It is kept."""
        if count not in self._others:
            parts = {number: (functools.partial(cut, number), 0) for number in range(count)}
            self._others[count] = Dispatcher(self.task, parts, min(self._jobs, count), self._scheduler, kind)
        return self._others[count]

    def scan(self, w: FloatArray, rows: IntArray, tight: bool) -> Scan:
        scans: list[Scan] = self._infer("scan", rows, (), w, tight)
        if len(scans) == 1:
            return scans[0]
        return Scan(
            _joined([scan.truth for scan in scans]),
            _stacked([scan.rival_codes for scan in scans], 0),
            _stacked([scan.rival_scores for scan in scans], -np.inf),
            _stacked([scan.rival_losses for scan in scans], 0),
        )

    def features(self, rows: IntArray, codes: AnyArray) -> Rows:
        return join(self._spread("features", rows, (widened(codes),), ()) or [no_rows(self.length)])

    def differences(self, rows: IntArray, codes: AnyArray, anchors: AnyArray) -> Rows:
        return join(self._spread("differences", rows, (codes, anchors), ()) or [no_rows(self.length)])

    @functools.cached_property
    def subtracts(self) -> bool:
        return self.dispatcher.run([Call(0, "subtracts", ())])[0]

    def sums_fast(self) -> bool:
        return self.dispatcher.run([Call(0, "sums_fast", ())])[0]

    def sums(self, w: FloatArray, rows: IntArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        parts: list[Sums] = self._infer("sums", rows, (weights,), w, truth_only)
        features = None if weights is None else np.sum([np.asarray(part.features) for part in parts], axis=0)
        return Sums(np.concatenate([part.log_sums for part in parts]), features)

    def predict(self, w: FloatArray, probabilistic: bool) -> Sequence[Prediction]:
        n, step = len(self.samples), int(self.starts[1]) * max(_PREDICTIONS_AT_ONCE // int(self.starts[1]), self._jobs)
        stretches = (np.arange(first, min(first + step, n)) for first in range(0, n, step))
        with one_blas_thread():
            made = (self._likeliest(w, rows) if probabilistic else self._best(w, rows) for rows in stretches)
            return Spool.like(self.samples, chain.from_iterable(made))

    def _best(self, w: FloatArray, rows: IntArray) -> Iterable[Prediction]:
        best = _joined(self._infer("predict", rows, (), w))
        pairs = self.decode(rows.tolist(), best.codes)
        return [Prediction(y, h, score) for (y, h), score in zip(pairs, best.scores.tolist(), strict=True)]

    def _likeliest(self, w: FloatArray, rows: IntArray) -> Iterable[Prediction]:
        return [
            _likeliest(*row)
            for part in self._infer("posterior", rows, (), w)
            for row in zip(part.codes, part.scores.tolist(), part.probabilities.tolist(), strict=True)
        ]

    def initial_codes(self, rng: np.random.Generator) -> AnyArray:
        if self.numbered and isinstance(self.task, StartsBatches):
            parts = self.dispatcher.run([Call(shard, "starting_codes", ()) for shard in range(len(self.starts) - 1)])
            if not any(part is None for part in parts):
                return np.concatenate(parts)
        latents: list[Any] = []
        initial_latent = self.task.initial_latent
        try:
            for sample in self.samples:
                latents.append(initial_latent(sample.x, sample.y, rng))
        except Exception as error:
            subject = sample_name(self.samples, len(latents))
            raise failure("task", self.task, "initial_latent", error, subject) from error
        pairs = zip(self.samples, latents, strict=True)
        if not self.batched:
            return opaque(((sample.y, h) for sample, h in pairs), len(latents))
        with blamed("task", self.task, "encode"):
            encode = self.task.encode
            codes = [encode(sample.x, sample.y, h) for sample, h in pairs]
            return (
                np.array(codes, getattr(self.task, "code_type", np.int64))
                if self.numbered
                else opaque(codes, len(codes))
            )

    def decode(self, rows: Iterable[int], codes: AnyArray) -> list[tuple[Any, Any]]:
        if not self.batched:
            return list(codes)
        with blamed("task", self.task, "decode"):
            decode, samples = self.task.decode, self.samples
            return [decode(samples[row].x, code) for row, code in zip(rows, codes.tolist(), strict=True)]

    def _infer(self, method: str, rows: IntArray, by_row: tuple[Any, ...], w: FloatArray, *more: Any) -> list[Any]:
        lent = w.copy()
        answers = self._spread(method, rows, by_row, (lent, *more))
        if not np.array_equal(lent, w):
            name = origin_of("task", self.task).name
            raise PluginError(f"task {name} changed w during inference; run `splf check {name}` to find where")
        return answers

    def _spread(self, method: str, rows: IntArray, by_row: tuple[Any, ...], shared: tuple[Any, ...]) -> list[Any]:
        cuts = np.searchsorted(rows, self.starts).tolist()
        calls = [
            Call(shard, method, (rows[a:b] - self.starts[shard], *(_cut(v, a, b) for v in by_row), *shared))
            for shard, (a, b) in enumerate(pairwise(cuts))
            if b > a
        ]
        return self.dispatcher.run(calls)


def compact(codes: AnyArray) -> AnyArray:
    """A copy in as few bytes as hold the codes."""
    return codes.astype(codes.dtype if codes.dtype.hasobject or codes.min() < 0 else np.min_scalar_type(codes.max()))


def widened(codes: AnyArray) -> AnyArray:
    return codes.astype(np.int64) if codes.dtype.kind == "u" else codes


def job_count(jobs: int) -> int:
    if not isinstance(jobs, int | np.integer) or jobs < 0:
        raise InputError(f"jobs cannot be {jobs!r}; give the number of cores to use, or 0 for all")
    return jobs or os.cpu_count() or 1


def _cut(values: Any, start: int, stop: int) -> Any:
    return None if values is None else values[start:stop]


def _joined(parts: Sequence[Choices]) -> Choices:
    return Choices(np.concatenate([part.codes for part in parts]), np.concatenate([part.scores for part in parts]))


def _stacked(parts: Sequence[AnyArray], fill: float) -> AnyArray:
    width = max(part.shape[1] for part in parts)
    return np.concatenate(
        [
            p if p.shape[1] == width else np.pad(p, ((0, 0), (0, width - p.shape[1])), constant_values=fill)
            for p in parts
        ]
    )


def _likeliest(pairs: AnyArray, scores: list[float], probabilities: list[float]) -> Prediction:
    best = probabilities.index(max(probabilities))
    listed = [(pair[0], share) for pair, share in zip(pairs, probabilities, strict=True) if pair is not None]
    return Prediction(pairs[best][0], pairs[best][1], scores[best], listed)
