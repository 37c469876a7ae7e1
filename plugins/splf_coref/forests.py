"""The paper's model: a document is a sample, and its latent value is a forest with one tree for each entity.

x is a `Document`. y gives each mention the first mention of its entity. h has a row (later, earlier) for each edge.
Δ = (mentions − true entities) − right edges + r × wrong edges, and every inference is Kruskal's algorithm.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from spl_framework import FloatArray, IntArray, Sample
from splf_coref.corpus_task import CorpusTask
from splf_coref.documents import MAX_MENTIONS_ALL_PAIRS, Document, Record, first_mentions, members, per_document
from splf_coref.features import templates
from splf_coref.features.links import Rows, given_rows, hashed_rows
from splf_coref.graphs import components, spanning_forest


class _Graph(NamedTuple):
    """Every pair of a document's mentions. Pair (i, j) is at i(i − 1)/2 + j."""

    later: IntArray
    earlier: IntArray
    features: Rows


@per_document
def _graphs(document: Document) -> dict[int, _Graph]:
    """A document's graph for each width of given features, since two models may share a document."""
    return {}


class ForestTask(CorpusTask):
    """Coreference, with a latent spanning forest for each document."""

    max_mentions = MAX_MENTIONS_ALL_PAIRS
    hash_bits = 14

    def samples_of(self, record: Record, group: str) -> Iterator[Sample]:
        yield Sample(record.document, record.entities, name=record.document.name, group=group)

    def document_of(self, x: Document) -> Document:
        return x

    def edges_of(self, x: Document, h: IntArray) -> IntArray:
        return h

    def true_edges(self, x: Document, y: IntArray) -> IntArray:
        chain = [(later, earlier) for entity in members(y) for earlier, later in itertools.pairwise(entity)]
        return np.array(chain, np.int32).reshape(-1, 2)

    def default_C(self, samples: Any) -> float:
        return 1.0

    def _graph(self, x: Document) -> _Graph:
        self.check_kind(x)
        graphs = _graphs(x)
        if self.given_features not in graphs:
            later, earlier = (side.astype(np.int32) for side in np.tril_indices(len(x.mentions), -1))
            if self.given_features:
                features = given_rows(x, later, earlier, self.given_features)
            else:
                features = hashed_rows(x, later, earlier, templates.FOREST, self.hash_bits)
            graphs[self.given_features] = _Graph(later, earlier, features)
        return graphs[self.given_features]

    def _best_forest(self, x: Document, pairs: IntArray, gains: FloatArray) -> tuple[IntArray, IntArray]:
        graph = self._graph(x)
        later, earlier = graph.later[pairs], graph.earlier[pairs]
        taken, entities = spanning_forest(len(x.mentions), later, earlier, gains)
        return entities, np.column_stack([later[taken], earlier[taken]])

    def _best_of_positive(self, x: Document, gains: FloatArray) -> tuple[IntArray, IntArray]:
        positive = np.flatnonzero(gains > 0)
        return self._best_forest(x, positive, gains[positive])

    def _scores(self, w: FloatArray, x: Document) -> FloatArray:
        features = self._graph(x).features
        return features.scores(w, np.arange(len(features)))

    def joint_feature(self, x: Document, y: IntArray, h: IntArray) -> Any:
        later, earlier = h.astype(np.int64).T
        edges = self._graph(x).features.take(later * (later - 1) // 2 + earlier)
        return Rows(edges.starts[[0, -1]], edges.columns, edges.values).matrix(self.n_features)

    def predict(self, w: FloatArray, x: Document) -> tuple[IntArray, IntArray]:
        return self._best_of_positive(x, self._scores(w, x))

    def latent_inference(self, w: FloatArray, x: Document, y: IntArray) -> IntArray:
        right = _right_pairs(y)
        return self._best_forest(x, right, self._graph(x).features.scores(w, right))[1]

    def loss_augmented_inference(self, w: FloatArray, x: Document, y: IntArray) -> tuple[IntArray, IntArray]:
        cost = self.options.wrong_link_cost
        gains = self._scores(w, x) + cost
        gains[_right_pairs(y)] -= 1 + cost
        return self._best_of_positive(x, gains)

    def loss(self, x: Document, y: IntArray, y_pred: IntArray, h_pred: IntArray) -> float:
        right = int(np.count_nonzero(y[h_pred[:, 0]] == y[h_pred[:, 1]]))
        return len(y) - len(np.unique(y)) - right + self.options.wrong_link_cost * (len(h_pred) - right)

    def initial_latent(self, x: Document, y: IntArray, rng: np.random.Generator) -> IntArray:
        return self.true_edges(x, y)

    def outputs(self, x: Document) -> Iterator[IntArray]:
        """Every partition of the mentions, in lexicographic order of their labels."""
        labels = [0] * len(x.mentions)
        while True:
            yield first_mentions(labels)
            highest = list(itertools.accumulate(labels, max))
            place = next((at for at in range(len(labels) - 1, 0, -1) if labels[at] <= highest[at - 1]), None)
            if place is None:
                return
            labels[place:] = [labels[place] + 1] + [0] * (len(labels) - place - 1)

    def latents(self, x: Document, y: IntArray) -> Iterator[IntArray]:
        """Every spanning forest, each tree decoded from its Prüfer sequence, so that none is tried in vain."""
        entities = [entity for entity in members(y) if len(entity) > 1]
        for choice in itertools.product(*(entity for entity in entities for _ in entity[2:])):
            codes = iter(choice)
            edges = [edge for each in entities for edge in _tree(each, list(itertools.islice(codes, len(each) - 2)))]
            yield np.array(edges, np.int32).reshape(-1, 2)

    def is_valid(self, x: Document, y: IntArray, h: IntArray) -> bool:
        later, earlier = h.T
        if len(h) != len(y) - len(np.unique(y)) or not np.all((earlier >= 0) & (earlier < later) & (later < len(y))):
            return False
        return np.array_equal(components(len(y), later, earlier), first_mentions(y.tolist()))


def _right_pairs(y: IntArray) -> IntArray:
    return np.flatnonzero((y[:, None] == y)[np.tri(len(y), k=-1, dtype=bool)])


def _tree(mentions: list[int], code: list[int]) -> Iterator[tuple[int, int]]:
    left = set(mentions)
    for place, neighbour in enumerate(code):
        leaf = min(left.difference(code[place:]))
        left.remove(leaf)
        yield max(leaf, neighbour), min(leaf, neighbour)
    yield max(left), min(left)
