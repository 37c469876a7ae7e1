"""The forest model's inference for some documents. A candidate is a forest's edges, as rows of (later, earlier)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spl_framework import FloatArray, IntArray, StructuredScan, Structures, compiled
from splf_coref.features.all_pairs import Graph, pairs_at
from splf_coref.features.links import offsets
from splf_coref.graphs import spanning_forest


def forest_loss(entities: IntArray, edges: IntArray, wrong_link_cost: float) -> float:
    right = int(np.count_nonzero(entities[edges[:, 0]] == entities[edges[:, 1]]))
    return len(entities) - int(np.count_nonzero(np.bincount(entities))) - right + wrong_link_cost * (len(edges) - right)


class ForestBatch:
    """`truths` are the documents' entities, or None where they are unknown."""

    def __init__(self, graphs: Sequence[Graph], truths: Sequence[Any], wrong_link_cost: float, width: int) -> None:
        self.graphs, self.truths, self.wrong_link_cost, self.width = graphs, truths, wrong_link_cost, width

    def scan(self, w: FloatArray, rows: IntArray) -> StructuredScan:
        truths, rivals, losses = [], [], []
        for row in rows:
            graph, entities = self.graphs[row], np.ascontiguousarray(self.truths[row], np.int32)
            scores, cost = graph.scores(w), float(self.wrong_link_cost)
            truths.append(_true_forest(graph.patterns, scores, entities))
            rivals.append(_rival_forest(graph.patterns, scores, entities, cost))
            losses.append(forest_loss(entities, rivals[-1][0], cost))
        return StructuredScan(_structures(truths), _structures(rivals), np.array(losses, np.float64))

    def predict(self, w: FloatArray, rows: IntArray) -> Structures:
        return _structures([_predicted_forest(self.graphs[row], w) for row in rows])

    def features(self, rows: IntArray, candidates: Sequence[IntArray]) -> Any:
        from scipy.sparse import csr_array

        parts = [self.graphs[row].links(edges) for row, edges in zip(rows, candidates, strict=True)]
        columns = np.concatenate([part.columns for part in parts], dtype=np.int32, casting="unsafe")
        values = np.concatenate([part.values for part in parts])
        starts = offsets([len(part.columns) for part in parts])
        values = values if values.size else np.ones(len(columns), np.float32)
        return csr_array((values, columns, starts), (len(rows), self.width))


def _structures(found: Sequence[tuple[IntArray, float]]) -> Structures:
    return Structures([edges for edges, _ in found], np.array([score for _, score in found], np.float64))


def _predicted_forest(graph: Graph, w: FloatArray) -> tuple[IntArray, float]:
    """By Kruskal's algorithm: many pairs tie, and saved models must go on breaking ties as they did."""
    scores = graph.scores(w)
    pairs = np.flatnonzero((scores > 0)[graph.patterns])
    gains, (later, earlier) = scores[graph.patterns[pairs]], pairs_at(pairs, graph.mentions)
    taken = spanning_forest(graph.mentions, later, earlier, gains)
    return np.column_stack([later[taken], earlier[taken]]), float(gains[taken].sum())


def _true_forest(patterns: IntArray, scores: FloatArray, entities: IntArray) -> tuple[IntArray, float]:
    order = np.argsort(entities, kind="stable").astype(np.int32)
    return _prim(patterns, scores, entities, order, True, 0.0, 0.0)


def _rival_forest(patterns: IntArray, scores: FloatArray, entities: IntArray, cost: float) -> tuple[IntArray, float]:
    return _prim(patterns, scores, entities, np.arange(len(entities), dtype=np.int32), False, -1.0, cost)


@compiled
def _prim(
    patterns: IntArray,
    scores: FloatArray,
    entities: IntArray,
    waiting: IntArray,
    by_entity: bool,
    if_right: float,
    if_wrong: float,
) -> tuple[IntArray, float]:
    """The edges and score of the forest with the most gain: score plus `if_right` or `if_wrong` for each edge.

    If `by_entity`, `waiting` lists the mentions entity by entity, and each entity gets a tree whatever it costs.
    """
    count = len(waiting)
    gains, neighbours = np.full(count, -np.inf if by_entity else 0.0), np.full(count, -1, np.int32)
    edges, taken, total, stop = np.empty((count, 2), np.int32), 0, 0.0, 0
    for step in range(count):
        mention = np.int64(waiting[step])
        while stop < count and (not by_entity or entities[waiting[stop]] == entities[mention]):
            stop += 1
        if neighbours[step] >= 0:
            later, earlier = max(mention, neighbours[step]), min(mention, neighbours[step])
            edges[taken, 0], edges[taken, 1] = later, earlier
            taken, total = taken + 1, total + scores[patterns[later * (later - 1) // 2 + earlier]]
        best, best_gain = np.int64(step + 1), -np.inf
        for place in range(np.uint64(step + 1), np.uint64(stop)):
            other = np.int64(waiting[place])
            later, earlier = max(mention, other), min(mention, other)
            # Unsigned positions spare a test for negative indices.
            gain = scores[np.uint64(patterns[np.uint64((later * (later - 1) >> 1) + earlier)])]
            gain += if_right if entities[np.uint64(other)] == entities[mention] else if_wrong
            neighbours[place] = mention if gain > gains[place] else neighbours[place]
            gains[place] = max(gain, gains[place])
            if gains[place] > best_gain:
                best, best_gain = np.int64(place), gains[place]
        if best < stop:
            front = step + 1
            waiting[front], waiting[best] = waiting[best], waiting[front]
            gains[front], gains[best] = gains[best], gains[front]
            neighbours[front], neighbours[best] = neighbours[best], neighbours[front]
    return edges[:taken], total
