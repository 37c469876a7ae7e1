"""Every box of a map, and its sum.

A box's sum is divided by its share of the map to the power 0.4. A patch then joins the best box if it scores about
0.4 of the box's mean, so the box covers all that is like the object, whatever the scale of w. The power splits into
one for the height and one for the width, so all boxes' scores are two matrix products.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from spl_framework import AnyArray, FloatArray

_POWER = 0.4


@dataclass(frozen=True)
class _Spans:
    """Every stretch of one side: its ends as fractions, and its weight for each cell."""

    ends: FloatArray
    weights: FloatArray

    def nearest(self, start: float, end: float) -> int:
        return int(np.abs(self.ends - (start, end)).sum(axis=1).argmin())


@cache
def _spans(cells: int) -> _Spans:
    pairs = np.array([(start, end) for start in range(cells) for end in range(cells, start, -1)])
    starts, ends = pairs[:, :1], pairs[:, 1:]
    inside = (starts <= np.arange(cells)) & (np.arange(cells) < ends)
    return _Spans(pairs / cells, inside / cells / ((ends - starts) / cells) ** _POWER)


class Boxes:
    """The boxes of maps of one shape. h numbers the rows' stretch and then the columns', and 0 is the whole map."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._down, self._across = _spans(shape[0]), _spans(shape[1])

    def __len__(self) -> int:
        return len(self._down.ends) * len(self._across.ends)

    def scores(self, heat: FloatArray) -> FloatArray:
        """From heat maps of shape (classes, rows, columns), every box's score, as (classes, boxes)."""
        return (self._down.weights @ heat @ self._across.weights.T).reshape(len(heat), -1)

    def best(self, heat: FloatArray) -> tuple[float, int]:
        """The highest score of a box in one heat map, and that box."""
        scores = (self._down.weights @ heat @ self._across.weights.T).ravel()
        h = int(scores.argmax())
        return float(scores[h]), h

    def spread(self, coefficients: FloatArray) -> FloatArray:
        """The transpose of `scores`."""
        return (
            self._down.weights.T
            @ coefficients.reshape(len(coefficients), len(self._down.ends), -1)
            @ self._across.weights
        )

    def sum(self, patches: AnyArray, h: int) -> FloatArray:
        down, across = divmod(h, len(self._across.ends))
        return np.outer(self._down.weights[down], self._across.weights[across]).ravel() @ patches.reshape(
            -1, patches.shape[2]
        )

    def corners(self, h: int) -> FloatArray:
        """Left, top, right and bottom, as fractions of the sides."""
        down, across = divmod(h, len(self._across.ends))
        return np.column_stack([self._across.ends[across], self._down.ends[down]]).ravel()

    def nearest(self, corners: FloatArray) -> int:
        left, top, right, bottom = corners
        return self._down.nearest(top, bottom) * len(self._across.ends) + self._across.nearest(left, right)
