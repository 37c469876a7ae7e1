"""Working sets for sparse structures, whose time and memory follow the parts on which rivals and truth differ."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from spl_framework import BoolArray, FloatArray, IntArray, Rows, Violations
from spl_framework.linalg import differences, join, no_rows, subtract
from spl_framework.qp import dual_kernels
from spl_framework.qp.working_sets import WorkingSets

# The oracle is asked this far from its last w towards the dual's. A sample has far more rivals than the cache holds,
# so the dual's w overshoots, and the rivals that it draws are of little use.
_STRIDE = 0.4


class DifferenceSets(WorkingSets):
    """Each entry holds Φ − anchor, so the kernels see anchors of zero.

    Its columns are numbered anew in the order in which they were met, so that the kernels see a short w too.
    """

    relative = True
    thoroughness = 0.5

    def __init__(self, n: int, length: int) -> None:
        super().__init__(n, length)
        self.true_anchors = no_rows(length)
        self.columns: IntArray = np.empty(0, np.int32)
        self.numbers = np.zeros(length, np.int32)  # From 1, and 0 for a column that has not been met.
        self.zeros = Rows(
            np.empty(0, np.float32), np.zeros(n + 1, np.int64), np.zeros(n, np.int64), self.columns, length
        )

    @property
    def width(self) -> int:
        return len(self.columns)

    def lengthened(self, w: FloatArray) -> FloatArray:
        whole = np.zeros(self.length)
        whole[self.columns] = w
        whole.flags.writeable = False  # So the problem need neither copy it nor compare it.
        return whole

    def next_query(self, query: FloatArray, w: FloatArray) -> FloatArray:
        query = self.padded(query)
        return query + _STRIDE * (w - query)

    def move(self, anchors: Rows) -> None:
        """An entry follows its anchor: Φ − new = (Φ − old) − (new − old)."""
        old, self.true_anchors = self.true_anchors, anchors
        if not len(old) or not len(moved := self.samples[differences(old, anchors, self.samples)]):
            return
        places = np.full(self.n, -1)
        places[moved] = np.arange(len(moved))
        entries, order = np.flatnonzero(places[self.owners] >= 0), np.arange(len(self.owners))
        shifts = self._renumbered(subtract(anchors.take(moved), old, moved))
        order[entries] = len(order) + np.arange(len(entries))
        shifted = subtract(self.candidates.take(entries), shifts, places[self.owners[entries]])
        self.candidates, self.stale[moved] = join([self.candidates, shifted], order), True

    def update(self, keep: BoolArray, new: Violations) -> None:
        super().update(keep, replace(new, features=self._renumbered(new.features)))

    def score(self, anchor_scores: FloatArray, w: FloatArray) -> tuple[FloatArray, FloatArray]:
        return super().score(np.zeros(self.n), w)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "columns": self.columns, "true_anchors": vars(self.true_anchors)}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self.columns, self.true_anchors = state["columns"], Rows(**state["true_anchors"])
        self.numbers[self.columns] = np.arange(1, len(self.columns) + 1)

    def _own_anchors(self) -> Rows:
        return self.zeros.take(self.samples)

    def _renumbered(self, rows: Rows) -> Rows:
        renumbered, met = dual_kernels.renumber(rows.columns, self.numbers, len(self.columns))
        self.columns = np.concatenate([self.columns, met])
        return replace(rows, columns=renumbered)
