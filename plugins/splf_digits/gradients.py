"""Histograms of gradient directions, on a grid of overlapping cells."""

import numpy as np

from spl_framework import FloatArray
from spl_framework.linalg import kernel
from splf_digits.rotation import SIDE

CELL = 4
GRID = SIDE // CELL
DIRECTIONS = 8
HISTOGRAM_LENGTH = GRID * GRID * DIRECTIONS

# A gradient is split between the axis and the diagonal that flank it. A direction's part is the lesser of two
# linear forms of (dx, dy), or 0.
_AXES = [(1, 1, 1, -1), (-1, 1, -1, -1), (1, 1, -1, 1), (1, -1, -1, -1)]
_DIAGONALS = [(2**0.5 * x, 0, 0, 2**0.5 * y) for y in (1, -1) for x in (1, -1)]
_FORMS = np.array(_AXES + _DIAGONALS, np.float32)
# The share of each inner row of pixels, or column, in its two nearest cells.
_SHARES = np.maximum(1 - abs((np.arange(1, SIDE - 1) + 0.5) / CELL - 0.5 - np.arange(GRID)[:, None]), 0, dtype="f4")


def gradient_histograms(pixels: FloatArray) -> FloatArray:
    """For images given one a row: the square root of each bin's share of all the image's gradient.

    So every image that is not blank gives a vector of length 1, however faint or bold it is.
    """
    images = np.ascontiguousarray(pixels.T, np.float32).reshape(SIDE, SIDE, -1)
    # A spare cell on each side takes the votes that fall off the grid, which keeps tests out of the loop.
    lines = np.zeros((SIDE - 2, GRID + 2, DIRECTIONS, len(pixels)), np.float32)
    _vote(images, _FORMS, np.empty((2, len(pixels)), np.float32), lines)
    cells = (_SHARES @ lines.reshape(SIDE - 2, -1)).reshape(GRID, GRID + 2, -1)
    votes = cells[:, 1:-1].reshape(HISTOGRAM_LENGTH, -1)
    votes *= 1 / np.maximum(votes.sum(axis=0), 1e-6)
    return np.sqrt(votes, out=votes).T


@kernel
def _vote(images: FloatArray, forms: FloatArray, gradient: FloatArray, lines: FloatArray) -> None:
    """Split each Sobel gradient among its directions and the two nearest cells of its row. Images are vector lanes."""
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    for row in range(SIDE - 2):
        for column in range(SIDE - 2):
            for i in range(images.shape[2]):
                falling = images[row + 2, column + 2, i] - images[row, column, i]
                rising = images[row, column + 2, i] - images[row + 2, column, i]
                gradient[0, i] = falling + rising + two * (images[row + 1, column + 2, i] - images[row + 1, column, i])
                gradient[1, i] = falling - rising + two * (images[row + 2, column + 1, i] - images[row, column + 1, i])
            left, further = (column + 1 + CELL // 2) // CELL, np.float32(((column + 1 + CELL // 2) % CELL + 0.5) / CELL)
            for k in range(DIRECTIONS):
                a, b, c, d = forms[k, 0], forms[k, 1], forms[k, 2], forms[k, 3]
                for i in range(images.shape[2]):
                    first, second = a * gradient[0, i] + b * gradient[1, i], c * gradient[0, i] + d * gradient[1, i]
                    part = first if first < second else second
                    part = part if part > zero else zero
                    lines[row, left, k, i] += (one - further) * part
                    lines[row, left + 1, k, i] += further * part
