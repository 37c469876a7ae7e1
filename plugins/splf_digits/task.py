"""The model: Φ(x, y, h) is the description of x turned by angle h, in class y's block."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spl_framework import AnyArray, ArrayBatch, ClassTask, FloatArray, Gallery, Preset, Reading, Run, Sample, Tile, View
from splf_digits.demo import drawn_digits
from splf_digits.features import Features, Projection
from splf_digits.framing import images_of
from splf_digits.options import DigitsOptions
from splf_digits.reading import read_samples
from splf_digits.views import rotation_views


class DigitsTask(ClassTask[AnyArray]):
    """Classify handwritten digits, or other small symbols, whose rotation is not known."""

    Options = DigitsOptions
    presets: Mapping[str, Preset] = {
        "paper": Preset(
            {"features": "pixels", "components": 10, "angles": 11, "max_angle": 60.0, "angle_cost": False}, C=150.0
        )
    }
    # A model that may have learnt from EMNIST's images as they are stored must go on reading them so.
    _turns_emnist = False

    def __init__(self, options: DigitsOptions) -> None:
        self.options = options
        self.features = Features(options)
        self._turns_emnist = options.transpose is not False

    @property
    def n_features(self) -> int:
        return len(self.classes) * self.features.length

    def n_latents(self, x: AnyArray, y: str) -> int:
        return self.options.angles

    def initial_latent(self, x: AnyArray, y: str, rng: np.random.Generator) -> int:
        return self.options.angles // 2

    def joint_feature(self, x: AnyArray, y: str, h: int) -> FloatArray:
        blocks = np.zeros((len(self.classes), self.features.length))
        blocks[self.classes.index(y)] = self.features.vectors(images_of([Sample(x)], self.options.ink))[0, h]
        return blocks.ravel()

    def batch(self, samples: Sequence[Sample[AnyArray]]) -> ArrayBatch:
        vectors = self.features.vectors(images_of(samples, self.options.ink)).reshape(-1, self.features.length)
        return ArrayBatch(vectors, np.full(len(samples), self.options.angles), self.labels(samples), len(self.classes))

    def describe_latent(self, x: AnyArray, y: str, h: int) -> Mapping[str, Any]:
        return {"angle": float(self.options.degrees[h])}

    def fit(self, samples: Sequence[Sample[AnyArray, str]]) -> None:
        super().fit(samples)
        self.features = Features.fitted(self.options, images_of(samples, self.options.ink))

    def state(self) -> Mapping[str, Any]:
        pca = self.features.projection
        return {
            **super().state(),
            **({"pca_mean": pca.mean, "pca_axes": pca.axes} if pca else {}),
            **({"turns_emnist": True} if self._turns_emnist else {}),
        }

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        super().restore(state, version)
        pca = Projection(state["pca_mean"], state["pca_axes"]) if self.options.components else None
        self.features = Features(self.options, pca)
        self._turns_emnist = bool(state.get("turns_emnist"))

    def read(self, reading: Reading) -> Sequence[Sample[AnyArray]]:
        return read_samples(reading, self.options, self._turns_emnist)

    def demo(self, rng: np.random.Generator) -> Sequence[Sample[AnyArray, str]]:
        return drawn_digits(self.options.classes, rng)

    def default_C(self, samples: Sequence[Sample[AnyArray, str]]) -> float:
        # C multiplies the mean slack, so it grows with n. Pixel vectors are about nine times as long as histograms.
        return len(samples) * (8.0 if self.options.features == "gradients" else 0.1)

    def views(self, run: Run) -> Sequence[View]:
        return rotation_views(run, self.options)

    def sample_views(self, run: Run, captions: Sequence[str]) -> Sequence[View]:
        images = 255 - images_of(run.samples, self.options.ink)
        return [Gallery("Label → prediction", list(map(Tile, images, captions)))]
