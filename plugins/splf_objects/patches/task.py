"""The latent structural SVM on a backbone's patches: y is the photo's class, and h is any box of its map."""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from spl_framework import AnyArray, FloatArray, InputError, Prediction, Reading, Run, Sample, Summary, View
from spl_framework.pretrained import Pretrained
from splf_objects import views
from splf_objects.base import PhotoTask
from splf_objects.patches.backbone import map_files
from splf_objects.patches.batch import PatchBatch, heat_maps
from splf_objects.patches.boxes import Boxes
from splf_objects.patches.instances import separate_boxes
from splf_objects.patches.whitening import Whitening
from splf_objects.photos import NONE, Detection, Photo, as_photo, overlaps

_FIRST_BOX = np.array([0.2, 0.2, 0.8, 0.8])
# A further box must have this share of the best one's score, and overlap no better one by more than this.
_FURTHER, _SAME_OBJECT = 0.5, 0.3

_held: WeakKeyDictionary[Photo, tuple[Whitening, AnyArray]] = WeakKeyDictionary()


class PatchTask(PhotoTask):
    """Classify photos and find the objects in each, on a pretrained backbone."""

    batch_size = 64
    default_solver = "cccp:tight=true"
    backbone: Pretrained
    whitening: Whitening

    @property
    def n_features(self) -> int:
        return len(self.classes) * self.whitening.axes.shape[1] if self.classes else 0

    def fit(self, samples: Sequence[Sample[Photo, str]]) -> None:
        super().fit(samples)
        photos = _photos(samples)
        if self.options.true_boxes and not any(photo.true_boxes for photo in photos):
            raise InputError("no training photo has a box; add some, or leave out the option true_boxes")
        self.backbone = Pretrained.find(str(self.options.backbone))
        self.whitening = Whitening.fitted(map_files(self.backbone, photos))

    def state(self) -> Mapping[str, Any]:
        return {**super().state(), "backbone": vars(self.backbone), "whitening": vars(self.whitening)}

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        super().restore(state, version)
        self.backbone, self.whitening = Pretrained(**state["backbone"]), Whitening(**state["whitening"])

    def read(self, reading: Reading) -> Sequence[Sample[Photo]]:
        samples = super().read(reading)
        if self.classes:  # All at once, so that the network loads once, under one progress bar.
            map_files(self.backbone, _photos(samples))
        return samples

    def default_C(self, samples: Sequence[Sample[Photo, str]]) -> float:
        return 2.0 * len(self.classes)

    def n_latents(self, x: Photo, y: str) -> int:
        return 1 if self.is_background(y) else len(self._boxes_of(x))

    def initial_latent(self, x: Photo, y: str, rng: np.random.Generator) -> int:
        return 0 if self.is_background(y) else (self._known(x, y) or [self._boxes_of(x).nearest(_FIRST_BOX)])[0]

    def joint_feature(self, x: Photo, y: str, h: int) -> FloatArray:
        if not self.is_valid(x, y, h):
            raise InputError(f"the photo has no box {h} of class {y!r}; take y and h from outputs and latents")
        number, feature = self.classes.index(y), np.zeros(self.n_features).reshape(len(self.classes), -1)
        feature[number] = self.batch([Sample(x)]).class_features(*np.array([[0], [number], [h]])).values[0]
        return feature.ravel()

    def batch(self, samples: Sequence[Sample[Photo]]) -> PatchBatch:
        maps = self.maps(_photos(samples))
        has_box = np.array([not self.is_background(name) for name in self.classes])
        also_right = np.array([[name in sample.x.other_classes for name in self.classes] for sample in samples])
        known = {row: boxes for row, sample in enumerate(samples) if (boxes := self._known(sample.x, sample.y))}
        return PatchBatch(self.labels(samples), has_box, maps, also_right, known)

    def maps(self, photos: Sequence[Photo]) -> list[AnyArray]:
        """Each photo's whitened patches, which are held for as long as the photo is."""
        missing = [photo for photo in photos if _held.get(photo, (None,))[0] is not self.whitening]
        for photo, file in zip(missing, map_files(self.backbone, missing), strict=True):
            _held[photo] = self.whitening, self.whitening.patches(file)
        return [_held[photo][1] for photo in photos]

    def box(self, x: Photo, h: int) -> list[int]:
        return x.in_pixels(self._boxes_of(x).corners(h))

    def heat(self, w: FloatArray, x: Photo) -> FloatArray:
        """Each class's score for each patch, as (classes, rows, columns)."""
        return heat_maps(w.reshape(len(self.classes), -1), self.maps([x])[0])

    def detections(
        self, w: FloatArray, samples: Sequence[Sample[Photo]], predictions: Sequence[Prediction[str, int]]
    ) -> list[list[Detection]]:
        return [self._detect(w, sample, guess.y) for sample, guess in zip(samples, predictions, strict=True)]

    def summarise(self, run: Run) -> Summary:
        return Summary({"backbone": self.backbone.name, "revision": self.backbone.revision})

    def views(self, run: Run) -> Sequence[View]:
        def own_heat(sample: Sample[Photo, str]) -> FloatArray:
            return np.asarray(self.heat(run.w, sample.x)[self.classes.index(sample.y)])

        rows = views.shown_rows(run, [name for name in self.classes if not self.is_background(name)])
        return [views.box_gallery(run, rows, self.box), views.heat_gallery(run, rows, own_heat)]

    def _detect(self, w: FloatArray, sample: Sample[Photo], predicted: str) -> list[Detection]:
        """The first box is of the known or predicted class. Further ones must each outscore the answer "none"."""
        known = self.known_class(sample)
        if self.is_background(first := known or predicted):
            return []
        heats = dict(zip(self.classes, self.heat(w, sample.x), strict=True))
        candidates = [
            Detection(name, sample.x.in_pixels(corners), score)
            for name, heat in heats.items()
            if name != NONE and known in (None, name)
            for score, corners in separate_boxes(heat)
        ]
        kept = [next(each for each in candidates if each.label == first)]
        bar = max(_FURTHER * kept[0].score, heats[NONE].mean() if NONE in heats else 0)
        for found in sorted((each for each in candidates if each.score > bar), key=lambda each: -each.score):
            is_new = overlaps(np.array([each.box for each in kept]), np.array(found.box)).max() <= _SAME_OBJECT
            if is_new and len(kept) < self.options.boxes:
                kept.append(found)
        return sorted(kept, key=lambda each: -each.score)

    def _boxes_of(self, x: Photo) -> Boxes:
        return Boxes(self.maps([x])[0].shape)

    def _known(self, x: Photo, y: str | None) -> list[int]:
        """The boxes of the map that are nearest the true ones, the largest first."""
        if not self.options.true_boxes or y not in self.classes or self.is_background(y):
            return []
        by_size = sorted(x.true_boxes, key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))
        return [self._boxes_of(x).nearest(np.divide(box, (x.width, x.height) * 2)) for box in by_size]


def _photos(samples: Sequence[Sample[Photo]]) -> list[Photo]:
    return [as_photo(sample.x) for sample in samples]
