"""All inference, by enumeration, for a task that can list its candidates."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from spl_framework.core.arrays import FloatArray


class ListedTask(ABC):
    """Base of a task that gives ``n_features``, ``joint_feature``, ``outputs`` and ``latents``.

    The loss is 0/1 and the first h is drawn uniformly. Override any method that you can do faster.
    """

    @abstractmethod
    def joint_feature(self, x: Any, y: Any, h: Any) -> Any:
        """Φ(x, y, h)."""

    @abstractmethod
    def outputs(self, x: Any) -> Iterable[Any]:
        """Every y that could be predicted for x."""

    @abstractmethod
    def latents(self, x: Any, y: Any) -> Iterable[Any]:
        """Every h that goes with x and y."""

    def loss(self, x: Any, y: Any, y_pred: Any, h_pred: Any) -> float:
        return float(not np.array_equal(y, y_pred) if isinstance(y, np.ndarray) else y != y_pred)

    def initial_latent(self, x: Any, y: Any, rng: np.random.Generator) -> Any:
        latents = list(self.latents(x, y))
        return latents[rng.integers(len(latents))]

    def latent_inference(self, w: FloatArray, x: Any, y: Any) -> Any:
        return max(self.latents(x, y), key=lambda h: self._score(w, x, y, h))

    def predict(self, w: FloatArray, x: Any) -> tuple[Any, Any]:
        return max(self._candidates(x), key=lambda pair: self._score(w, x, *pair))

    def loss_augmented_inference(self, w: FloatArray, x: Any, y: Any) -> tuple[Any, Any]:
        return max(self._candidates(x), key=lambda pair: self._score(w, x, *pair) + self.loss(x, y, *pair))

    def rival_inference(self, w: FloatArray, x: Any, y: Any) -> tuple[Any, Any] | None:
        rivals = [(pair, loss) for pair in self._candidates(x) if (loss := self.loss(x, y, *pair)) > 0]
        return max(rivals, key=lambda rival: self._score(w, x, *rival[0]) + rival[1])[0] if rivals else None

    def _candidates(self, x: Any) -> Iterable[tuple[Any, Any]]:
        return ((y, h) for y in self.outputs(x) for h in self.latents(x, y))

    def _score(self, w: FloatArray, x: Any, y: Any, h: Any) -> float:
        score = (self.joint_feature(x, y, h) @ w).item()
        # A NaN must win, so that the engine sees it and names the sample.
        return math.inf if math.isnan(score) else score
