"""Each sample's cached candidates with their dual weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spl_framework import BoolArray, FloatArray, IntArray, Rows, Violations
from spl_framework.linalg import alike, differences, join, mix, no_rows
from spl_framework.qp import dual_kernels

_BY_ENTRY = ("owners", "losses", "alphas", "idle", "same_y")
# Besides its features, an entry has its place in them, the arrays above, and a few products.
ENTRY_OVERHEAD = 80


def nbytes_as_entries(rows: Rows) -> int:
    return rows.values.nbytes + rows.columns.nbytes + ENTRY_OVERHEAD * len(rows)


class WorkingSets:
    """One entry for each candidate, grouped by the sample that owns it. `dual_kernels` has the notation.

    The samples lie in a fixed random order, so that reading them in sequence is as good as shuffling.
    """

    relative = False
    # The cached problem is solved to this share of the violations that it did not know at the last pass.
    thoroughness = 0.1

    def __init__(self, n: int, length: int) -> None:
        self.n, self.length = n, length
        self.ranks = np.random.default_rng(0).permutation(n)
        self.anchors = self.own_anchors = self.candidates = no_rows(length)
        self.owners: IntArray = np.empty(0, np.int64)
        self.losses: FloatArray = np.empty(0)
        self.alphas: FloatArray = np.empty(0)
        self.idle: IntArray = np.empty(0, np.int64)
        self.same_y: BoolArray = np.empty(0, np.bool_)
        self.gram: FloatArray = np.empty(0)
        self._lay_out()
        self.stale = np.ones(n, np.bool_)  # The samples whose products must be computed anew.
        self._scratch = np.zeros(length)

    @property
    def nbytes(self) -> int:
        return nbytes_as_entries(self.candidates)

    def nbytes_of(self, chosen: BoolArray) -> int:
        values, bounds, _, columns = self.candidates.store
        per_value = values.itemsize + columns.itemsize * bool(len(columns))
        return int(per_value * np.diff(bounds).sum(where=chosen) + ENTRY_OVERHEAD * np.count_nonzero(chosen))

    @property
    def width(self) -> int:
        """The length of w as the kernels see it."""
        return self.length

    def padded(self, w: FloatArray) -> FloatArray:
        return w if len(w) == self.width else np.concatenate([w, np.zeros(self.width - len(w))])

    def lengthened(self, w: FloatArray) -> FloatArray:
        """w as the task sees it."""
        return w

    def next_query(self, query: FloatArray, w: FloatArray) -> FloatArray:
        return w

    def move(self, anchors: Rows) -> None:
        """Take these anchors. An `update` must follow before the next sweep."""
        if len(self.anchors):
            self.stale[self.samples[differences(self.anchors, anchors, self.samples)]] = True
        self.anchors = anchors

    def update(self, keep: BoolArray, new: Violations) -> None:
        """Drop the entries not kept, and add new ones with no weight."""
        self._rebuild(keep, new)

    def _rebuild(self, keep: BoolArray, new: Violations) -> None:
        old_groups = np.full(self.n, -1)
        old_groups[self.samples] = np.arange(len(self.samples))
        old_groups[self.stale], self.stale[:] = -1, False
        count, old_layout = len(new.rows), self.layout
        owners = np.concatenate([self.owners, new.rows])
        order = dual_kernels.sort_by_rank(self.ranks, owners, np.concatenate([keep, np.ones(count, np.bool_)]))

        def extended(old: Any, added: Any) -> Any:
            return np.concatenate([old, np.broadcast_to(added, count)])[order]

        self.owners = owners[order]
        self.losses, self.same_y = extended(self.losses, new.losses), extended(self.same_y, new.losses == 0)
        self.alphas, self.idle = extended(self.alphas, 0.0), extended(self.idle, 0)
        self._lay_out()
        candidates = join([self.candidates, new.features], order)
        self.own_anchors, self.candidates = alike([self._own_anchors(), candidates])
        old_gram, self.gram = self.gram, np.empty(self.layout[1][-1])
        dual_kernels.fill_gram(
            *self.stores, self.gram, old_layout, old_gram, old_groups[self.samples], order, self._scratch
        )

    @property
    def stores(self) -> tuple[Any, Any, Any]:
        return self.own_anchors.store, self.candidates.store, self.layout

    def weights(self) -> FloatArray:
        """w, summed afresh from the dual weights."""
        spent = np.add.reduceat(self.alphas, self.layout[0][:-1])
        return (self.own_anchors.weighted_sum(spent) - self.candidates.weighted_sum(self.alphas))[: self.width]

    def share(self, row: int) -> FloatArray:
        entries, group = np.flatnonzero(self.owners == row), np.flatnonzero(self.samples == row)
        alphas = self.alphas[entries]
        on_anchor = self.own_anchors.weighted_sum(np.full(len(group), alphas.sum()), group)
        return (on_anchor - self.candidates.weighted_sum(alphas, entries))[: self.width]

    def score(self, anchor_scores: FloatArray, w: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The slacks that the cached candidates prove, and how far each candidate is from setting its sample's."""
        values, highest = np.empty(len(self.owners)), anchor_scores.copy()
        dual_kernels.score_cached(self.candidates.store, self.owners, self.losses, w, values, highest)
        return highest - anchor_scores, highest[self.owners] - values

    def merge(self) -> None:
        """Replace a sample's entries in one block by their weighted mean: a valid constraint that leaves w as it is."""
        used = np.flatnonzero(self.alphas > 0)
        keys = self.ranks[self.owners[used]] * self.length + self.candidates.offsets[used]
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        spent = np.bincount(groups, self.alphas[used]).astype(np.float64)
        shares = self.alphas[used] / spent[groups]
        losses = np.bincount(groups, shares * self.losses[used]).astype(np.float64)
        same_y = np.bincount(groups, self.same_y[used])
        means = Violations(self.owners[used[firsts]], mix(self.candidates, used, groups, shares), losses)
        self._rebuild(np.zeros(len(self.owners), np.bool_), means)
        self.alphas, self.same_y = spent, same_y > 0

    def state(self) -> dict[str, Any]:
        return {
            "candidates": vars(self.candidates),
            "anchors": vars(self.own_anchors),
            **{name: getattr(self, name) for name in _BY_ENTRY},
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """The products are computed anew at the next `update`."""
        self.candidates, self.own_anchors = Rows(**state["candidates"]), Rows(**state["anchors"])
        for name in _BY_ENTRY:
            setattr(self, name, state[name])
        self._lay_out()

    def _own_anchors(self) -> Rows:
        return self.anchors.take(self.samples)

    def _lay_out(self) -> None:
        """Find the groups' samples, where their entries start, and where their Gram matrices start."""
        self.layout = dual_kernels.lay_out(self.owners)
        self.samples = self.owners[self.layout[0][:-1]]
