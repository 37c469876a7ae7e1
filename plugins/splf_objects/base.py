"""What every model of photos shares: reading, detections, metrics and formats."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spl_framework import ClassTask, FloatArray, Format, InputError, Prediction, Reading, Results, Run, Sample, View
from splf_objects import views, writing
from splf_objects.demo import shapes_on_clutter
from splf_objects.options import Options
from splf_objects.photos import NONE, Corners, Detection, Photo, overlaps
from splf_objects.reading import read_photos


class PhotoTask(ClassTask[Photo]):
    """A task whose h stands for a box. Give `box`, and what any ClassTask needs."""

    def __init__(self, options: Options) -> None:
        self.options = options

    @abstractmethod
    def box(self, x: Photo, h: int) -> list[int]:
        """Latent value h as xmin, ymin, xmax and ymax, in the pixels of the upright original."""

    def detections(
        self, w: FloatArray, samples: Sequence[Sample[Photo]], predictions: Sequence[Prediction[str, int]]
    ) -> list[list[Detection]]:
        """Each sample's objects, best first. If it has a y, they are of that class. The answer "none" has none."""
        found = []
        for sample, guess in zip(samples, predictions, strict=True):
            label, h, score = guess.y, guess.h, guess.score
            if sample.y not in (None, label):
                label, h = sample.y, self.latent_inference(w, sample.x, sample.y)
                score = w @ self.joint_feature(sample.x, label, h)
            found.append([] if self.is_background(label) else [Detection(label, self.box(sample.x, h), float(score))])
        return found

    def is_background(self, label: str | None) -> bool:
        """Unless an option asks for background photos, "none" is a class like any other."""
        return label == NONE and bool(self.options.backbone or self.options.background)

    def describe_latent(self, x: Photo, y: str, h: int) -> Mapping[str, Any]:
        return dict(zip(writing.CORNERS, [""] * 4 if self.is_background(y) else self.box(x, h), strict=True))

    def read(self, reading: Reading) -> Sequence[Sample[Photo]]:
        return read_photos(reading, self.options.features, self.classes)

    def repeat_key(self, sample: Sample[Photo]) -> object:
        """A copy may have other true boxes. A photo's sample for each of its classes is no copy."""
        return sample.x.pixels, sample.x.cells, sample.y if sample.x.other_classes else None

    def demo(self, rng: np.random.Generator) -> Sequence[Sample[Photo, str]]:
        if self.options.features is not None:
            raise InputError("the demo has no feature maps; give --data, or leave out the option features")
        return shapes_on_clutter(rng)

    def metrics(self, results: Results[Photo, str, int]) -> Mapping[str, float]:
        found = [
            _hits(box, sample.x.true_boxes)
            for sample, box in zip(results.samples, self._boxes(results), strict=True)
            if _hits(box, sample.x.true_boxes) or (sample.x.true_boxes and not _hits(box, sample.x.difficult_boxes))
        ]
        return {**super().metrics(results), **({"corloc": 100 * float(np.mean(found))} if found else {})}

    def formats(self) -> Sequence[Format]:
        return [
            Format("csv", "A table of name, class, score and box.", super().formats()[0].render, (".csv",)),
            Format(
                "coco",
                "Detections in COCO's results format.",
                lambda results: writing.coco_json(results, self._boxes(results), self.classes),
                (".json",),
            ),
            Format(
                "images",
                "A folder of the images, each with its box and class.",
                lambda results: writing.drawn_images(results, self._boxes(results)),
            ),
        ]

    def sample_views(self, run: Run, captions: Sequence[str]) -> Sequence[View]:
        return [views.photo_gallery(run, captions)]

    def _boxes(self, results: Results[Photo, str, int]) -> list[Sequence[int]]:
        found = self.detections(results.w, [Sample(sample.x) for sample in results.samples], results.predictions)
        return [each[0].box if each else (0, 0, 1, 1) for each in found]


def _hits(box: Sequence[int], others: Sequence[Corners]) -> bool:
    return bool(others) and bool(overlaps(np.array(others), np.array(box)).max() >= 0.5)
