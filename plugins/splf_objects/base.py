"""What every model of photos shares: reading, detections, metrics and formats."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spl_framework import (
    ClassTask,
    FloatArray,
    Format,
    InputError,
    Prediction,
    Reading,
    Results,
    Run,
    Sample,
    View,
    warn,
)
from splf_objects import scoring, views, writing
from splf_objects.demo import shapes_on_clutter
from splf_objects.exports import layouts
from splf_objects.findings import Finding, classes_of, rows_by_photo
from splf_objects.options import Options
from splf_objects.photos import NONE, Detection, Photo
from splf_objects.reading import read_photos

_DATA_SETS = (
    ("yolo", "A YOLO data set, with its images.", layouts.yolo),
    ("coco-dataset", "A COCO data set, with its images.", layouts.coco),
    ("voc", "A PASCAL VOC data set, with its images.", layouts.voc),
    (
        "label-studio",
        "Label Studio's tasks with pre-annotations, their images and labelling config.",
        layouts.label_studio,
    ),
)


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
        """Each sample's objects, best first. If its y is a class, they are of that. The answer "none" has none."""
        found = []
        for sample, guess in zip(samples, predictions, strict=True):
            label, h, score = self.known_class(sample) or guess.y, guess.h, guess.score
            if label != guess.y and not self.is_background(label):
                h = self.latent_inference(w, sample.x, label)
                score = w @ self.joint_feature(sample.x, label, h)
            found.append([] if self.is_background(label) else [Detection(label, self.box(sample.x, h), float(score))])
        return found

    def known_class(self, sample: Sample[Photo]) -> str | None:
        """A label that is no class, such as the name of a folder 2024, says nothing."""
        return sample.y if sample.y in self.classes or self.is_background(sample.y) else None

    def is_background(self, label: str | None) -> bool:
        return label == NONE and self.options.answers_none

    def describe_latent(self, x: Photo, y: str, h: int) -> Mapping[str, Any]:
        return dict(zip(writing.CORNERS, [None] * 4 if self.is_background(y) else self.box(x, h), strict=True))

    def read(self, reading: Reading) -> Sequence[Sample[Photo]]:
        return read_photos(reading, self.options, self.classes)

    def repeat_key(self, sample: Sample[Photo]) -> object:
        """A copy may have other true boxes. A photo's sample for each of its classes is no copy."""
        return sample.x.pixels, sample.x.cells, sample.y if sample.x.other_classes else None

    def demo(self, rng: np.random.Generator) -> Sequence[Sample[Photo, str]]:
        if self.options.features is not None:
            raise InputError("the demo has no feature maps; give --data, or leave out the option features")
        return shapes_on_clutter(rng)

    def metrics(self, results: Results[Photo, str, int]) -> Mapping[str, float]:
        """A photo of several classes counts once, and any of them is a right answer."""
        firsts = [(results.samples[row], results.predictions[row]) for row, *_ in rows_by_photo(results.samples)]
        samples = [replace(each, y=guess.y) if guess.y in each.x.other_classes else each for each, guess in firsts]
        error = super().metrics(Results(results.w, samples, [guess for _, guess in firsts]))
        if not any(sample.x.true_boxes or sample.x.other_objects for sample in results.samples):
            return error
        findings = self._findings(results, use_labels=False)
        boxes = {
            "corloc": scoring.corloc(findings),
            "ap50": scoring.ap50(findings, self._object_classes, self.is_background),
        }
        return {**error, **{name: value for name, value in boxes.items() if value is not None}}

    def formats(self) -> Sequence[Format]:
        def rendering(
            write: Callable[[list[Finding], Sequence[str]], Any], use_labels: bool
        ) -> Callable[[Results], Any]:
            chosen = use_labels if self.options.known_classes is None else self.options.known_classes
            return lambda results: write(self._findings(results, chosen), self._object_classes)

        table = rendering(lambda findings, _: writing.table(findings, self.describe_latent), False)
        drawings = rendering(lambda findings, _: writing.drawn_images(findings), False)
        return [
            Format("csv", "A table of name, class, score and box.", table, (".csv",)),
            Format("coco", "Detections in COCO's results format.", rendering(writing.coco_json, False), (".json",)),
            Format("images", "A folder of the images, each with its boxes and classes.", drawings),
            *(Format(name, help, rendering(write, True), needs_empty_folder=True) for name, help, write in _DATA_SETS),
        ]

    def sample_views(self, run: Run, captions: Sequence[str]) -> Sequence[View]:
        return [views.photo_gallery(run, captions)]

    @property
    def _object_classes(self) -> list[str]:
        return [name for name in self.classes if not self.is_background(name)]

    def _findings(self, results: Results[Photo, str, int], use_labels: bool) -> list[Finding]:
        """Each photo is searched once for each of its known classes, or else once for any class."""
        photos = rows_by_photo(results.samples)
        if use_labels:
            self._warn_of_strange_labels(results.samples)
        questions = [
            (number, question)
            for number, rows in enumerate(photos)
            for question in self._questions(results.samples[rows[0]], use_labels)
        ]
        guesses = [results.predictions[rows[0]] for rows in photos]
        answers = self.detections(results.w, [each for _, each in questions], [guesses[n] for n, _ in questions])
        found: list[list[Detection]] = [[] for _ in photos]
        for (number, _), answer in zip(questions, answers, strict=True):
            found[number] += answer
        return [
            Finding([results.samples[row] for row in rows], guess, sorted(objects, key=lambda each: -each.score))
            for rows, guess, objects in zip(photos, guesses, found, strict=True)
        ]

    def _questions(self, sample: Sample[Photo], use_labels: bool) -> list[Sample[Photo]]:
        if use_labels and self.is_background(sample.y):
            return []
        if not use_labels or not (known := [name for name in classes_of(sample) if name in self.classes]):
            return [replace(sample, y=None)]
        if not sample.x.other_classes:
            return [sample]
        return [
            replace(sample, y=name, x=replace(sample.x, other_classes=tuple(each for each in known if each != name)))
            for name in known
        ]

    def _warn_of_strange_labels(self, samples: Sequence[Sample[Photo]]) -> None:
        """Where no label is a class, they are only the names of folders."""
        labels = {name for sample in samples for name in classes_of(sample) if not self.is_background(name)}
        if (strange := labels - set(self.classes)) and strange != labels:
            warn(
                f"the model has no class {', '.join(map(repr, sorted(strange)[:10]))}; "
                "photos that have no other label get the classes that it predicts"
            )
