"""Compiled reductions of a scan's table of rivals."""

import numpy as np

from spl_framework.core.arrays import FloatArray, IntArray
from spl_framework.linalg.jit import kernel


@kernel
def highest_rivals(scores: FloatArray, losses: FloatArray, out: FloatArray) -> None:
    for row in range(len(out)):
        highest = -np.inf
        for place in range(scores.shape[1]):
            highest = max(highest, scores[row, place] + losses[row, place])
        out[row] = highest


@kernel
def find_violators(
    scores: FloatArray,
    losses: FloatArray,
    truth_scores: FloatArray,
    bars: FloatArray,
    worst_only: bool,
    rows: IntArray,
    places: IntArray,
    excesses: FloatArray,
) -> int:
    """List the candidates whose score plus loss passes their row's bar. Place −1 is the best true h."""
    count = 0
    for row in range(len(bars)):
        first = count
        for place in range(-1, scores.shape[1]):
            excess = (truth_scores[row] if place < 0 else scores[row, place] + losses[row, place]) - bars[row]
            if excess > 0:
                if worst_only and count > first:
                    if excess <= excesses[first]:
                        continue
                    count = first
                rows[count], places[count], excesses[count] = row, place, excess
                count += 1
    return count
