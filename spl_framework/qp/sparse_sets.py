"""Working sets for sparse vectors, whose time and memory follow the values that are not zero."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from spl_framework import Anchors, FloatArray, IntArray, Rows
from spl_framework.linalg import spread, subtract
from spl_framework.qp import dual_kernels
from spl_framework.qp.working_sets import WorkingSets


class RenumberedSets(WorkingSets):
    """The columns are numbered anew in the order in which they were met, so that the kernels see a short w."""

    def __init__(self, n: int, length: int) -> None:
        super().__init__(n, length)
        self.columns: IntArray = np.empty(0, np.int32)
        self.numbers = np.zeros(length, np.int32)  # From 1, and 0 for a column that has not been met.

    @property
    def width(self) -> int:
        return len(self.columns)

    def lengthened(self, w: FloatArray) -> FloatArray:
        whole = np.zeros(self.length)
        whole[self.columns] = w
        whole.flags.writeable = False  # So the problem need neither copy it nor compare it.
        return whole

    def shortened(self, w: FloatArray) -> FloatArray:
        return w[self.columns]

    def state(self) -> dict[str, Any]:
        return {**super().state(), "columns": self.columns}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self.columns = state["columns"]
        self.numbers[self.columns] = np.arange(1, len(self.columns) + 1)

    def _store(self, rows: IntArray, features: Rows) -> IntArray:
        return super()._store(rows, self._renumbered(features))

    def _renumbered(self, rows: Rows) -> Rows:
        rows = spread(rows)
        renumbered, met = np.empty((2, len(rows.columns)), np.int32)
        count = dual_kernels.renumber(rows.columns, self.numbers, len(self.columns), renumbered, met)
        self.columns = np.concatenate([self.columns, met[:count]])
        return replace(rows, columns=renumbered)


class DifferenceSets(RenumberedSets):
    """For structures. Each entry holds Φ − anchor, which is zero where the two agree, so the anchors are zero."""

    relative = True
    # A sample has far more rivals than the cache holds, so the dual's w overshoots, and draws rivals of little use.
    stride, thoroughness, spare = 0.4, 0.5, 2.0
    first_group, growth = 4, 0.5

    def _follow(self, moved: IntArray, old: Anchors) -> None:
        """An entry follows its anchor: Φ − new = (Φ − old) − (new − old)."""
        assert self.anchors
        places = np.full(self.n, -1)
        places[self.groups[moved]] = np.arange(len(moved))
        owners = places[self.entries["group"]]
        following = np.flatnonzero((owners >= 0) & self.is_candidate)
        shifts = self._renumbered(subtract(self.anchors.features.take(moved), old.features, moved))
        shifted = subtract(self.pool.rows.take(self.entries["slot"][following]), shifts, owners[following])
        self.entries["slot"][following] = self.pool.append(shifted)
        self._forget(self.groups[moved])

    def _anchor_slots(self, rows: IntArray) -> IntArray:
        return np.zeros_like(rows)
