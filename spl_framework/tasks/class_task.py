"""Base of a task that sorts inputs into named classes, on the fast path."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any, Generic

import numpy as np

from spl_framework.core.arrays import FloatArray, IntArray
from spl_framework.core.errors import InputError, warn
from spl_framework.core.generics import X
from spl_framework.core.samples import Format, Results, Sample
from spl_framework.files import csv_text
from spl_framework.tasks.class_batch import BestLatents, ClassBatch


class ClassTask(ABC, Generic[X]):
    """A task whose y is a class name, whose h is a number from 0, and whose loss is 0/1.

    Give ``n_features``, ``joint_feature``, ``n_latents`` and ``batch``. This class derives the inference for
    one sample, learns and saves the class names, reports ``error`` and writes a CSV table.
    """

    state_version = 1
    batch_size = 8192
    classes: tuple[str, ...] = ()

    @abstractmethod
    def joint_feature(self, x: X, y: str, h: int) -> Any:
        """Φ(x, y, h)."""

    @abstractmethod
    def n_latents(self, x: X, y: str) -> int:
        """How many latent values x has for class y."""

    @abstractmethod
    def batch(self, samples: Sequence[Sample[X, str | None]]) -> ClassBatch:
        """Compute and stack the samples' features. `labels` gives their class numbers."""

    def describe_latent(self, x: X, y: str, h: int) -> Mapping[str, Any]:
        """The columns that stand for h in the table of predictions."""
        return {"latent": h}

    def fit(self, samples: Sequence[Sample[X, str]]) -> None:
        names = {sample.y for sample in samples}
        if not all(isinstance(name, str) for name in names):
            raise InputError("this task's labels are class names; give each sample's y as a string")
        self.classes = tuple(sorted(map(str, names)))
        if len(self.classes) < 2:
            raise InputError(
                f"the training data has one class only ({self.classes[0]!r}); add samples of another class"
            )

    def state(self) -> Mapping[str, Any]:
        return {"classes": list(self.classes)}

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        self.classes = tuple(state["classes"])

    def labels(self, samples: Sequence[Sample]) -> IntArray:
        """Each sample's class number, or −1 if it has none that the task knows."""
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.fromiter(map(numbers.get, map(attrgetter("y"), samples), repeat(-1)), np.int64, len(samples))

    def encode(self, x: X, y: str, h: int) -> int:
        return int(h) * len(self.classes) + self.classes.index(y)

    def decode(self, x: X, code: int) -> tuple[str, int]:
        h, number = divmod(code, len(self.classes))
        return self.classes[number], h

    def outputs(self, x: X) -> Iterable[str]:
        return self.classes

    def latents(self, x: X, y: str) -> Iterable[int]:
        return range(self.n_latents(x, y))

    def is_valid(self, x: X, y: str, h: int) -> bool:
        return y in self.classes and 0 <= h < self.n_latents(x, y)

    def stratum(self, x: X, y: str) -> Hashable:
        return y

    def loss(self, x: X, y: str, y_pred: str, h_pred: int) -> float:
        return float(y != y_pred)

    def initial_latent(self, x: X, y: str, rng: np.random.Generator) -> int:
        return int(rng.random() * self.n_latents(x, y))

    def latent_inference(self, w: FloatArray, x: X, y: str) -> int:
        return int(self._best(w, x).latents[0, self.classes.index(y)])

    def predict(self, w: FloatArray, x: X) -> tuple[str, int]:
        return self._winner(w, x, np.zeros(len(self.classes)))

    def loss_augmented_inference(self, w: FloatArray, x: X, y: str) -> tuple[str, int]:
        return self._winner(w, x, np.array([float(name != y) for name in self.classes]))

    def rival_inference(self, w: FloatArray, x: X, y: str) -> tuple[str, int] | None:
        return self._winner(w, x, np.array([-np.inf if name == y else 1.0 for name in self.classes]))

    def metrics(self, results: Results[X, str, int]) -> Mapping[str, float]:
        if unknown := sorted({str(sample.y) for sample in results.samples} - set(self.classes)):
            warn(
                f"the model knows the classes {', '.join(self.classes)}; "
                f"samples of {', '.join(unknown[:10])} count as errors"
            )
        pairs = zip(results.samples, results.predictions, strict=True)
        return {"error": 100 * sum(sample.y != guess.y for sample, guess in pairs) / len(results.samples)}

    def formats(self) -> Sequence[Format]:
        return [Format("csv", "A table of name, class, score and latent value.", self._table, (".csv",))]

    def _table(self, results: Results[X, str, int]) -> str:
        return csv_text(
            {
                "name": sample.name or number,
                "class": guess.y,
                "score": guess.score,
                **self.describe_latent(sample.x, guess.y, guess.h),
                **{f"p_{name}": probability for name, probability in guess.probabilities or ()},
            }
            for number, (sample, guess) in enumerate(zip(results.samples, results.predictions, strict=True), 1)
        )

    def _best(self, w: FloatArray, x: X) -> BestLatents:
        return self.batch([Sample(x)]).best_latents(w, np.zeros(1, np.int64))

    def _winner(self, w: FloatArray, x: X, bonus: FloatArray) -> tuple[str, int]:
        best = self._best(w, x)
        number = int(np.argmax(best.scores[0] + bonus))
        return self.classes[number], int(best.latents[0, number])
