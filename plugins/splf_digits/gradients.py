"""Histograms of gradient directions, on a grid of overlapping cells."""

import numpy as np

from spl_framework import FloatArray, compiled
from splf_digits.rotation import SIDE

CELL = 4
GRID = SIDE // CELL
DIRECTIONS = 8
HISTOGRAM_LENGTH = GRID * GRID * DIRECTIONS


def gradient_histograms(pixels: FloatArray) -> FloatArray:
    """For images given one a row: the square root of each bin's share of all the image's gradient.

    So every image that is not blank gives a vector of length 1, however faint or bold it is.
    """
    # A spare cell on each side takes the votes that fall off the grid, which keeps tests out of the loop.
    padded = np.zeros((len(pixels), GRID + 2, GRID + 2, DIRECTIONS), np.float32)
    _vote(pixels.reshape(-1, SIDE, SIDE), padded)
    votes = padded[:, 1:-1, 1:-1].reshape(len(pixels), HISTOGRAM_LENGTH)
    votes /= np.maximum(votes.sum(axis=1, keepdims=True), 1e-6)
    return np.sqrt(votes, out=votes)


@compiled
def _vote(images: FloatArray, histograms: FloatArray) -> None:
    """Split each Sobel gradient between the axis and the diagonal that flank it, and among its four nearest cells."""
    for number in range(len(images)):
        image, cells = images[number], histograms[number]
        for row in range(1, SIDE - 1):
            above, level, below = image[row - 1], image[row], image[row + 1]
            top, lower = (row + CELL // 2) // CELL, ((row + CELL // 2) % CELL + 0.5) / CELL
            for column in range(1, SIDE - 1):
                falling = below[column + 1] - above[column - 1]
                rising = above[column + 1] - below[column - 1]
                dx = falling + rising + 2 * (level[column + 1] - level[column - 1])
                dy = falling - rising + 2 * (below[column] - above[column])
                if dx == 0 and dy == 0:
                    continue
                axis = 2 + (dy < 0) if abs(dy) > abs(dx) else 0 + (dx < 0)
                diagonal = 4 + 2 * (dy < 0) + (dx < 0)
                along_axis, along_diagonal = abs(abs(dx) - abs(dy)), 2**0.5 * min(abs(dx), abs(dy))
                left, further = (column + CELL // 2) // CELL, ((column + CELL // 2) % CELL + 0.5) / CELL
                for down in range(2):
                    for across in range(2):
                        share = (lower if down else 1 - lower) * (further if across else 1 - further)
                        cells[top + down, left + across, axis] += share * along_axis
                        cells[top + down, left + across, diagonal] += share * along_diagonal
