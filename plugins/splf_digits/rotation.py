"""Bilinear rotation about the image's centre, as a matrix."""

from functools import lru_cache
from typing import Any

import numpy as np

from spl_framework import AnyArray, FloatArray

SIDE = 28
PIXELS = SIDE * SIDE


@lru_cache(maxsize=128)
def rotation_matrix(degrees: float) -> Any:
    """The sparse R for which R @ image.ravel() is the image turned counter-clockwise, with paper round it."""
    from scipy.sparse import csr_array

    centre = (SIDE - 1) / 2
    down, across = np.indices((SIDE, SIDE)).reshape(2, -1) - centre
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rows, columns = centre + cos * down + sin * across, centre - sin * down + cos * across
    near_rows = np.floor(rows) + np.array([[0], [0], [1], [1]])
    near_columns = np.floor(columns) + np.array([[0], [1], [0], [1]])
    weights = (1 - abs(rows - near_rows)) * (1 - abs(columns - near_columns))
    used = (weights > 1e-9) & (near_rows >= 0) & (near_rows < SIDE) & (near_columns >= 0) & (near_columns < SIDE)
    sources = (near_rows * SIDE + near_columns)[used].astype(np.int64)
    return csr_array((weights[used].astype(np.float32), (np.nonzero(used)[1], sources)), shape=(PIXELS, PIXELS))


def rotate(pixels: AnyArray, degrees: float) -> FloatArray:
    """Turn images that are given one a row. Both are quickest in Fortran's order."""
    return (rotation_matrix(degrees) @ pixels.T).T
