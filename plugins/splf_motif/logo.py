"""The sequence logo: each position's letters, stacked to the height of its information."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spl_framework import FloatArray
from splf_motif.drawing import Drawing

_COLOURS = ("#109648", "#255c99", "#f0a81e", "#d62839")
_RULE = "#d8dee4"
_TITLE_LETTER_WIDTH = 7.5


def _band(start: float, end: float, middle: float = 0.5, radius: float = 0.5) -> FloatArray:
    """A curved stroke, clockwise between two angles in degrees from the right."""
    angles = np.radians(np.linspace(start, end, 40))
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.vstack([circle * (0.5, radius), circle[::-1] * (0.27, radius - 0.18)]) + np.array([0.5, middle])


def _corners(*coordinates: float) -> FloatArray:
    return np.reshape(coordinates, (-1, 2))


# Each letter's polygons fill the unit square, with y downwards.
_GLYPHS = {
    "A": [
        _corners(0, 1, 0.38, 0, 0.62, 0, 1, 1, 0.76, 1, 0.5, 0.25, 0.24, 1),
        _corners(0.25, 0.62, 0.75, 0.62, 0.8, 0.8, 0.2, 0.8),
    ],
    "C": [_band(32, 328) * (1.08, 1)],
    "G": [_band(0, 322), _corners(0.52, 0.47, 1, 0.47, 1, 0.97, 0.84, 0.97, 0.78, 0.64, 0.52, 0.64)],
    "T": [_corners(0, 0, 1, 0, 1, 0.18, 0.62, 0.18, 0.62, 1, 0.38, 1, 0.38, 0.18, 0, 0.18)],
    "U": [np.insert(_band(0, 180, 0.62, 0.38), [0, 40, 40, 80], _corners(1, 0, 0, 0, 0.23, 0, 0.77, 0), axis=0)],
}


def base_shares(counts: FloatArray) -> FloatArray:
    """Each position's counts as probabilities. One with no counts says nothing."""
    counts = np.where(counts.any(axis=1, keepdims=True), counts, 1.0)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def letter_heights(counts: FloatArray) -> FloatArray:
    """In bits: a base's share of its position, times 2 less the position's entropy."""
    shares = base_shares(counts)
    return shares * (2 + (shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=1, keepdims=True))


def titled_logos(matrices: Sequence[FloatArray], titles: Sequence[str], bases: str) -> Drawing:
    """One under another, each with its axes."""
    left, step, height, pitch = 44, 30, 110, 170
    width = max(step * max(map(len, matrices)), round(_TITLE_LETTER_WIDTH * max(map(len, titles))))
    drawing = Drawing(left + width + 12, pitch * len(matrices))
    for index, (counts, title) in enumerate(zip(matrices, titles, strict=True)):
        floor = index * pitch + 32 + height
        drawing.label(left, floor - height - 12, title, "start")
        _stack_letters(drawing, counts, bases, left, floor, step, height)
        drawing.box(left - 3, floor - height, 0.7, height)
        drawing.label(14, floor - height / 2 + 4, "bits")
        for bits in range(3):
            drawing.box(left - 7, floor - bits * height / 2 - 0.35, 4.7, 0.7)
            drawing.label(left - 10, floor - bits * height / 2 + 4, str(bits), "end")
        for position in range(len(counts)):
            drawing.label(left + (position + 0.5) * step, floor + 15, str(position + 1))
    return drawing


def aligned_logos(counts: FloatArray, match: Mapping[str, Any] | None, bases: str) -> Drawing:
    """A small logo over that of its match, with columns that correspond in line."""
    step, height, pitch = 13, 44, 50
    placed = [(0, counts)]
    if match:
        turn = -1 if match["strand"] == "-" else 1
        placed.append((match["offset"], np.array(match["counts"])[::turn, ::turn]))
    first, end = min(start for start, _ in placed), max(start + len(matrix) for start, matrix in placed)
    drawing = Drawing(step * (end - first), pitch * len(placed))
    for index, (start, matrix) in enumerate(placed):
        left, floor = step * (start - first), index * pitch + 2 + height
        drawing.box(left, floor, step * len(matrix), 1, _RULE)
        _stack_letters(drawing, matrix, bases, left, floor, step, height)
    return drawing


def _stack_letters(
    drawing: Drawing, counts: FloatArray, bases: str, left: float, floor: float, step: float, height: float
) -> None:
    for position, heights in enumerate(letter_heights(counts) * height / 2):
        top = floor
        for base in np.argsort(heights):
            top -= heights[base]
            if heights[base] > 0.3:
                size, corner = np.array([(0.94 * step, heights[base]), (left + (position + 0.03) * step, top)])
                drawing.polygons += [(outline * size + corner, _COLOURS[base]) for outline in _GLYPHS[bases[base]]]
