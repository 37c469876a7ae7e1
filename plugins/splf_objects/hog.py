"""The 31-channel histograms of oriented gradients of Felzenszwalb, Girshick, McAllester and Ramanan (2010).

A cell's channels are 18 directions, 9 orientations that ignore the gradient's sign, and 4 sums of energy.
"""

from functools import cache

import numpy as np

from spl_framework import AnyArray, compiled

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
    bordered = _histograms(np.array(pixels, order="C"), cell, _direction_table())
    return _normalised(bordered[1:-1, 1:-1].copy())


@cache
def _direction_table() -> AnyArray:
    """The direction of every gradient (dy + 255, dx + 255), from 0 to 18. It spares an arctangent a pixel."""
    dy, dx = np.ogrid[-255:256, -255:256]
    return (np.arctan2(dy, dx) * ORIENTATIONS / np.pi % DIRECTIONS).astype(np.float32)


@compiled
def _histograms(pixels: AnyArray, cell: int, directions: AnyArray) -> AnyArray:
    """Each pixel's strongest colour gradient votes for its two nearest directions in its four nearest cells."""
    height, width = pixels.shape[:2]
    votes = np.zeros((height // cell + 2, width // cell + 2, DIRECTIONS), np.float32)
    line = np.zeros(votes.shape[1:], np.float32)
    step = 1.0 / cell
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        line.fill(0.0)
        for x in range(width):
            before, after = max(x - 1, 0), min(x + 1, width - 1)
            dx = dy = energy = np.int64(0)
            for colour in range(3):
                across = np.int64(pixels[y, after, colour]) - np.int64(pixels[y, before, colour])
                down = np.int64(pixels[below, x, colour]) - np.int64(pixels[above, x, colour])
                stronger = across * across + down * down > energy
                dx, dy = across if stronger else dx, down if stronger else dy
                energy = dx * dx + dy * dy
            direction = directions[dy + 255, dx + 255]
            first = int(direction)
            second = first + 1 if first + 1 < DIRECTIONS else 0
            strength = np.sqrt(np.float32(energy))
            turned = strength * (direction - first)
            place = (x + 0.5) * step + 0.5
            column = int(place)
            right = place - column
            line[column, first] += (1 - right) * (strength - turned)
            line[column, second] += (1 - right) * turned
            line[column + 1, first] += right * (strength - turned)
            line[column + 1, second] += right * turned
        place = (y + 0.5) * step + 0.5
        row = int(place)
        lower, upper = np.float32(place - row), np.float32(row + 1 - place)
        for column in range(len(line)):
            for k in range(DIRECTIONS):
                votes[row, column, k] += upper * line[column, k]
                votes[row + 1, column, k] += lower * line[column, k]
    return votes


@compiled
def _normalised(votes: AnyArray) -> AnyArray:
    """Divide each histogram by the norm of each of the four 2 × 2 blocks round it, clip, and sum."""
    rows, columns = votes.shape[:2]
    energy = np.zeros((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            for k in range(ORIENTATIONS):
                unsigned = votes[row, column, k] + votes[row, column, k + ORIENTATIONS]
                energy[row, column] += unsigned * unsigned
    cells = np.zeros((rows, columns, CHANNELS), np.float32)
    clip, half = np.float32(_CLIP), np.float32(0.5)
    for row in range(rows):
        for column in range(columns):
            own, out = votes[row, column], cells[row, column]
            for block in range(4):
                y = min(max(row + 2 * (block // 2) - 1, 0), rows - 1)
                x = min(max(column + 2 * (block % 2) - 1, 0), columns - 1)
                total = energy[row, column] + energy[y, column] + energy[row, x] + energy[y, x]
                scale = np.float32(1 / np.sqrt(total + 1e-4))
                texture = np.float32(0)
                for k in range(DIRECTIONS):
                    clipped = min(own[k] * scale, clip)
                    out[k] += half * clipped
                    texture += clipped
                for k in range(ORIENTATIONS):
                    out[DIRECTIONS + k] += half * min((own[k] + own[k + ORIENTATIONS]) * scale, clip)
                out[DIRECTIONS + ORIENTATIONS + block] = texture / np.sqrt(DIRECTIONS)
    return cells
