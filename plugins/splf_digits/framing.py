"""Any picture of a symbol to MNIST's form: 28 × 28 bytes, light ink on black."""

from collections.abc import Sequence

import numpy as np

from spl_framework import AnyArray, BoolArray, FloatArray, Sample
from splf_digits.rotation import SIDE
from splf_digits.stack import grey_images

_BOX = 20  # MNIST fits each digit into a box of this side, and puts its centre of mass in the middle.
_STROKE = 0.11  # About the width of its strokes, as a share of that box.
_INK = 0.4  # The share of the strongest ink from which a pixel counts as ink.


def images_of(samples: Sequence[Sample], ink: str) -> AnyArray:
    """The samples' images, stacked. The readers give them in MNIST's form; a caller in Python need not."""
    images = [np.asarray(sample.x) for sample in samples]
    for number, image in enumerate(images):
        if image.shape != (SIDE, SIDE) or image.dtype != np.uint8:
            images[number] = standardise(grey_images(image[None], None), ink)[0]
    return np.array(images, np.uint8)


def standardise(images: AnyArray, ink: str) -> AnyArray:
    """Convert a stack of grey images with any range of values. Those in MNIST's form pass unchanged."""
    # Each image is scaled by itself and has one vote on the ink, so that no pixel sways another image.
    low, high = images.min(axis=(1, 2)), images.max(axis=(1, 2))
    dark = ink == "dark" or (ink == "auto" and _has_dark_ink(images[low < high] if (low == high).any() else images))
    if (fractions := (low >= 0) & (high > 0) & (high <= 1)).any():
        images = images * np.where(fractions, 255, 1).astype(np.float32)[:, None, None]
    if dark:
        images = 255 - (images if images.dtype == np.uint8 else images.astype(np.float64))
    result = np.empty((len(images), SIDE, SIDE), np.uint8)
    ready = np.zeros(len(images), bool)
    if images.shape[1:] == (SIDE, SIDE):
        strongest = images.max(axis=(1, 2))
        ready = (images.min(axis=(1, 2)) == 0) & (strongest >= 250) & (strongest <= 255)
        if ready.all() and images.dtype == np.uint8:
            return images
        result[ready] = images[ready] if images.dtype == np.uint8 else np.rint(images[ready])
    for number in np.flatnonzero(~ready):
        image = _without_paper(images[number].astype(np.float64))
        result[number] = np.rint(255 * (image if image.shape == (SIDE, SIDE) else _framed(image)))
    return result


def _has_dark_ink(images: AnyArray) -> bool:
    """Whether most images have a border that is lighter than the middle of their range."""
    images = images[:: len(images) // 1000 + 1]
    middles = images.min(axis=(1, 2)) / 2 + images.max(axis=(1, 2)) / 2
    return bool(2 * np.count_nonzero(np.median(_border(images), axis=1) > middles) > len(images))


def _border(images: AnyArray) -> AnyArray:
    edges = images[..., 0, :], images[..., -1, :], images[..., :, 0], images[..., :, -1]
    return np.concatenate(edges, axis=-1).astype(np.float64)


def _without_paper(image: FloatArray) -> FloatArray:
    """The ink alone, from 0 to 1."""
    if np.ptp(image) == 0:
        return np.zeros(image.shape)
    # In a small image the ink covers too much for the lighting to be told from it.
    paper = _lighting(image) if min(image.shape) > 2 * SIDE else min(np.median(_border(image)), np.median(image))
    return _stretched(np.maximum(image - paper, 0))


def _lighting(image: FloatArray) -> FloatArray:
    """The plane that fits the paper, which a photo lights unevenly."""
    places = np.column_stack([np.ones(image.size), *np.indices(image.shape).reshape(2, -1)])
    values = image.ravel()
    paper = np.ones(image.size, bool)
    for _ in range(3):
        plane = places @ np.linalg.lstsq(places[paper], values[paper])[0]
        paper = values - plane <= _INK / 2 * max(np.max(values - plane), 1e-6)
    return plane.reshape(image.shape)


def _framed(image: FloatArray) -> FloatArray:
    from PIL import Image
    from scipy import ndimage

    frame = np.zeros((SIDE, SIDE))
    if not image.any():
        return frame
    strokes = _without_specks(image > _INK)
    (box,) = ndimage.find_objects(strokes.astype(np.uint8))
    symbol = _thickened((image * ndimage.binary_dilation(strokes, np.ones((3, 3))))[box])
    height, width = (max(round(side * _BOX / max(symbol.shape)), 1) for side in symbol.shape)
    small = np.asarray(Image.fromarray(symbol.astype(np.float32)).resize((width, height), Image.Resampling.BILINEAR))
    top, left = (
        int(np.clip(round(SIDE / 2 - centre), 0, SIDE - side))
        for centre, side in zip(ndimage.center_of_mass(small), small.shape, strict=True)
    )
    frame[top : top + height, left : left + width] = small
    return _stretched(frame)


def _without_specks(strokes: BoolArray) -> BoolArray:
    from scipy import ndimage

    parts, _ = ndimage.label(strokes, np.ones((3, 3)))
    sizes = np.bincount(parts.ravel())
    return strokes & (sizes[parts] >= 0.05 * sizes[1:].max())


def _thickened(symbol: FloatArray) -> FloatArray:
    """Widen a pen's line, which would fade when it is scaled down."""
    from scipy import ndimage

    strokes = np.pad(symbol > _INK, 1)
    outline = np.count_nonzero(np.diff(strokes, axis=0)) + np.count_nonzero(np.diff(strokes, axis=1))
    radius = int((_STROKE * max(symbol.shape) - 2.5 * strokes.sum() / outline) / 2)
    if radius < 1:
        return symbol
    return (ndimage.distance_transform_edt(np.pad(symbol <= _INK, radius, constant_values=True)) <= radius) * 1.0


def _stretched(image: FloatArray) -> FloatArray:
    return image / (image.max() or 1.0)
