"""A batch made of a task's one-sample methods."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from spl_framework.core import limits
from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.core.errors import InputError, PluginError
from spl_framework.core.samples import Sample
from spl_framework.execution.remembered import RememberedVectors, key_of
from spl_framework.linalg.rows import Rows, join, stack_vectors
from spl_framework.registry.blame import failure, sample_name
from spl_framework.tasks.batches import Choices, Posterior, Scan, Sums

_DENSE_VALUES_AT_ONCE = 2**21


def opaque(items: Iterable[Any], count: int) -> AnyArray:
    """A 1-D array of objects, even where the objects are sequences."""
    return np.fromiter(items, object, count)


class PerSampleBatch:
    """Its codes are the (y, h) pairs themselves."""

    def __init__(self, task: Any, samples: Sequence[Sample], first: int) -> None:
        self.task, self.samples, self.first = task, samples, first
        self.length: int = task.n_features
        self.remembered = RememberedVectors()

    def scan(self, w: FloatArray, rows: IntArray, tight: bool) -> Scan:
        task = self.task
        latents = self._each("latent_inference", lambda s, _: (s.y, task.latent_inference(w, s.x, s.y)), rows, rows)
        method = "rival_inference" if tight else "loss_augmented_inference"
        infer = getattr(task, method)
        rivals = self._each(method, lambda s, _: _pair(infer(w, s.x, s.y), may_be_none=tight), rows, rows)
        found = np.array([rival is not None for rival in rivals], np.bool_)
        scores, losses = np.full(len(rows), -np.inf), np.zeros(len(rows))
        scores[found] = self.features(rows[found], rivals[found]).dot(w)
        losses[found] = self._each(
            "loss", lambda s, pair: float(task.loss(s.x, s.y, *pair)), rows[found], rivals[found]
        )
        truth = Choices(latents, self.features(rows, latents).dot(w))
        return Scan(truth, rivals[:, None], scores[:, None], losses[:, None])

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        pairs = self._each("predict", lambda sample, _: _pair(self.task.predict(w, sample.x)), rows, rows)
        return Choices(pairs, self.features(rows, pairs, remember=False).dot(w))

    def features(self, rows: IntArray, codes: AnyArray, remember: bool = True) -> Rows:
        step = max(_DENSE_VALUES_AT_ONCE // self.length, 16)
        stacked = self._remembered_features if remember else self._new_features
        return join([stacked(rows[at : at + step], codes[at : at + step]) for at in range(0, len(rows) or 1, step)])

    def sums(self, w: FloatArray, rows: IntArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        log_sums, total = np.empty(len(rows)), np.zeros(len(w))
        for place, row in enumerate(rows):
            pairs = [pair for group in self._candidates(row, truth_only) for pair in group]
            features = self.features(np.full(len(pairs), row), opaque(pairs, len(pairs)), remember=False)
            scores = features.dot(w)
            log_sums[place] = np.logaddexp.reduce(scores)
            if weights is not None:
                total += features.weighted_sum(weights[place] * np.exp(scores - log_sums[place]))
        return Sums(log_sums, None if weights is None else total)

    def posterior(self, w: FloatArray, rows: IntArray) -> Posterior:
        listings = [self._candidates(row, truth_only=False) for row in rows]
        shape = len(rows), max(map(len, listings))
        codes, best, log_sums = np.empty(shape, object), np.full(shape, -np.inf), np.full(shape, -np.inf)
        for place, groups in enumerate(listings):
            for number, pairs in enumerate(groups):
                scores = self.features(np.full(len(pairs), rows[place]), opaque(pairs, len(pairs)), remember=False).dot(
                    w
                )
                codes[place, number], best[place, number] = pairs[scores.argmax()], scores.max()
                log_sums[place, number] = np.logaddexp.reduce(scores)
        return Posterior(codes, best, np.exp(log_sums - np.logaddexp.reduce(log_sums, axis=1, keepdims=True)))

    def _candidates(self, row: int, truth_only: bool) -> list[list[tuple[Any, Any]]]:
        def listed(sample: Sample, _: Any) -> list[list[tuple[Any, Any]]]:
            outputs = [sample.y] if truth_only else self.task.outputs(sample.x)
            groups, room = [], limits.MAX_LISTED_PAIRS
            for y in outputs:
                if pairs := [(y, h) for h in itertools.islice(self.task.latents(sample.x, y), room + 1)]:
                    groups.append(pairs)
                if (room := room - len(pairs)) < 0:
                    raise InputError(
                        f"{sample_name(self.samples, row, self.first)} has over the limit of "
                        f"{limits.MAX_LISTED_PAIRS:,} pairs (y, h) for EM to sum over; train with another solver"
                    )
            return groups

        return self._each("outputs or latents", listed, np.array([row]), [None])[0]

    def _remembered_features(self, rows: IntArray, codes: AnyArray) -> Rows:
        numbers, keys = rows.tolist(), [key_of(pair) for pair in codes]
        vectors = opaque(map(self.remembered.get, numbers, keys), len(rows))
        missing = [place for place, vector in enumerate(vectors) if vector is None]
        vectors[missing] = self._vectors(rows[missing], codes[missing])
        features = self._stacked(rows, vectors)
        for place in missing:
            self.remembered.add(numbers[place], keys[place], vectors[place])
        return features

    def _new_features(self, rows: IntArray, codes: AnyArray) -> Rows:
        return self._stacked(rows, self._vectors(rows, codes))

    def _vectors(self, rows: IntArray, codes: AnyArray) -> AnyArray:
        joint_feature = self.task.joint_feature
        return self._each("joint_feature", lambda sample, pair: joint_feature(sample.x, *pair), rows, codes)

    def _stacked(self, rows: IntArray, vectors: AnyArray) -> Rows:
        try:
            return stack_vectors(list(vectors), self.length)
        except (ValueError, TypeError):
            self._each("joint_feature", lambda _, vector: stack_vectors([vector], self.length), rows, vectors)
            raise

    def _each(self, method: str, call: Callable[[Sample, Any], Any], rows: IntArray, items: Iterable[Any]) -> AnyArray:
        answers = np.empty(len(rows), object)
        for place, (row, item) in enumerate(zip(rows.tolist(), items, strict=True)):
            try:
                answers[place] = call(self.samples[row], item)
            except Exception as error:
                blame = failure("task", self.task, method, error, sample_name(self.samples, row, self.first))
                raise blame from (error if isinstance(blame, PluginError) else None)
        return answers


def _pair(answer: Any, may_be_none: bool = False) -> tuple[Any, Any] | None:
    if (answer is None and may_be_none) or (isinstance(answer, tuple) and len(answer) == 2):
        return answer
    raise TypeError(f"it must return the tuple (y, h), not {answer!r:.60}")
