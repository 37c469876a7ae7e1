"""Many sentences laid end to end. A candidate is a path: an array with a tag number for each token."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from spl_framework import (
    AnyArray,
    BoolArray,
    FloatArray,
    InputError,
    IntArray,
    Posterior,
    Sample,
    StructuredScan,
    Structures,
    Sums,
)
from splf_chain import kernels
from splf_chain.features import Tokens, Vocabulary
from splf_chain.sentences import as_sentence
from splf_chain.tags import TagSet

_NO_PATHS = np.empty(0, np.int16)
_GUESS_PASSES, _GUESS_RATE = 3, 0.5


class ChainBatch:
    """w holds a weight for each attribute and tag, and then one for each pair of tags or sentence edges."""

    def __init__(self, samples: Sequence[Sample], vocabulary: Vocabulary, tags: TagSet) -> None:
        self.samples, self.tags, self.n_attributes = samples, tags, len(vocabulary.numbers)
        self.tokens = vocabulary.tokens([as_sentence(sample.x) for sample in samples])
        self.lengths = np.diff(self.tokens.bounds)
        self.n_features = self.n_attributes * len(tags.names) + tags.barred.size

    @cached_property
    def allowed(self) -> BoolArray:
        labels = [
            [None] * length if sample.y is None else checked_label(sample, length)
            for sample, length in zip(self.samples, self.lengths.tolist(), strict=True)
        ]
        return self.tags.allowed(labels)

    def scan(self, w: FloatArray, rows: IntArray) -> StructuredScan:
        ends = self._ends(rows)
        truths, truth_scores, rivals, rival_scores, losses = kernels.scan_paths(
            self.tokens, rows, *self._scores(w), self.allowed, ends[-1]
        )
        self._check_possible(rows, truth_scores, rival_scores)
        return StructuredScan(_cut(truths, ends, truth_scores), _cut(rivals, ends, rival_scores), losses)

    def predict(self, w: FloatArray, rows: IntArray) -> Structures:
        ends = self._ends(rows)
        paths, scores = kernels.best_paths(self.tokens, rows, *self._scores(w), ends[-1])
        return _cut(paths, ends, scores)

    def features(self, rows: IntArray, candidates: Sequence[AnyArray]) -> Any:
        return self.differences(rows, candidates, [])

    def differences(self, rows: IntArray, candidates: Sequence[AnyArray], anchors: Sequence[AnyArray]) -> Any:
        paths, others = np.concatenate([_NO_PATHS, *candidates]), np.concatenate([_NO_PATHS, *anchors])
        if len(paths) != self.lengths[rows].sum() or len(others) not in (0, len(paths)):
            raise ValueError("a candidate must have one tag for each token")
        data, columns, ends = kernels.sparse_features(
            self.tokens, rows, paths, others, self.n_attributes, len(self.tags.names)
        )
        # SciPy would widen the columns to match 64-bit ends.
        ends = ends.astype(np.int32) if len(data) < 2**31 else ends
        return csr_array((data, columns, ends), shape=(len(rows), self.n_features))

    def sums(self, w: FloatArray, rows: IntArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        allowed = self.allowed if truth_only else np.empty((0, 0), np.bool_)
        shares, expected = np.empty(0) if weights is None else np.array(weights, np.float64), np.zeros(len(w))
        log_sums = kernels.sum_paths(self.tokens, rows, *self._scores(w), allowed, shares, *self._parts(expected))
        if truth_only and not np.isfinite(log_sums).all():
            self.scan(w, rows)  # Names a sentence whose tags are impossible.
        return Sums(log_sums, None if weights is None else expected)

    def posterior(self, w: FloatArray, rows: IntArray) -> Posterior:
        """The best tagging alone, of the exponentially many."""
        best, paths = self.predict(w, rows), np.empty((len(rows), 1), object)
        for place, path in enumerate(best.candidates):
            paths[place, 0] = path
        probabilities = np.exp(np.minimum(best.scores - self.sums(w, rows, None, False).log_sums, 0))
        return Posterior(paths, best.scores[:, None], probabilities[:, None])

    def token_probabilities(self, w: FloatArray) -> list[FloatArray]:
        """For each sentence, a row for each token and a column for each tag."""
        scores = self._scores(w)
        return [kernels.token_probabilities(self.tokens, row, *scores) for row in range(len(self.lengths))]

    def quick_weights(self) -> FloatArray:
        """A rough CRF of the known tags, which needs no guess at the others."""
        w, rng = np.zeros(self.n_features), np.random.default_rng(0)
        rows = np.flatnonzero([sample.weight > 0 for sample in self.samples])
        order = np.concatenate([rng.permutation(rows) for _ in range(_GUESS_PASSES)])
        kernels.descend(self.tokens, order, self.allowed, self.tags.barred, *self._parts(w), _GUESS_RATE)
        return w

    def completion(self, w: FloatArray | None, rng: np.random.Generator) -> AnyArray:
        """The first sentence's best allowed path or, with no w, a random one."""
        rows = np.zeros(1, np.int64)
        if w is not None:
            return self.scan(w, rows).truth.candidates[0]
        # Each token gets an attribute of its own, with random weights.
        places = np.arange(self.lengths[0] + 1)
        tokens = Tokens(self.tokens.bounds, places, places.astype(np.int32), np.ones(len(places), np.float32))
        noise = rng.random((len(places), len(self.tags.names)))
        path, score, _, rival_score, _ = kernels.scan_paths(
            tokens, rows, noise, self.tags.barred, self.allowed, len(places) - 1
        )
        self._check_possible(rows, score, rival_score)
        return path

    def _parts(self, w: FloatArray) -> tuple[FloatArray, FloatArray]:
        barred = self.tags.barred
        return w[: -barred.size].reshape(self.n_attributes, len(barred) - 1), w[-barred.size :].reshape(barred.shape)

    def _scores(self, w: FloatArray) -> tuple[FloatArray, FloatArray]:
        weights, moves = self._parts(np.ascontiguousarray(w, np.float64))
        return weights, moves + self.tags.barred

    def _ends(self, rows: IntArray) -> list[int]:
        return [0, *self.lengths[rows].cumsum().tolist()]

    def _check_possible(self, rows: IntArray, truth_scores: FloatArray, rival_scores: FloatArray) -> None:
        for row in rows[(truth_scores == -np.inf) & np.isfinite(rival_scores)]:
            raise InputError(
                f"no well-formed spans agree with the tags of {_name(self.samples[row])}; correct them, or write ?"
            )


def checked_label(sample: Sample, length: int) -> Sequence[str | None]:
    if isinstance(sample.y, str) or not hasattr(sample.y, "__len__") or len(sample.y) != length:
        raise InputError(f"{_name(sample)} has {length} tokens; give its y as a list of as many tags, with ? for none")
    return sample.y


def _name(sample: Sample) -> str:
    return sample.name or f"the sentence {' '.join(as_sentence(sample.x).words[:8])!r}"


def _cut(paths: AnyArray, ends: list[int], scores: FloatArray) -> Structures:
    return Structures([paths[start:end] for start, end in pairwise(ends)], scores)
