"""What every reader gives: images, with a name and perhaps a label for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spl_framework import AnyArray, InputError

_SMALLEST_SIDE = 4


@dataclass(frozen=True)
class Stack:
    """Grey images of one size, as the file holds them. Without labels, `how_to_label` says how to add some."""

    images: AnyArray
    names: Sequence[str]
    labels: Sequence[str] | None
    how_to_label: str


def stack_of_arrays(path: Path, pixels: AnyArray, labels: AnyArray | None, how_to_label: str) -> Stack:
    images = grey_images(pixels, path)
    names = [f"{path.name}:{number}" for number in range(1, len(images) + 1)]
    return Stack(images, names, None if labels is None else _class_names(labels, len(images), path), how_to_label)


def square_side(count: int) -> int | None:
    """The side of a square image with this many pixels."""
    side = math.isqrt(max(count, 0))
    return side if side * side == count and side >= _SMALLEST_SIDE else None


def grey_images(pixels: AnyArray, path: Path | None) -> AnyArray:
    """An array of shape (images, height, width), from flat rows or from channels first or last."""
    shape = pixels.shape
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"the pixels are of type {pixels.dtype}; give them as numbers", path)
    if pixels.ndim == 2 and (side := square_side(shape[1])):
        pixels = pixels.reshape(-1, side, side)
    elif pixels.ndim == 4 and shape[3] in (1, 3):
        pixels = pixels.mean(axis=3, dtype=np.float32)
    elif pixels.ndim == 4 and shape[1] in (1, 3):
        pixels = pixels.mean(axis=1, dtype=np.float32)
    if pixels.ndim != 3 or not len(pixels) or min(pixels.shape[1:]) < _SMALLEST_SIDE:
        raise InputError(f"an array of shape {shape} holds no images; give one of shape (images, height, width)", path)
    if not (finite := np.isfinite(pixels).all(axis=(1, 2))).all():
        raise InputError(f"image {finite.argmin() + 1} has a pixel that is NaN or infinite; fix or remove it", path)
    return pixels


def _class_names(labels: AnyArray, count: int, path: Path) -> list[str]:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and labels.dtype.kind in "biuf" and labels.size and _is_one_hot(labels):
        labels = labels.argmax(axis=1)
    if labels.shape != (count,):
        raise InputError(f"there are {count:,} images but labels of shape {labels.shape}; give one for each", path)
    if labels.dtype.kind == "f":
        if not (whole := np.isfinite(labels) & (labels == np.rint(labels))).all():
            number = int(whole.argmin())
            raise InputError(f"label {number + 1} is {labels[number]}; give whole numbers or names", path)
        return [str(int(label)) for label in labels.tolist()]
    return [label.decode(errors="replace") if isinstance(label, bytes) else str(label) for label in labels.tolist()]


def _is_one_hot(labels: AnyArray) -> bool:
    return bool(np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all())
