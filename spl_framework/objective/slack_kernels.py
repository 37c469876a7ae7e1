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
    each: int,
    rows: IntArray,
    places: IntArray,
    excesses: FloatArray,
) -> int:
    """List the `each` candidates of a row whose score plus loss most passes its bar. Place −1 is the best true h."""
    count = 0
    for row in range(len(bars)):
        first = count
        for place in range(-1, scores.shape[1]):
            excess = (truth_scores[row] if place < 0 else scores[row, place] + losses[row, place]) - bars[row]
            if excess > 0:
                spot = count
                if count - first == each:
                    spot = first
                    for other in range(first + 1, count):
                        spot = other if excesses[other] < excesses[spot] else spot
                    if excess <= excesses[spot]:
                        continue
                rows[spot], places[spot], excesses[spot] = row, place, excess
                count += spot == count
    return count
