"""Predictions by photo: the samples of a photo with several classes are put together again."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from spl_framework import Prediction, Sample
from splf_objects.photos import Detection, Photo


@dataclass(frozen=True)
class Finding:
    """A photo's samples, the model's best guess, and the objects found, best first."""

    samples: Sequence[Sample[Photo]]
    guess: Prediction[str, int]
    detections: Sequence[Detection]

    @property
    def photo(self) -> Photo:
        return self.samples[0].x

    @property
    def name(self) -> str:
        return self.samples[0].name


def rows_by_photo(samples: Sequence[Sample[Photo]]) -> list[list[int]]:
    rows: dict[Hashable, list[int]] = {}
    for row, sample in enumerate(samples):
        is_part = sample.x.other_classes and sample.group is not None
        rows.setdefault((sample.group, sample.name) if is_part else row, []).append(row)
    return list(rows.values())


def classes_of(sample: Sample[Photo]) -> list[str]:
    return [] if sample.y is None else [sample.y, *sample.x.other_classes]
