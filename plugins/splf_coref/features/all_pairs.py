"""Every pair of a document's mentions, for the forest model."""

from dataclasses import dataclass

import numpy as np

from spl_framework import FloatArray, IntArray
from splf_coref.documents import Document, per_document
from splf_coref.features import templates
from splf_coref.features.links import Rows, given_rows, hashed_rows, stacked
from splf_coref.graphs import spanning_forest

HASH_BITS = 14
_PAIRS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Graph:
    """Pairs in the order of `pair_positions`. Many have equal features, so each names a row of ``features``."""

    mentions: int
    later: IntArray
    earlier: IntArray
    patterns: IntArray
    features: Rows

    def scores(self, w: FloatArray) -> FloatArray:
        """One for each pattern."""
        return self.features.scores(w, np.arange(len(self.features)))

    def best_forest(self, pairs: IntArray, gains: FloatArray) -> tuple[IntArray, IntArray]:
        """The entities and edges of the heaviest forest that spans these pairs."""
        later, earlier = self.later[pairs], self.earlier[pairs]
        taken, entities = spanning_forest(self.mentions, later, earlier, gains)
        return entities, np.column_stack([later[taken], earlier[taken]])


def pair_positions(later: IntArray, earlier: IntArray) -> IntArray:
    return later.astype(np.int64) * (later - 1) // 2 + earlier


@per_document
def _graphs(document: Document) -> dict[int, Graph]:
    """A graph for each count of given features, since two models may share a document."""
    return {}


def pair_graph(document: Document, given_features: int) -> Graph:
    graphs, count = _graphs(document), len(document.mentions)
    if given_features not in graphs:
        later, earlier = (side.astype(np.int32) for side in np.tril_indices(count, -1))
        if not given_features:
            patterns, features = _text_patterns(document, later, earlier)
        else:
            patterns, features = np.arange(len(later)), given_rows(document, later, earlier, given_features)
        graphs[given_features] = Graph(count, later, earlier, patterns, features)
    return graphs[given_features]


def _text_patterns(document: Document, later: IntArray, earlier: IntArray) -> tuple[IntArray, Rows]:
    # Rows are told apart by a sum of random 64-bit numbers, one for each column.
    marks = np.random.default_rng(0).integers(0, 2**64, 2**HASH_BITS, np.uint64)
    patterns, parts, known = np.empty(len(later), np.intp), [], 0
    for first in range(0, max(len(later), 1), _PAIRS_AT_ONCE):
        chunk = slice(first, first + _PAIRS_AT_ONCE)
        rows = hashed_rows(document, later[chunk], earlier[chunk], templates.FOREST, HASH_BITS)
        signatures = np.add.reduceat(marks[rows.columns], rows.starts[:-1])
        _, examples, numbers = np.unique(signatures, return_index=True, return_inverse=True)
        patterns[chunk] = known + numbers
        parts.append(rows.take(examples))
        known += len(examples)
    return patterns, stacked(parts)
