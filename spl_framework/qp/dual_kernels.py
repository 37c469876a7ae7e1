"""Compiled steps on the dual of the convex step.

Sample i has a cost cᵢ, an anchor a, and cached candidates φₖ with losses Δₖ and weights αₖ ≥ 0, Σ αₖ ≤ cᵢ. Then
w = Σᵢ Σₖ αₖ(a − φₖ). The anchor is the first entry of the sample's group, with loss 0 and weight −Σ αₖ ≥ −cᵢ.
So w = −Σ weight × vector over all entries, and every step moves weight from one entry of a group to another.

Group g has the entries from ``starts[g]``. Their products with one another lie flat in `gram` from ``gram_starts[g]``,
and are NaN until a step needs them. An entry's product with w is ``dot(reads, slot, w)``, and `writes` adds it to w.
"""

from typing import Any

import numpy as np

from spl_framework import AnyArray, BoolArray, FloatArray, IntArray
from spl_framework.linalg import add, clear, dot, kernel, prefetch

ENTRY = np.dtype(
    [
        ("loss", np.float64),
        ("weight", np.float64),
        ("last_weight", np.float64),  # After the sweep before the last.
        ("slot", np.int64),
        ("group", np.uint32),
        ("behind", np.float32),  # How far it was from setting its sample's slack, at the last pass.
        ("idle", np.uint16),  # Passes since it had weight.
        ("same_y", np.bool_),
    ],
    align=True,
)
_MOST_STEPS = 12


@kernel
def improve(
    reads: Any,
    writes: Any,
    sets: Any,
    w: FloatArray,
    order: IntArray,
    margins: FloatArray,
    gradients: FloatArray,
    before: FloatArray,
    scratch: FloatArray,
) -> tuple[float, float, float]:
    """Visit the groups in `order`, and take pairwise steps in each.

    A group that has settled on one entry gets that entry's lead as its margin, and any other gets 0. Returns the sum
    of the gaps met on the way, the largest difference of gradients that called for a step, and Σ Δ·(α − last α).
    """
    entries, starts, gram, gram_starts, costs = sets
    total_gap = largest = earned = 0.0
    for place in range(len(order)):
        # A group's vectors lie scattered in the pool. Each step of the way to them is asked for some visits ahead.
        if place + 6 < len(order):
            prefetch(entries, starts[order[place + 6]])
            prefetch(gram, gram_starts[order[place + 6]])
            for ahead in range(starts[order[place + 4]], starts[order[place + 4] + 1]):
                prefetch(reads[1], entries[ahead].slot)
                prefetch(reads[2], entries[ahead].slot)
            for ahead in range(starts[order[place + 2]], starts[order[place + 2] + 1]):
                start = reads[1][entries[ahead].slot]
                for line in range(start, min(reads[1][entries[ahead].slot + 1] + 15, start + 192), 16):
                    prefetch(reads[0], line)
                    if len(reads[3]):
                        prefetch(reads[3], line)
        group = order[place]
        first, base, cost = np.uint64(starts[group]), np.uint64(gram_starts[group]), costs[group]
        size = np.uint64(starts[group + 1] - starts[group])
        zero: Any = np.uint64(0)
        highest, second, gap, anchor_score, coasting = -np.inf, -np.inf, 0.0, 0.0, False
        for k in range(size):
            entry = entries[first + k]
            score = dot(reads, entry.slot, w)
            anchor_score = anchor_score if k else score
            gradients[k], before[k] = entry.loss + score - anchor_score, entry.weight
            highest, second = max(highest, gradients[k]), max(second, min(highest, gradients[k]))
            gap -= entry.weight * gradients[k]
            coasting |= entry.weight != entry.last_weight
        gap += cost * highest
        total_gap += gap
        settled = gap <= 1e-11 * cost
        margins[group] = highest - second if settled and not coasting else 0.0
        if settled and not coasting:
            continue

        enough = 0.0
        for step in range(0 if settled else min(2 * (starts[group + 1] - starts[group]) - 3, _MOST_STEPS)):
            up, down, bottom = zero, zero, np.inf
            for k in range(size):
                up = k if gradients[k] > gradients[up] else up
                if gradients[k] < bottom and entries[first + k].weight > (0 if k else -cost * (1 - 1e-12)):
                    down, bottom = k, gradients[k]
            difference = gradients[up] - bottom
            if difference <= enough:
                break
            if step == 0:
                enough, largest = 0.1 * difference, max(largest, difference)
            for side in range(2):
                end, spread_out = up if side else down, False
                slot = entries[first + end].slot
                empty = reads[1][slot] == reads[1][slot + 1]
                for k in range(size):
                    if gram[base + end * size + k] != gram[base + end * size + k]:
                        if not spread_out:
                            add(writes, slot, 1.0, scratch)
                            spread_out = True
                        product = 0.0 if empty else dot(reads, entries[first + k].slot, scratch)
                        gram[base + end * size + k] = gram[base + k * size + end] = product
                if spread_out:
                    clear(writes, slot, scratch)
            ups, downs = base + up * size, base + down * size
            curvature = gram[ups + up] + gram[downs + down] - 2 * gram[ups + down]
            move = entries[first + down].weight + (0.0 if down else cost)
            if curvature * move > difference:
                move = difference / curvature
            entries[first + up].weight += move
            entries[first + down].weight -= move
            for k in range(size):
                gradients[k] -= move * (gram[ups + k] - gram[downs + k])

        for k in range(size):
            entry = entries[first + k]
            earned += entry.loss * (entry.weight - entry.last_weight)
            if entry.weight != before[k]:
                add(writes, entry.slot, before[k] - entry.weight, w)
    return total_gap, largest, earned


@kernel
def extrapolate(writes: Any, sets: Any, w: FloatArray, last_w: FloatArray, moving: IntArray, momentum: float) -> None:
    """Carry on in the direction of the last sweep. w is linear in α, so only a clipped α costs a vector's work."""
    entries, starts, _, _, costs = sets
    for j in range(len(w)):
        w[j], last_w[j] = w[j] + momentum * (w[j] - last_w[j]), w[j]
    for group in moving:
        first, size, spent = np.uint64(starts[group]), np.uint64(starts[group + 1] - starts[group]), 0.0
        clipped = False
        for k in range(size):
            entry = entries[first + k]
            entry.weight, entry.last_weight = entry.weight + momentum * (entry.weight - entry.last_weight), entry.weight
            if k:
                spent += max(entry.weight, 0.0)
                clipped |= entry.weight < 0
        shrink = costs[group] / spent if spent > costs[group] * (1 + 1e-13) else 1.0
        if clipped or shrink < 1:
            for k in range(size):
                entry = entries[first + k]
                feasible = shrink * (max(entry.weight, 0.0) if k else -spent)
                if feasible != entry.weight:
                    add(writes, entry.slot, entry.weight - feasible, w)
                    entry.weight = feasible


@kernel
def assess(sets: Any, scores: FloatArray, slacks: FloatArray, margins: FloatArray) -> None:
    """From each slot's score: the slack that each group proves, its margin, and how far behind each entry is."""
    entries, starts, _, _, costs = sets
    for group in range(len(slacks)):
        first, last, highest = np.uint64(starts[group]), np.uint64(starts[group + 1]), -np.inf
        for k in range(first, last):
            highest = max(highest, entries[k].loss + scores[entries[k].slot])
        margin, ties = np.inf, 0
        for k in range(first, last):
            behind = entries[k].behind = highest - entries[k].loss - scores[entries[k].slot]
            if entries[k].weight > (0 if k > first else -costs[group] * (1 - 1e-12)):
                ties += 1 + (behind > 0)
            else:
                margin = min(margin, behind)
        margins[group] = margin if ties == 1 else 0.0
        slacks[group] = highest - scores[entries[first].slot] if last > first else 0.0


@kernel
def regroup(old: Any, keep: BoolArray, added: AnyArray, new: Any, kept: IntArray) -> None:
    """Merge the entries to keep with the added ones, which are in order of their groups. No vector moves.

    An anchor stays while its group has any other entry.
    """
    old_entries, old_starts, old_gram, old_gram_starts, _ = old
    entries, starts, gram, gram_starts, _ = new
    count = taken = base = 0
    for group in range(len(starts) - 1):
        first, old_size, n_kept = count, old_starts[group + 1] - old_starts[group], 0
        for k in range(old_size):
            if k == 0 or keep[old_starts[group] + k]:
                entries[count], kept[n_kept] = old_entries[old_starts[group] + k], k
                count, n_kept = count + 1, n_kept + 1
        while taken < len(added) and added[taken].group == group:
            entries[count] = added[taken]
            count, taken = count + 1, taken + 1
        size = count - first if count - first > 1 else 0
        for row in range(size):
            entry = entries[first + row]
            entry.idle, entry.last_weight = 0 if entry.weight > 0 else entry.idle + 1, entry.weight
            for k in range(size):
                was_there = row < n_kept and k < n_kept
                gram[base] = old_gram[old_gram_starts[group] + kept[row] * old_size + kept[k]] if was_there else np.nan
                base += 1
        count = first + size
        starts[group + 1], gram_starts[group + 1] = count, base


@kernel
def renumber(columns: IntArray, numbers: IntArray, count: int, renumbered: IntArray, met: IntArray) -> int:
    """Give each column's number less 1. Those that had none get the numbers after `count`, and are listed in `met`."""
    new = 0
    for place in range(len(columns)):
        column = columns[place]
        if numbers[column] == 0:
            met[new], numbers[column] = column, count + new + 1
            new += 1
        renumbered[place] = numbers[column] - 1
    return new
