"""The latent structural SVM: y is the photo's class, and h is the window that holds the object."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from spl_framework import (
    FloatArray,
    Format,
    InputError,
    Preset,
    Reading,
    Run,
    Sample,
    Summary,
    View,
)
from splf_objects import views
from splf_objects.base import PhotoTask
from splf_objects.batch import WindowBatch
from splf_objects.features import BOX_FEATURES, Template, cell_maps
from splf_objects.hog import CHANNELS
from splf_objects.options import PAPER, Options
from splf_objects.patches.task import PatchTask
from splf_objects.photos import Photo, as_photo
from splf_objects.templates import templates_png
from splf_objects.windows import windows_of

# Inference for one sample asks for the same photo's maps again and again.
_recent_cell_maps = lru_cache(maxsize=32)(cell_maps)


class ObjectsTask(PhotoTask):
    """Classify photos and find the object in each, from image labels alone."""

    Options: TypeAlias = Options
    presets: Mapping[str, Preset] = {"paper": PAPER}
    batch_size = 64
    # The channels of the feature maps that the training photos brought, or None if the model uses HOG.
    given_channels: int | None = None

    def __new__(cls, options: Any = None) -> Any:
        """This class is the model on HOG or given maps. The option backbone chooses another."""
        return PatchTask(options) if options and options.backbone else super().__new__(cls)

    @property
    def template(self) -> Template:
        rows, columns = self.options.window_cells
        box_features = 0 if self.options.plain else BOX_FEATURES
        return Template(rows, columns, self.given_channels or CHANNELS, box_features, self._poses == 2)

    @property
    def n_features(self) -> int:
        return len(self.classes) * self.template.length

    def fit(self, samples: Sequence[Sample[Photo, str]]) -> None:
        super().fit(samples)
        self.given_channels = _channels(samples[0].x)
        self._check(samples)

    def state(self) -> Mapping[str, Any]:
        return {**super().state(), "given_channels": self.given_channels}

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        super().restore(state, version)
        self.given_channels = state["given_channels"]

    def default_C(self, samples: Sequence[Sample[Photo, str]]) -> float:
        return 10.0

    def n_latents(self, x: Photo, y: str) -> int:
        return len(windows_of(x, self.options)) * self._poses

    def initial_latent(self, x: Photo, y: str, rng: np.random.Generator) -> int:
        return 0 if self.options.candidates else super().initial_latent(x, y, rng)

    def joint_feature(self, x: Photo, y: str, h: int) -> FloatArray:
        if not self.is_valid(x, y, h):
            raise InputError(f"the photo has no window {h} of class {y!r}; take y and h from outputs and latents")
        number = self.classes.index(y)
        block = self.batch([Sample(x)]).class_features(np.array([0]), np.array([number]), np.array([h]))
        feature = np.zeros((len(self.classes), self.template.length))
        feature[number] = block.values[0]
        return feature.ravel()

    def batch(self, samples: Sequence[Sample[Photo]]) -> WindowBatch:
        self._check(samples)
        maps = [_recent_cell_maps(sample.x, self.options) for sample in samples]
        return WindowBatch(self.labels(samples), len(self.classes), self.template, maps)

    def box(self, x: Photo, h: int) -> list[int]:
        """Window h as xmin, ymin, xmax and ymax, in the pixels of the upright original."""
        return x.in_pixels(windows_of(x, self.options).boxes[h // self._poses])

    def read(self, reading: Reading) -> Sequence[Sample[Photo]]:
        samples = super().read(reading)
        if self.classes and reading.purpose != "train":
            self._check(samples)
        return samples

    def formats(self) -> Sequence[Format]:
        return [
            *super().formats(),
            Format(
                "templates",
                "A picture of each class's template.",
                lambda results: self._templates(results.w),
                (".png",),
                needs_data=False,
            ),
        ]

    def summarise(self, run: Run) -> Summary:
        rows = np.arange(len(run.samples))
        steps = [
            {"boxes": [self.box(sample.x, h) for sample, h in zip(run.samples, run.latents(rows, t), strict=True)]}
            for t in range(len(run.history))
        ]
        return Summary({"windows_per_image": round(np.mean([self.n_latents(s.x, s.y) for s in run.samples]))}, steps)

    def views(self, run: Run) -> Sequence[View]:
        return [
            views.box_gallery(run, views.shown_rows(run, self.classes), self.box),
            views.template_picture(self._templates(run.w), is_hog=self.given_channels is None),
        ]

    @property
    def _poses(self) -> int:
        """Nothing says how the channels of a given map change in a mirror, so only HOG is flipped."""
        return 2 if self.options.flip and self.given_channels is None else 1

    def _templates(self, w: FloatArray) -> bytes:
        template = self.template
        cells = w.reshape(len(self.classes), -1)[:, : template.n_cell_features]
        shaped = cells.reshape(len(self.classes), template.rows, template.columns, -1)
        return templates_png(shaped, self.classes, is_hog=self.given_channels is None)

    def _check(self, samples: Sequence[Sample[Photo]]) -> None:
        """Compiled code trusts the maps' shapes, so no photo reaches it unchecked."""
        rows, columns = self.options.window_cells
        for sample in samples:
            channels, name = _channels(sample.x), sample.name or "a photo"
            if channels != self.given_channels:
                advice = "leave out the option features" if self.given_channels is None else "give -o features=FILE.npz"
                raise InputError(
                    f"the model uses {_describe(self.given_channels)}, but {name} has {_describe(channels)}; "
                    f"{advice}, as in training"
                )
            if (cells := sample.x.cells) is not None and (cells.shape[0] < rows or cells.shape[1] < columns):
                raise InputError(
                    f"the feature map of {name} is {cells.shape[1]}x{cells.shape[0]} cells, smaller "
                    f"than the window of {columns}x{rows}; train with a smaller -o window=WxH, or make larger maps"
                )


def _channels(x: object) -> int | None:
    cells = as_photo(x).cells
    return None if cells is None else cells.shape[2]


def _describe(channels: int | None) -> str:
    return "the built-in HOG" if channels is None else f"given feature maps of {channels} channels"
