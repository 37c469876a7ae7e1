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
_INNER, _ONES = SIDE - 2, np.ones(HISTOGRAM_LENGTH, np.float32)
# For each inner row or column of pixels: the first of its two nearest cells, and its shares in both.
_PLACES = (np.arange(1, SIDE - 1) + 0.5) / CELL - 0.5
_FIRSTS = _PLACES.clip(0, GRID - 2).astype(np.uint32)
_SHARES = np.maximum(1 - abs(_PLACES[:, None] - _FIRSTS[:, None] - np.arange(2)), 0, dtype=np.float32)


def gradient_histograms(pixels: FloatArray) -> FloatArray:
    """For images given one a row: the square root of each bin's share of all the image's gradient.

    So every image that is not blank gives a vector of length 1, however faint or bold it is.
    """
    count = len(pixels)
    images = np.require(pixels.T, np.float32, ("C", "W")).reshape(SIDE, -1)
    dx, dy = np.empty((2, _INNER, _INNER * count), np.float32)
    _sobel(images, np.uint64(count), dx, dy)
    bands, cells = np.empty((GRID, _INNER * count), "f4"), np.zeros((GRID, GRID, DIRECTIONS, count), "f4")
    for direction in range(DIRECTIONS):
        bands.fill(0)
        _vote(dx, dy, direction, bands, bands.reshape(GRID, _INNER, count), cells)
    votes = cells.reshape(HISTOGRAM_LENGTH, count)
    votes *= 1 / np.maximum(_ONES @ votes, 1e-6)
    return np.sqrt(votes, out=votes).T


@kernel
def _sobel(images: FloatArray, step: np.uint64, dx: FloatArray, dy: FloatArray) -> None:
    """A row holds a pixel of every image, and `step` places on the next. So images are vector lanes."""
    for row in range(_INNER):
        for left in range(np.uint64(dx.shape[1])):
            middle, right = left + step, left + step + step
            falling, rising = images[row + 2, right] - images[row, left], images[row, right] - images[row + 2, left]
            across, down = images[row + 1, right] - images[row + 1, left], images[row + 2, middle] - images[row, middle]
            dx[row, left], dy[row, left] = falling + rising + across + across, falling - rising + down + down


@kernel
def _vote(dx: FloatArray, dy: FloatArray, k: int, bands: FloatArray, by_column: FloatArray, cells: FloatArray) -> None:
    """Split each gradient's part in direction k between two bands, and then between two cells of each band."""
    a, b, c, d, zero = _FORMS[k, 0], _FORMS[k, 1], _FORMS[k, 2], _FORMS[k, 3], np.float32(0)
    for row in range(_INNER):
        band, near, far = _FIRSTS[row], _SHARES[row, 0], _SHARES[row, 1]
        for i in range(dx.shape[1]):
            first, second = a * dx[row, i] + b * dy[row, i], c * dx[row, i] + d * dy[row, i]
            part = first if first < second else second
            part = part if part > zero else zero
            bands[band, i] += near * part
            bands[band + 1, i] += far * part
    for row in range(GRID):
        for column in range(_INNER):
            cell, near, far = _FIRSTS[column], _SHARES[column, 0], _SHARES[column, 1]
            for i in range(cells.shape[3]):
                part = by_column[row, column, i]
                cells[row, cell, k, i] += near * part
                cells[row, cell + 1, k, i] += far * part
