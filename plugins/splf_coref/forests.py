"""The paper's model: a document is a sample, and its latent value is a forest with one tree for each entity.

x is a `Document`. y gives each mention the first mention of its entity. h has a row (later, earlier) for each edge.
Δ = (mentions − true entities) − right edges + r × wrong edges, and every inference is a maximum spanning forest.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from spl_framework import IntArray, Sample, StructuredTask
from splf_coref.corpus_task import CorpusTask
from splf_coref.documents import MAX_MENTIONS_ALL_PAIRS, Document, Record, first_mentions, members
from splf_coref.features.all_pairs import HASH_BITS, pair_graph
from splf_coref.forest_batch import ForestBatch, forest_loss
from splf_coref.graphs import components


class ForestTask(CorpusTask[Document, IntArray], StructuredTask[Document, IntArray, IntArray]):
    """Coreference, with a latent spanning forest for each document."""

    max_mentions = MAX_MENTIONS_ALL_PAIRS
    hash_bits = HASH_BITS
    batch_size = 4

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

    def batch(self, samples: Sequence[Sample[Document, IntArray | None]]) -> ForestBatch:
        for sample in samples:
            self.check_kind(sample.x)
        graphs = [pair_graph(sample.x, self.given_features) for sample in samples]
        return ForestBatch(graphs, [sample.y for sample in samples], self.options.wrong_link_cost, self.n_features)

    def encode(self, x: Document, y: IntArray, h: IntArray) -> IntArray:
        return h

    def decode(self, x: Document, candidate: IntArray) -> tuple[IntArray, IntArray]:
        return components(len(x.mentions), *candidate.T), candidate

    def loss(self, x: Document, y: IntArray, y_pred: IntArray, h_pred: IntArray) -> float:
        return forest_loss(y, h_pred, self.options.wrong_link_cost)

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


def _tree(mentions: list[int], code: list[int]) -> Iterator[tuple[int, int]]:
    left = set(mentions)
    for place, neighbour in enumerate(code):
        leaf = min(left.difference(code[place:]))
        left.remove(leaf)
        yield max(leaf, neighbour), min(leaf, neighbour)
    yield max(left), min(left)
