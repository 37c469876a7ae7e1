"""The 31-channel histograms of oriented gradients of Felzenszwalb, Girshick, McAllester and Ramanan (2010).

A cell's channels are 18 directions, 9 orientations that ignore the gradient's sign, and 4 sums of energy.
"""

from functools import cache

import numpy as np

from spl_framework import AnyArray
from spl_framework.linalg import kernel

DIRECTIONS = 18
ORIENTATIONS = 9
CHANNELS = 31
_CLIP = 0.2

# Where each channel goes when the image is mirrored left to right.
MIRRORED_CHANNELS = np.array(
    [(ORIENTATIONS - k) % DIRECTIONS for k in range(DIRECTIONS)]
    + [DIRECTIONS + -k % ORIENTATIONS for k in range(ORIENTATIONS)]
    + [28, 27, 30, 29]
)
# About the mean cell of a photograph.
TYPICAL_CELL = np.repeat(np.array([0.12, 0.21, 0.25], np.float32), [DIRECTIONS, ORIENTATIONS, 4])


def hog(pixels: AnyArray, cell: int) -> AnyArray:
    """The (rows, columns, 31) cells of a uint8 RGB image whose sides are multiples of `cell`."""
    rows, columns = pixels.shape[0] // cell, pixels.shape[1] // cell
    bordered = np.zeros((rows + 2, (columns + 2) * DIRECTIONS), np.float32)
    _histograms(np.array(pixels, order="C"), cell, _direction_table(), np.zeros_like(bordered[0]), bordered)
    votes = bordered.reshape(rows + 2, -1, DIRECTIONS)[1:-1, 1:-1].copy()
    unsigned = votes[:, :, :ORIENTATIONS] + votes[:, :, ORIENTATIONS:]
    _normalise(votes, np.vecdot(unsigned, unsigned), cells := np.zeros((rows, columns, CHANNELS), np.float32))
    return cells


@cache
def _direction_table() -> AnyArray:
    """The direction of every gradient (dy + 255, dx + 255), from 0 to 18. It spares an arctangent a pixel."""
    dy, dx = np.ogrid[-255:256, -255:256]
    return (np.arctan2(dy, dx) * ORIENTATIONS / np.pi % DIRECTIONS).astype(np.float32)


@kernel
def _histograms(pixels: AnyArray, cell: int, directions: AnyArray, line: AnyArray, votes: AnyArray) -> None:
    """Each pixel's strongest colour gradient votes for its two nearest directions in its four nearest cells."""
    height, width, step = len(pixels), pixels.shape[1], 1.0 / cell
    for y in range(height):
        above, below = np.uint64(y - (y > 0)), np.uint64(y + (y + 1 < height))
        for x in range(width):
            before, after = np.uint64(x - (x > 0)), np.uint64(x + (x + 1 < width))
            dx = dy = energy = np.int64(0)
            for colour in range(3):
                across = np.int64(pixels[y, after, colour]) - np.int64(pixels[y, before, colour])
                down = np.int64(pixels[below, x, colour]) - np.int64(pixels[above, x, colour])
                stronger = across * across + down * down > energy
                dx, dy = across if stronger else dx, down if stronger else dy
                energy = dx * dx + dy * dy
            direction = directions[np.uint64(dy + 255), np.uint64(dx + 255)]
            first = int(direction)
            second = first + 1 if first + 1 < DIRECTIONS else 0
            strength = np.sqrt(np.float32(energy))
            turned = strength * (direction - np.float32(first))
            place = (x + 0.5) * step + 0.5
            left, right = int(place) * DIRECTIONS, np.float32(place - int(place))
            for k, vote in ((left + first, strength - turned), (left + second, turned)):
                line[np.uint64(k)] += vote - right * vote
                line[np.uint64(k + DIRECTIONS)] += right * vote
        place = (y + 0.5) * step + 0.5
        row, lower = int(place), np.float32(place - int(place))
        for k in range(len(line)):
            vote, line[k] = line[k], 0
            votes[row, k] += vote - lower * vote
            votes[row + 1, k] += lower * vote


@kernel
def _normalise(votes: AnyArray, energy: AnyArray, cells: AnyArray) -> None:
    """Divide each histogram by the norm of each of the four 2 × 2 blocks round it, clip, and sum."""
    rows, columns = energy.shape
    clip, half = np.float32(_CLIP), np.float32(0.5)
    for row in range(rows):
        for column in range(columns):
            for block in range(4):
                y = row + (row + 1 < rows) if block // 2 else row - (row > 0)
                x = column + (column + 1 < columns) if block % 2 else column - (column > 0)
                total = energy[row, column] + energy[y, column] + energy[row, x] + energy[y, x]
                scale, texture = np.float32(1 / np.sqrt(total + 1e-4)), np.float32(0)
                for k in range(ORIENTATIONS):
                    one, other = scale * votes[row, column, k], scale * votes[row, column, k + ORIENTATIONS]
                    for channel, value in ((k, one), (k + ORIENTATIONS, other), (k + DIRECTIONS, one + other)):
                        clipped = value if value < clip else clip
                        cells[row, column, channel] += half * clipped
                        texture += clipped * (channel < DIRECTIONS)
                cells[row, column, DIRECTIONS + ORIENTATIONS + block] = texture * DIRECTIONS**-0.5
