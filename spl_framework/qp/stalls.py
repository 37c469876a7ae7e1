"""Telling a convex step that is slow from one that will never end."""

import numpy as np

from spl_framework import Anchors, InputError, Rows, warn
from spl_framework.linalg import spread

_SLOW_PASSES_TO_WARN = 100
# A step is judged by its progress over this many slow passes, as if it went on so for this many.
_WINDOW, _PATIENCE = 6, 1000
# A stall is blamed on features of this size, and refused.
_LARGE = 1e4


def typical_rows(anchors: Anchors, count: int) -> Rows:
    n = len(anchors.features)
    return anchors.features.take(np.arange(0, n, -(-n // count)))


class Stalls:
    """Watches the passes of a run's convex steps. A pass is slow if its inner solve fell short of its target."""

    def __init__(self, warns: bool = True) -> None:
        self.slow_passes, self.warns = 0, warns
        self.duals: list[float] = []
        self.lowest = np.inf

    def watch(self, anchors: Anchors, step: int, reached: bool, primal: float, dual: float) -> None:
        """Hear of a pass's bounds on the minimum, and refuse to go on where they will not meet."""
        self.duals, self.lowest = (self.duals, min(self.lowest, primal)) if step else ([], primal)
        if reached:
            return
        self.duals, self.slow_passes = [*self.duals[-_WINDOW:], dual], self.slow_passes + 1
        if len(self.duals) > _WINDOW and dual + (dual - self.duals[0]) * _PATIENCE / _WINDOW < 0.5 * self.lowest:
            rows = spread(typical_rows(anchors, 256))
            if (size := np.abs(rows.values).max(initial=0)) >= _LARGE:
                raise InputError(
                    f"training cannot converge, because a feature is as large as {size:.2g} (weight "
                    f"{rows.columns[np.abs(rows.values).argmax()] + 1} of {rows.length}); centre and scale the features"
                )
        if self.warns and self.slow_passes == _SLOW_PASSES_TO_WARN:
            warn("the convex step is converging very slowly; centre and scale the features, or lower C")
