"""Every pair of a document's mentions, for the forest model."""

from dataclasses import dataclass

import numpy as np

from spl_framework import FloatArray, IntArray
from splf_coref.documents import Document, per_document
from splf_coref.features import templates
from splf_coref.features.links import Rows, given_rows, hashed_rows, stacked

HASH_BITS = 14
_PAIRS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Graph:
    """Pairs in the order of `pair_positions`. Many have equal features, so each names a row of ``features``."""

    mentions: int
    patterns: IntArray
    features: Rows

    def scores(self, w: FloatArray) -> FloatArray:
        """One for each pattern."""
        return self.features.scores(w, np.arange(len(self.features)))

    def links(self, edges: IntArray) -> Rows:
        """The features of each row of (later, earlier)."""
        return self.features.take(self.patterns[pair_positions(*edges.T)])


def pair_positions(later: IntArray, earlier: IntArray) -> IntArray:
    return later.astype(np.int64) * (later - 1) // 2 + earlier


def pairs_at(positions: IntArray, mentions: int) -> tuple[IntArray, IntArray]:
    """The later and the earlier mention of the pairs at these positions."""
    firsts = pair_positions(np.arange(mentions), np.zeros(mentions, np.int64))
    later = np.searchsorted(firsts, positions, side="right") - 1
    return later.astype(np.int32), (positions - firsts[later]).astype(np.int32)


@per_document
def _graphs(document: Document) -> dict[int, Graph]:
    """A graph for each count of given features, since two models may share a document."""
    return {}


def pair_graph(document: Document, given_features: int) -> Graph:
    graphs, count = _graphs(document), len(document.mentions)
    if given_features not in graphs:
        pairs = count * (count - 1) // 2
        if not given_features:
            patterns, features = _text_patterns(document, pairs)
        else:
            patterns = np.arange(pairs, dtype=np.int32)
            features = given_rows(document, *pairs_at(patterns, count), given_features)
        graphs[given_features] = Graph(count, patterns, features)
    return graphs[given_features]


def _text_patterns(document: Document, pairs: int) -> tuple[IntArray, Rows]:
    # Rows are told apart by a sum of random 64-bit numbers, one for each column.
    marks = np.random.default_rng(0).integers(0, 2**64, 2**HASH_BITS, np.uint64)
    patterns, parts, known = np.empty(pairs, np.int32), [], 0
    for first in range(0, max(pairs, 1), _PAIRS_AT_ONCE):
        chunk = np.arange(first, min(first + _PAIRS_AT_ONCE, pairs))
        rows = hashed_rows(document, *pairs_at(chunk, len(document.mentions)), templates.FOREST, HASH_BITS)
        signatures = np.add.reduceat(marks[rows.columns], rows.starts[:-1])
        # Rows of one length come together, which spares the loop that scores them a wrong guess at each row's end.
        signatures = signatures >> np.uint64(4) | np.diff(rows.starts).astype(np.uint64) << np.uint64(60)
        _, examples, numbers = np.unique(signatures, return_index=True, return_inverse=True)
        patterns[chunk] = known + numbers
        parts.append(rows.take(examples))
        known += len(examples)
    return patterns, stacked(parts)
