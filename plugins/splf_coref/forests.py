"""The paper's model: a document is a sample, and its latent value is a forest with one tree for each entity.

x is a `Document`. y gives each mention the first mention of its entity. h has a row (later, earlier) for each edge.
Δ = (mentions − true entities) − right edges + r × wrong edges, and every inference is Kruskal's algorithm.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from spl_framework import FloatArray, IntArray, Sample
from splf_coref.corpus_task import CorpusTask
from splf_coref.documents import MAX_MENTIONS_ALL_PAIRS, Document, Record, first_mentions, members
from splf_coref.features.all_pairs import HASH_BITS, Graph, pair_graph, pair_positions
from splf_coref.features.links import ranges
from splf_coref.graphs import components


class ForestTask(CorpusTask[Document, IntArray]):
    """Coreference, with a latent spanning forest for each document."""

    max_mentions = MAX_MENTIONS_ALL_PAIRS
    hash_bits = HASH_BITS

    def samples_of(self, record: Record, group: str) -> Iterator[Sample[Document]]:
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

    def _graph(self, x: Document) -> Graph:
        self.check_kind(x)
        return pair_graph(x, self.given_features)

    def joint_feature(self, x: Document, y: IntArray, h: IntArray) -> Any:
        graph = self._graph(x)
        return graph.features.take(graph.patterns[pair_positions(*h.T)]).total(self.n_features)

    def predict(self, w: FloatArray, x: Document) -> tuple[IntArray, IntArray]:
        graph = self._graph(x)
        scores = graph.scores(w)
        pairs = np.flatnonzero((scores > 0)[graph.patterns])
        return graph.best_forest(pairs, scores[graph.patterns[pairs]])

    def latent_inference(self, w: FloatArray, x: Document, y: IntArray) -> IntArray:
        graph, right = self._graph(x), _right_pairs(y)
        return graph.best_forest(right, graph.features.scores(w, graph.patterns[right]))[1]

    def loss_augmented_inference(self, w: FloatArray, x: Document, y: IntArray) -> tuple[IntArray, IntArray]:
        graph, cost = self._graph(x), self.options.wrong_link_cost
        scores = graph.scores(w)
        pairs = np.flatnonzero((scores + cost > 0)[graph.patterns])
        right = y[graph.later[pairs]] == y[graph.earlier[pairs]]
        gains = scores[graph.patterns[pairs]] + np.where(right, -1.0, cost)
        return graph.best_forest(pairs[gains > 0], gains[gains > 0])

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
    """The positions of the pairs within each entity, found without a look at the others."""
    order = np.argsort(y, kind="stable")
    firsts = np.searchsorted(y[order], y[order])
    before = np.arange(len(y)) - firsts
    return pair_positions(np.repeat(order, before), order[ranges(firsts, before)[1]])


def _tree(mentions: list[int], code: list[int]) -> Iterator[tuple[int, int]]:
    left = set(mentions)
    for place, neighbour in enumerate(code):
        leaf = min(left.difference(code[place:]))
        left.remove(leaf)
        yield max(leaf, neighbour), min(leaf, neighbour)
    yield max(left), min(left)
