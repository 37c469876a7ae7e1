"""With more features than vectors, sweeps need not touch w: they can keep each vector's score instead.

Adding a vector to w adds its inner products to the scores. Vectors in different blocks have none.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spl_framework import FloatArray, IntArray, Rows

# Shorter vectors are as quick to use as their products.
_SHORTEST = 400


class InnerProducts:
    """Of a pool's rows, while each fills one of several equal blocks, and a block has fewer rows than columns.

    ``table[slot]`` has the slot's products with the rows of its block, which have ``places`` there in order of slots.
    """

    def __init__(self) -> None:
        self.blocks: IntArray = np.empty(0, np.int64)
        self.places: IntArray = np.empty(0, np.int64)
        self.table: FloatArray = np.empty((0, 0), np.float32)
        self.vectors: dict[int, FloatArray] = {}
        self.width = 0

    def cover(self, rows: Rows) -> bool:
        """Bring the products up to date, or say that they would not pay."""
        if len(rows.columns) or len(rows.values) < _SHORTEST * len(rows) / 2:
            return False
        lengths = rows.lengths
        width = int(lengths.max())
        blocks, shifts = np.divmod(rows.offsets, width)
        counts = np.bincount(blocks)
        if counts.max() > width or ((lengths > 0) & ((lengths < width) | (shifts > 0))).any():
            return False
        if width != self.width:
            self.width, self.blocks, self.places, self.vectors = width, self.blocks[:0], self.places[:0], {}
        known = len(self.blocks)
        if len(rows) > len(self.table) or counts.max() > self.table.shape[1] or self.table.dtype != rows.values.dtype:
            table = np.zeros((2 * len(rows), int(1.3 * counts.max()) + 16), rows.values.dtype)
            table[:known, : self.table.shape[1]] = self.table[:known, : table.shape[1]]
            self.table = table
        self.blocks, self.places = blocks, np.concatenate([self.places, np.empty(len(rows) - known, np.int64)])
        for block in np.unique(blocks[known:]).tolist():
            self._extend(block, rows, known)
        return True

    def retain(self, slots: IntArray) -> None:
        """Follow `Pool.retain`."""
        slots = slots[slots < len(self.blocks)]
        blocks, places = self.blocks[slots], self.places[slots]
        table = np.zeros_like(self.table)
        for block in np.unique(blocks).tolist():
            members = np.flatnonzero(blocks == block)
            table[members, : len(members)] = self.table[slots[members]].take(places[members], axis=1)
            if (vectors := self.vectors.get(block)) is not None:
                vectors[: len(members)] = vectors[places[members]]
            places[members] = np.arange(len(members))
        self.blocks, self.places, self.table = blocks, places, table

    def stores(self, by_slot: FloatArray) -> tuple[tuple[Any, Any], IntArray, FloatArray]:
        """The kernels' `reads` and `writes`, each slot's place in the vector that they work on, and that vector."""
        count, room = len(self.blocks), self.table.shape[1]
        steps, no_columns, starts = np.arange(count + 1), np.empty(0, np.int32), self.blocks * room
        places, scores = starts + self.places, np.zeros(starts.max() + room)
        scores[places] = by_slot
        reads = np.ones(count, self.table.dtype), steps, places, no_columns
        return (reads, (self.table.ravel(), steps * room, starts, no_columns)), places, scores

    def state(self) -> dict[str, Any]:
        """Products that were computed again would be rounded otherwise."""
        table = self.table[: len(self.blocks)]
        return {"width": self.width, "blocks": self.blocks, "places": self.places, "table": table}

    def restore(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state, vectors={})

    def _extend(self, block: int, rows: Rows, known: int) -> None:
        members, width = np.flatnonzero(self.blocks == block), self.width
        old, count = int(np.searchsorted(members, known)), len(members)
        vectors = self.vectors.get(block, np.empty((0, width)))
        held = min(old, len(vectors))  # A restored block has none.
        if count > len(vectors) or vectors.dtype != rows.values.dtype:
            self.vectors[block] = np.empty((2 * count, width), rows.values.dtype)
            self.vectors[block][:held] = vectors[:held]
        vectors, new = self.vectors[block][:count], members[old:]
        vectors[held:] = rows.values.reshape(-1, width).take(rows.bounds[members[held:]] // width, axis=0, mode="clip")
        vectors[held:][rows.lengths[members[held:]] == 0] = 0
        products = vectors[old:] @ vectors.T
        self.table[new, :count], self.table[members[:old], old:count] = products, products[:, :old].T
        self.places[new] = np.arange(old, count)
