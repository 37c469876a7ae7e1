"""Kruskal's algorithm and connected components, over a document's mentions."""

import numpy as np

from spl_framework import FloatArray, IntArray
from spl_framework.linalg import kernel


def spanning_forest(count: int, later: IntArray, earlier: IntArray, gains: FloatArray) -> IntArray:
    """The positions of the edges of the heaviest forest that joins all that these edges can join."""
    return _join(count, later, earlier, np.argsort(-gains))[0]


def components(count: int, later: IntArray, earlier: IntArray) -> IntArray:
    """For each mention, the first mention that the edges join it to."""
    return _join(count, later, earlier, np.arange(len(later)))[1]


def _join(count: int, later: IntArray, earlier: IntArray, order: IntArray) -> tuple[IntArray, IntArray]:
    roots, taken = np.arange(count, dtype=np.int32), np.empty(count, np.int64)
    later, earlier = np.ascontiguousarray(later, np.int32), np.ascontiguousarray(earlier, np.int32)
    return taken[: _kruskal(later, earlier, order, roots, taken)], roots


@kernel
def _kruskal(later: IntArray, earlier: IntArray, order: IntArray, roots: IntArray, taken: IntArray) -> int:
    count = 0
    for edge in order:
        a, b = later[edge], earlier[edge]
        while roots[a] != a:
            roots[a] = roots[roots[a]]
            a = roots[a]
        while roots[b] != b:
            roots[b] = roots[roots[b]]
            b = roots[b]
        if a != b:
            roots[max(a, b)] = min(a, b)
            taken[count] = edge
            count += 1
            if count == len(roots) - 1:
                break
    # A root is the first mention of its tree, so one sweep flattens every path.
    for mention in range(len(roots)):
        roots[mention] = roots[roots[mention]]
    return count


def parents(count: int, edges: IntArray) -> list[int | None]:
    """Hang each tree of a forest from its first mention."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for later, earlier in edges.tolist():
        neighbours[later].append(earlier)
        neighbours[earlier].append(later)
    parent: dict[int, int | None] = {}
    for root in range(count):
        waiting: list[tuple[int, int | None]] = [(root, None)]
        while waiting:
            mention, above = waiting.pop()
            if mention not in parent:
                parent[mention] = above
                waiting.extend((neighbour, mention) for neighbour in neighbours[mention])
    return [parent[mention] for mention in range(count)]
