"""L-BFGS that keeps its memory from one problem to the next, which SciPy's cannot."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spl_framework.core.arrays import FloatArray

_MEMORY = 20  # Pairs of vectors.
_MOST_ITERATIONS = 200
# A step is taken if it gains this share of what its slope promises (Armijo's rule). Each retry at least halves it,
# so after the last it is lost in rounding.
_SUFFICIENT_FALL = 1e-4
_MOST_RETRIES = 40
_SHRINKING = (0.05, 0.5)


@dataclass
class LBFGS:
    steps: list[FloatArray] = field(default_factory=list)
    changes: list[FloatArray] = field(default_factory=list)

    def minimise(
        self, evaluate: Callable[[FloatArray], tuple[float, FloatArray, Any]], w: FloatArray, tolerance: float
    ) -> tuple[Any, Any, bool]:
        """Descend a 1-strongly convex function, which is within ½‖gradient‖² of its minimum.

        `evaluate` gives the value, the gradient and any by-product. The result is w, its by-product, and whether
        the tolerance was reached.
        """
        value, gradient, extra = evaluate(w)
        for iteration in range(_MOST_ITERATIONS):
            if iteration and 0.5 * gradient @ gradient <= tolerance:
                break
            step = self._direction(gradient)
            for _ in range(_MOST_RETRIES):
                trial, slope = evaluate(w + step), step @ gradient
                if trial[0] <= value + _SUFFICIENT_FALL * slope:
                    break
                step = step * np.clip(-0.5 * slope / (trial[0] - value - slope), *_SHRINKING)
            else:
                break
            if step @ (change := trial[1] - gradient) > 0:
                self.steps, self.changes = [*self.steps[1 - _MEMORY :], step], [*self.changes[1 - _MEMORY :], change]
            w, (value, gradient, extra) = w + step, trial
        return w, extra, bool(0.5 * gradient @ gradient <= tolerance)

    def _direction(self, gradient: FloatArray) -> FloatArray:
        pairs = list(zip(self.steps, self.changes, strict=True))
        if not pairs:
            return -gradient / max(float(np.linalg.norm(gradient)), 1.0)
        direction, shares = -gradient, []
        for step, change in reversed(pairs):
            shares.append(step @ direction / (step @ change))
            direction -= shares[-1] * change
        direction *= self.steps[-1] @ self.changes[-1] / (self.changes[-1] @ self.changes[-1])
        for (step, change), share in zip(pairs, reversed(shares), strict=True):
            direction += (share - change @ direction / (step @ change)) * step
        return direction
