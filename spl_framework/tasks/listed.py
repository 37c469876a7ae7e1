"""All inference, by enumeration, for a task that can list its candidates."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic

import numpy as np

from spl_framework.core.arrays import FloatArray
from spl_framework.core.generics import H, X, Y


class ListedTask(ABC, Generic[X, Y, H]):
    """Base of a task that gives ``n_features``, ``joint_feature``, ``outputs`` and ``latents``.

    The loss is 0/1 and the first h is drawn uniformly. Override any method that you can do faster.
    """

    @abstractmethod
    def joint_feature(self, x: X, y: Y, h: H) -> Any:
        """Φ(x, y, h)."""

    @abstractmethod
    def outputs(self, x: X) -> Iterable[Y]:
        """Every y that could be predicted for x."""

    @abstractmethod
    def latents(self, x: X, y: Y) -> Iterable[H]:
        """Every h that goes with x and y."""

    def loss(self, x: X, y: Y, y_pred: Y, h_pred: H) -> float:
        return float(not np.array_equal(y, np.asarray(y_pred)) if isinstance(y, np.ndarray) else y != y_pred)

    def initial_latent(self, x: X, y: Y, rng: np.random.Generator) -> H:
        latents = list(self.latents(x, y))
        return latents[rng.integers(len(latents))]

    def latent_inference(self, w: FloatArray, x: X, y: Y) -> H:
        return max(self.latents(x, y), key=lambda h: self._score(w, x, y, h))

    def predict(self, w: FloatArray, x: X) -> tuple[Y, H]:
        return max(self._candidates(x), key=lambda pair: self._score(w, x, *pair))

    def loss_augmented_inference(self, w: FloatArray, x: X, y: Y) -> tuple[Y, H]:
        return max(self._candidates(x), key=lambda pair: self._score(w, x, *pair) + self.loss(x, y, *pair))

    def rival_inference(self, w: FloatArray, x: X, y: Y) -> tuple[Y, H] | None:
        rivals = [(pair, loss) for pair in self._candidates(x) if (loss := self.loss(x, y, *pair)) > 0]
        return max(rivals, key=lambda rival: self._score(w, x, *rival[0]) + rival[1])[0] if rivals else None

    def _candidates(self, x: X) -> Iterable[tuple[Y, H]]:
        return ((y, h) for y in self.outputs(x) for h in self.latents(x, y))

    def _score(self, w: FloatArray, x: X, y: Y, h: H) -> float:
        score = (self.joint_feature(x, y, h) @ w).item()
        # A NaN must win, so that the engine sees it and names the sample.
        return math.inf if math.isnan(score) else score
