"""Compiled steps on the dual of the convex step.

Sample i has an anchor a and cached candidates φₖ with losses Δₖ and weights αₖ ≥ 0, Σ αₖ ≤ cᵢ. With ψₖ = a − φₖ,
w = Σᵢ Σₖ αₖψₖ. The unspent weight cᵢ − Σ αₖ belongs to the constraint ξ ≥ 0, which has place −1 below.
A group is a sample that has candidates; anchors and costs are given by group.
Its Gram matrix of the ψ lies flat in `gram` from ``gram_starts[group]``.
"""

from typing import Any

import numpy as np

from spl_framework import BoolArray, FloatArray, IntArray, compiled
from spl_framework.linalg import add, clear, dot, kernel


@compiled
def sort_by_rank(ranks: IntArray, owners: IntArray, keep: BoolArray) -> IntArray:
    """The entries to keep, in the order of their owners' ranks: a stable counting sort."""
    places = np.zeros(len(ranks) + 1, np.int64)
    for entry in range(len(owners)):
        places[ranks[owners[entry]] + 1] += keep[entry]
    for rank in range(len(ranks)):
        places[rank + 1] += places[rank]
    order = np.empty(places[-1], np.int64)
    for entry in range(len(owners)):
        if keep[entry]:
            rank = ranks[owners[entry]]
            order[places[rank]] = entry
            places[rank] += 1
    return order


@compiled
def lay_out(owners: IntArray) -> tuple[IntArray, IntArray]:
    """Where each group's entries start, and where its Gram matrix does. One more of each marks the end."""
    starts, count = np.zeros(len(owners) + 1, np.int64), min(len(owners), 1)
    for entry in range(1, len(owners)):
        starts[count] = entry
        count += owners[entry] != owners[entry - 1]
    starts[count] = len(owners)
    gram_starts = np.zeros(count + 1, np.int64)
    for group in range(count):
        size = starts[group + 1] - starts[group]
        gram_starts[group + 1] = gram_starts[group] + size * size
    return starts[: count + 1], gram_starts


@compiled
def renumber(columns: IntArray, numbers: IntArray, count: int) -> tuple[IntArray, IntArray]:
    """Each column's number less 1, and the columns that had none. They get those after `count`."""
    renumbered, met, new = np.empty_like(columns), np.empty_like(columns), 0
    for place, column in enumerate(columns):
        if numbers[column] == 0:
            met[new], numbers[column] = column, count + new + 1
            new += 1
        renumbered[place] = numbers[column] - 1
    return renumbered, met[:new]


@kernel
def fill_gram(
    anchors: Any,
    candidates: Any,
    layout: Any,
    gram: FloatArray,
    old_layout: Any,
    old_gram: FloatArray,
    old_groups: IntArray,
    sources: IntArray,
    scratch: FloatArray,
) -> None:
    """Copy the products that still hold, and compute the rest.

    ``old_groups`` gives each group's old number, or −1 if it is new or its anchor has moved. ``sources`` gives each
    entry's old number. New entries have numbers past the old ones, and come last in their group.
    """
    starts, gram_starts = layout
    old_starts, old_gram_starts = old_layout
    for group in range(len(starts) - 1):
        first, size, base = starts[group], starts[group + 1] - starts[group], gram_starts[group]
        old = old_groups[group]
        for k in range(size):
            if old >= 0 and sources[first + k] < old_starts[-1]:
                old_first, old_size = old_starts[old], old_starts[old + 1] - old_starts[old]
                old_row = old_gram_starts[old] + (sources[first + k] - old_first) * old_size
                for other in range(k + 1):
                    product = old_gram[old_row + sources[first + other] - old_first]
                    gram[base + k * size + other] = gram[base + other * size + k] = product
                continue
            add(anchors, group, 1.0, scratch)
            add(candidates, first + k, -1.0, scratch)
            on_anchor = dot(anchors, group, scratch)
            for other in range(k + 1):
                product = on_anchor - dot(candidates, first + other, scratch)
                gram[base + k * size + other] = gram[base + other * size + k] = product
            clear(anchors, group, scratch)
            clear(candidates, first + k, scratch)


@kernel
def improve(
    anchors: Any,
    candidates: Any,
    layout: Any,
    gram: FloatArray,
    losses: FloatArray,
    alphas: FloatArray,
    costs: FloatArray,
    w: FloatArray,
    order: IntArray,
    active: BoolArray,
    gradients: FloatArray,
    before: FloatArray,
) -> float:
    """Visit the groups in `order`, and take pairwise steps in each. Returns the sum of the gaps met on the way.

    ``active[group]`` is set to whether the group is worth another visit soon.
    """
    starts, gram_starts = layout
    total_gap = 0.0
    for group in order:
        first, base = starts[group], gram_starts[group]
        size, cost = starts[group + 1] - first, costs[group]
        anchor_score = dot(anchors, group, w)
        unspent, highest, earned, used = cost, 0.0, 0.0, 0
        for k in range(size):
            gradients[k] = losses[first + k] + dot(candidates, first + k, w) - anchor_score
            before[k] = alphas[first + k]
            unspent -= before[k]
            used += before[k] > 0
            highest = max(highest, gradients[k])
            earned += before[k] * gradients[k]
        if unspent < 1e-12 * cost:
            unspent = 0.0
        gap = cost * highest - earned
        total_gap += gap
        movable = gap > 1e-11 * cost
        active[group] = movable or used + (unspent > 0) > 1
        if not movable:
            continue

        enough = 0.0
        for step in range(2 * size - 1):
            up, down, top, bottom = -1, -1, 0.0, 0.0 if unspent > 0 else np.inf
            for k in range(size):
                if gradients[k] > top:
                    up, top = k, gradients[k]
                if gradients[k] < bottom and alphas[first + k] > 0:
                    down, bottom = k, gradients[k]
            if top - bottom <= enough:
                break
            if step == 0:
                enough = 0.1 * (top - bottom)
            curvature = 0.0
            if up >= 0:
                curvature += gram[base + up * size + up]
            if down >= 0:
                curvature += gram[base + down * size + down]
            if up >= 0 and down >= 0:
                curvature -= 2 * gram[base + up * size + down]
            move = unspent if down < 0 else alphas[first + down]
            if curvature * move > top - bottom:
                move = (top - bottom) / curvature
            for end, change in ((up, move), (down, -move)):
                if end < 0:
                    unspent += change
                else:
                    alphas[first + end] += change
                    for k in range(size):
                        gradients[k] -= change * gram[base + end * size + k]

        spent = 0.0
        for k in range(size):
            change = alphas[first + k] - before[k]
            if change != 0:
                add(candidates, first + k, -change, w)
                spent += change
        if abs(spent) > 1e-15 * cost:
            add(anchors, group, spent, w)
    return total_gap


@kernel
def extrapolate(
    anchors: Any,
    candidates: Any,
    layout: Any,
    alphas: FloatArray,
    costs: FloatArray,
    w: FloatArray,
    last_alphas: FloatArray,
    last_w: FloatArray,
    momentum: float,
) -> None:
    """Carry on in the direction of the last sweep. w is linear in α, so only a clipped α costs a vector's work."""
    starts, _ = layout
    for j in range(len(w)):
        w[j], last_w[j] = w[j] + momentum * (w[j] - last_w[j]), w[j]
    for group in range(len(costs)):
        total = 0.0
        for entry in range(np.uint64(starts[group]), np.uint64(starts[group + 1])):
            alpha = alphas[entry]
            alphas[entry], last_alphas[entry] = alpha + momentum * (alpha - last_alphas[entry]), alpha
            total += max(alphas[entry], 0.0)
        shrink = costs[group] / total if total > costs[group] * (1 + 1e-13) else 1.0
        spent = 0.0
        for entry in range(starts[group], starts[group + 1]):
            feasible = shrink * max(alphas[entry], 0.0)
            if feasible != alphas[entry]:
                add(candidates, entry, alphas[entry] - feasible, w)
                spent += feasible - alphas[entry]
                alphas[entry] = feasible
        if spent != 0:
            add(anchors, group, spent, w)


@kernel
def score_cached(
    candidates: Any, owners: IntArray, losses: FloatArray, w: FloatArray, values: FloatArray, highest: FloatArray
) -> None:
    """Find each candidate's score plus loss, and raise its sample's highest to that."""
    for entry in range(len(owners)):
        values[entry] = losses[entry] + dot(candidates, entry, w)
        highest[owners[entry]] = max(highest[owners[entry]], values[entry])


@kernel
def list_active(active: BoolArray, runs: IntArray, length: int, order: IntArray) -> int:
    """List the active groups, a run of neighbours at a time: memory is far quicker when read in sequence."""
    count = 0
    for run in runs:
        for group in range(run * length, min((run + 1) * length, len(active))):
            order[count] = group
            count += active[group]
    return count
