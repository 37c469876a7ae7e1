"""Bilinear rotation about the image's centre."""

from functools import lru_cache

import numpy as np

from spl_framework import AnyArray, FloatArray, IntArray
from spl_framework.linalg import kernel

SIDE = 28
PIXELS = SIDE * SIDE


def rotate(pixels: AnyArray, degrees: float) -> FloatArray:
    """Turn images that are given one a row counter-clockwise, with paper round them. Fortran's order is quickest."""
    turned = np.empty((PIXELS, len(pixels)), np.float32)
    _blend(np.require(pixels.T, np.float32, ("C", "W")), *_neighbours(degrees), turned)
    return turned.T


@lru_cache(maxsize=128)
def _neighbours(degrees: float) -> tuple[IntArray, FloatArray]:
    """The four pixels that each turned one lies among, and their weights."""
    centre = (SIDE - 1) / 2
    down, across = np.indices((SIDE, SIDE)).reshape(2, -1) - centre
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rows, columns = centre + cos * down + sin * across, centre - sin * down + cos * across
    near_rows = np.floor(rows) + np.array([[0], [0], [1], [1]])
    near_columns = np.floor(columns) + np.array([[0], [1], [0], [1]])
    weights = (1 - abs(rows - near_rows)) * (1 - abs(columns - near_columns))
    used = (weights > 1e-9) & (near_rows >= 0) & (near_rows < SIDE) & (near_columns >= 0) & (near_columns < SIDE)
    return (used * (near_rows * SIDE + near_columns)).astype(np.uint32), (used * weights).astype(np.float32)


@kernel
def _blend(pixels: FloatArray, sources: IntArray, weights: FloatArray, turned: FloatArray) -> None:
    """Images are vector lanes."""
    for place in range(PIXELS):
        a, b, c, d = sources[0, place], sources[1, place], sources[2, place], sources[3, place]
        of_a, of_b, of_c, of_d = weights[0, place], weights[1, place], weights[2, place], weights[3, place]
        for i in range(pixels.shape[1]):
            turned[place, i] = of_a * pixels[a, i] + of_b * pixels[b, i] + of_c * pixels[c, i] + of_d * pixels[d, i]
