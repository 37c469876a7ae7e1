"""Each sample's cached candidates with their dual weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from spl_framework import Anchors, AnyArray, BoolArray, FloatArray, IntArray, Rows, Violations
from spl_framework.linalg import Pool, mix, no_rows
from spl_framework.qp import dual_kernels
from spl_framework.qp.dual_kernels import ENTRY
from spl_framework.qp.inner_products import InnerProducts

# Besides its features, an entry has its record, its place in the pool, and a few products.
ENTRY_OVERHEAD = 80
# The pool is packed when this share of its rows belongs to no entry.
_MOST_WASTE = 0.35


def nbytes_as_entries(rows: Rows) -> int:
    return rows.values.nbytes + rows.columns.nbytes + ENTRY_OVERHEAD * len(rows)


class WorkingSets:
    """A group of entries for each sample, which may be empty. `dual_kernels` has the notation.

    The groups lie in a fixed random order, so that reading them in sequence is as good as shuffling.
    """

    relative = False
    # The cached problem is solved to this share of the violations that it did not know at the last pass.
    thoroughness = 0.3
    # The oracle is asked this far from its last w towards the dual's.
    stride = 1.0
    # The candidates that are kept, as a multiple of those with weight.
    spare = 1.3
    # The online start's first group of samples, and each later one's size as a share of those before it.
    first_group, growth = 256, 1.0

    def __init__(self, n: int, length: int) -> None:
        self.n, self.length = n, length
        self.samples = np.random.default_rng(0).permutation(n)  # Of each group.
        self.groups = np.empty(n, np.int64)  # Of each sample.
        self.groups[self.samples] = np.arange(n)
        self.anchors: Anchors | None = None
        self.pool = Pool.empty(length)
        self.products = InnerProducts()
        self.entries: AnyArray = np.empty(0, ENTRY)
        self.starts, self.gram_starts = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
        self.gram: FloatArray = np.empty(0)
        self.costs: FloatArray = np.zeros(n)
        self.margins: FloatArray = np.zeros(n)  # How far each group is from moving.

    @property
    def arrays(self) -> tuple[AnyArray, IntArray, FloatArray, IntArray, FloatArray]:
        return self.entries, self.starts, self.gram, self.gram_starts, self.costs

    @property
    def sizes(self) -> IntArray:
        return self.starts[1:] - self.starts[:-1]

    @property
    def is_candidate(self) -> BoolArray:
        """Which entries are not anchors."""
        marks = np.ones(len(self.entries) + 1, np.bool_)
        marks[self.starts] = False
        return marks[:-1]

    @property
    def nbytes(self) -> int:
        return self.nbytes_of(self.is_candidate)

    def nbytes_of(self, chosen: BoolArray) -> int:
        rows, slots = self.pool.rows, self.entries["slot"][chosen]
        per_value = rows.values.itemsize + rows.columns.itemsize * bool(len(rows.columns))
        return int(per_value * rows.lengths[slots].sum() + ENTRY_OVERHEAD * len(slots))

    @property
    def earned(self) -> float:
        """Σ αΔ. The dual's value is this less ½‖w‖²."""
        return float(self.entries["weight"] @ self.entries["loss"])

    @property
    def width(self) -> int:
        """The length of w as the kernels see it."""
        return self.length

    def padded(self, w: FloatArray) -> FloatArray:
        return w if len(w) == self.width else np.concatenate([w, np.zeros(self.width - len(w))])

    def lengthened(self, w: FloatArray) -> FloatArray:
        """w as the task sees it."""
        return w

    def shortened(self, w: FloatArray) -> FloatArray:
        return w

    def set_costs(self, costs: FloatArray) -> None:
        """Take each sample's cᵢ, and scale its weights to suit."""
        if not np.array_equal(costs := costs[self.samples], self.costs):
            factors = np.divide(costs, self.costs, out=np.zeros(self.n), where=self.costs > 0)
            self.entries["weight"] *= factors[self.entries["group"]]
            self.costs = costs

    def move(self, anchors: Anchors) -> None:
        """Take these anchors. Under the tight bound, candidates of the true y go."""
        old, self.anchors = self.anchors, anchors
        members = np.flatnonzero(self.sizes[self.groups])
        if old and len(moved := members[anchors.differ(old, members)]):
            self._follow(moved, old)
        if anchors.tight and self.entries["same_y"].any():
            self.update(~self.entries["same_y"])
            self._balance()

    def update(self, keep: BoolArray, new: Violations | None = None) -> None:
        """Drop the candidates not kept, and add new ones with no weight."""
        added = np.empty(0, ENTRY) if new is None else self._admit(new)
        sizes = self.sizes + np.bincount(added["group"], minlength=self.n)
        old, self.margins[added["group"]] = self.arrays, 0
        self.entries, self.gram = np.empty(len(self.entries) + len(added), ENTRY), np.empty(sizes @ sizes)
        self.starts, self.gram_starts = np.zeros(self.n + 1, np.int64), np.zeros(self.n + 1, np.int64)
        dual_kernels.regroup(old, keep, added, self.arrays, np.empty(sizes.max(), np.int64))
        self.entries = self.entries[: self.starts[-1]]
        if len(self.entries) + 1 < (1 - _MOST_WASTE) * len(self.pool.rows):
            self._pack()

    def weights(self) -> FloatArray:
        """w, summed afresh from the dual weights."""
        return self._sum(self.entries)

    def share(self, row: int) -> FloatArray:
        return self._sum(self.entries[self.starts[self.groups[row]] : self.starts[self.groups[row] + 1]])

    def known_slacks(self, w: FloatArray) -> FloatArray:
        """The slacks that the cached candidates prove. It also notes how far behind each one is."""
        slacks = np.empty(self.n)
        dual_kernels.assess(self.arrays, self.pool.scores(w), slacks, self.margins)
        return slacks[self.groups]

    def merge(self) -> None:
        """Replace a sample's entries in one block by their weighted mean: a valid constraint that leaves w as it is."""
        used = self.entries[self.entries["weight"] > 0]
        slots, owners = used["slot"].astype(np.int64), used["group"].astype(np.int64)
        keys = owners * self.length + self.pool.rows.offsets[slots]
        _, firsts, means = np.unique(keys, return_index=True, return_inverse=True)
        merged = used[firsts]
        merged["weight"], merged["same_y"] = np.bincount(means, used["weight"]), np.bincount(means, used["same_y"])
        shares = used["weight"] / merged["weight"][means]
        merged["loss"] = np.bincount(means, shares * used["loss"])
        merged["slot"] = self.pool.append(mix(self.pool.rows, slots, means, shares))
        anchors = self.entries[self.starts[np.unique(owners)]]
        self._hold(_by_group(anchors, merged))
        self._pack()

    def state(self) -> dict[str, Any]:
        return {
            "pool": vars(self.pool.rows),
            "entries": {name: self.entries[name].copy() for name in ENTRY.names or ()},
            "costs": self.costs,
            "gram": self.gram[: self.gram_starts[-1]],
            "products": self.products.state(),
            "anchors": self.anchors and _saved(self.anchors),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.pool, self.costs = Pool(Rows(**state["pool"])), state["costs"]
        entries = np.empty(len(state["entries"]["slot"]), ENTRY)
        for name, values in state["entries"].items():
            entries[name] = values
        self._hold(entries)
        self.gram, anchors = state["gram"], state["anchors"]
        self.anchors = anchors and Anchors(Rows(**anchors["features"]), anchors["codes"])
        self.products.restore(state["products"])

    def _follow(self, moved: IntArray, old: Anchors) -> None:
        """Give these samples their new anchors, and forget the old ones' products."""
        groups = self.groups[moved]
        self.entries["slot"][self.starts[groups]] = self._anchor_slots(moved)
        self._forget(groups)

    def _forget(self, groups: IntArray) -> None:
        counts = self.gram_starts[groups + 1] - self.gram_starts[groups]
        self.gram[np.repeat(self.gram_starts[groups + 1] - counts.cumsum(), counts) + np.arange(counts.sum())] = np.nan

    def _anchor_slots(self, rows: IntArray) -> IntArray:
        assert self.anchors
        return self._store(rows, self.anchors.features.take(rows))

    def _store(self, rows: IntArray, features: Rows) -> IntArray:
        """Add these samples' vectors to the pool in the order of their groups, in which sweeps read them."""
        order, slots = np.argsort(self.groups[rows] * len(rows) + np.arange(len(rows))), np.empty_like(rows)
        slots[order] = self.pool.append(features, order)
        return slots

    def _admit(self, new: Violations) -> AnyArray:
        """Entries for the candidates, and for the anchors of the samples that had none."""
        rows = np.asarray(new.rows, np.int64)
        is_first = np.ones(len(rows), np.bool_)
        is_first[1:] = rows[1:] != rows[:-1]
        newcomers = rows[is_first & (self.sizes[self.groups[rows]] == 0)]
        anchors, candidates = np.zeros(len(newcomers), ENTRY), np.zeros(len(rows), ENTRY)
        anchors["group"], anchors["slot"] = self.groups[newcomers], self._anchor_slots(newcomers)
        candidates["group"], candidates["slot"] = self.groups[rows], self._store(rows, new.features)
        candidates["loss"], candidates["same_y"] = new.losses, new.losses == 0
        return _by_group(anchors, candidates)

    def _hold(self, entries: AnyArray) -> None:
        sizes = np.bincount(entries["group"], minlength=self.n)
        self.starts, self.gram_starts = (np.concatenate([[0], np.cumsum(counts)]) for counts in (sizes, sizes**2))
        self.entries, self.gram = entries, np.full(self.gram_starts[-1], np.nan)

    def _balance(self) -> None:
        weights, members = self.entries["weight"], np.flatnonzero(self.sizes)
        spent = np.bincount(self.entries["group"], weights * self.is_candidate, self.n)
        weights[self.starts[members]] = -spent[members]

    def _pack(self) -> None:
        live = np.zeros(len(self.pool.rows), np.bool_)
        live[0] = live[self.entries["slot"]] = True
        self.pool.retain(slots := np.flatnonzero(live))
        self.products.retain(slots)
        self.entries["slot"] = (live.cumsum() - 1)[self.entries["slot"]]

    def _sum(self, entries: AnyArray) -> FloatArray:
        return self.pool.rows.weighted_sum(-entries["weight"], entries["slot"])[: self.width]


def _saved(anchors: Anchors) -> dict[str, Any]:
    """Enough for `Anchors.differ`. Features that stay with the batches are known by their codes, if those are plain."""
    features, codes = anchors.features, anchors.codes
    if type(features) is Rows or codes.dtype == object:
        return {"features": vars(Rows(*features.store, features.length)), "codes": np.empty(0)}
    return {"features": vars(no_rows(features.length)), "codes": codes}


def _by_group(anchors: AnyArray, candidates: AnyArray) -> AnyArray:
    """Both in one array, in order of their groups, with each anchor first in its own."""
    # As plain bytes, NumPy copies records several times faster.
    both = np.concatenate([part.view(f"V{ENTRY.itemsize}") for part in (anchors, candidates)])
    keys = both.view(ENTRY)["group"].astype(np.int64) * len(both) + np.arange(len(both))
    return both[np.sort(keys) % max(len(both), 1)].view(ENTRY)
