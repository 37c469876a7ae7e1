"""The task's input, and the geometry of boxes. A box is (left, top, right, bottom)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spl_framework import AnyArray, FloatArray, InputError

Corners = tuple[float, float, float, float]
# The class of background photos, and the answer that has no box.
NONE = "none"


@dataclass(frozen=True)
class Detection:
    """An object that was found. Its box is xmin, ymin, xmax and ymax, in whole pixels of the upright original."""

    label: str
    box: Sequence[int]
    score: float


@dataclass(frozen=True)
class TrueObject:
    label: str
    box: Corners
    difficult: bool


@dataclass(frozen=True, eq=False)
class Photo:
    """An image to classify.

    Attributes
    ----------
    pixels
        A uint8 array of shape (height, width, 3), perhaps scaled down.
    width, height
        The size of the original, in whose pixels boxes are given.
    cells
        A feature map of shape (rows, columns, channels) that covers the image, to be used in place of HOG.
    true_boxes
        Where the objects are. They serve `corloc` and `ap50`, and training with the option `true_boxes`.
    difficult_boxes
        Objects that were marked as difficult or as a crowd. To find one is neither a hit nor a miss.
    other_classes
        The classes that the photo shows beside its sample's. Each has a sample of its own, in the same group,
        unless the photo was read for prediction.
    other_objects
        Marked objects that are of none of the photo's classes. They serve `ap50`.
    """

    pixels: AnyArray
    width: int
    height: int
    path: Path | None = None
    cells: AnyArray | None = None
    true_boxes: tuple[Corners, ...] = ()
    difficult_boxes: tuple[Corners, ...] = ()
    other_classes: tuple[str, ...] = ()
    other_objects: tuple[TrueObject, ...] = ()

    def __post_init__(self) -> None:
        if self.pixels.dtype != np.uint8 or self.pixels.shape[2:] != (3,) or not self.pixels.size:
            raise InputError("a Photo's pixels are a uint8 array of shape (height, width, 3); convert them to that")
        if self.cells is not None and (self.cells.ndim != 3 or not self.cells.size):
            raise InputError(f"a Photo's cells have the shape (rows, columns, channels), not {self.cells.shape}")

    def in_pixels(self, fractions: FloatArray) -> list[int]:
        """A box in fractions of the image's sides, in whole pixels of the original and never empty."""
        left, top, right, bottom = fractions.tolist()
        xmin, ymin = min(round(left * self.width), self.width - 1), min(round(top * self.height), self.height - 1)
        return [xmin, ymin, max(round(right * self.width), xmin + 1), max(round(bottom * self.height), ymin + 1)]


def as_photo(x: object) -> Photo:
    if not isinstance(x, Photo):
        raise InputError(f"this task's x is a splf_objects.Photo, not {type(x).__name__}; wrap the pixels in one")
    return x


def overlaps(boxes: AnyArray, box: AnyArray) -> FloatArray:
    """The intersection over union of each of `boxes` with `box`."""
    left, top, right, bottom = boxes.T
    shared = shared_areas(boxes, box)
    return shared / ((right - left) * (bottom - top) + (box[2] - box[0]) * (box[3] - box[1]) - shared)


def shared_areas(boxes: AnyArray, box: AnyArray) -> FloatArray:
    left, top, right, bottom = boxes.T
    across = np.maximum(np.minimum(right, box[2]) - np.maximum(left, box[0]), 0)
    areas: FloatArray = across * np.maximum(np.minimum(bottom, box[3]) - np.maximum(top, box[1]), 0)
    return areas
