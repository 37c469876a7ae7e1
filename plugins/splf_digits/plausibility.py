"""Checks on a file of many images: pixels out of all range, and images that lie on their sides."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spl_framework import AnyArray, warn
from splf_digits.stack import Stack

_TELLING_IMAGES = 1000
_MOST_WILD_PIXELS = 0.05
_CLEAR_MAJORITY = 0.8
_FEWEST_IMAGES = 4


def without_wild_pixels(stack: Stack, path: Path) -> Stack:
    """Clip values such as −999 for "missing", beside which an image's ink would fade to nothing."""
    images = stack.images
    low, high = _usual_range(images)
    span = high - low
    lows, highs = images.min(axis=(1, 2)).astype(np.float64), images.max(axis=(1, 2)).astype(np.float64)
    odd = np.flatnonzero(((lows <= low - span) | (highs >= high + span)) & (highs / 2 - lows / 2 >= span))
    if not span > 0 or not len(odd):
        return stack
    value = lows[odd[0]] if lows[odd[0]] <= low - span else highs[odd[0]]
    warn(
        f"{path}: {len(odd):,} image(s) have pixels far outside the usual range of {low:.4g} to {high:.4g}, such as "
        f"{value:.6g} in {stack.names[odd[0]]}; stray pixels are clipped, but check these images"
    )
    images = images.copy()
    for number in odd:
        image = images[number].astype(np.float64)
        wild = (image <= low - span) | (image >= high + span)
        # With more of them, it is the whole image that has another scale.
        if wild.sum() <= max(_MOST_WILD_PIXELS * wild.size, 1):
            images[number][wild] = image[wild].clip(low, high)
    return replace(stack, images=images)


def _usual_range(images: AnyArray) -> tuple[float, float]:
    """The range of a middling image, without its two most extreme pixels each way."""
    pixels = np.sort(_sampled(images).reshape(-1, images[0].size), axis=1)
    inked = pixels[pixels[:, 2] < pixels[:, -3]]
    if not len(inked):
        return 0.0, 0.0
    return float(np.sort(inked[:, 2])[len(inked) // 2]), float(np.sort(inked[:, -3])[(len(inked) - 1) // 2])


def is_transposed(stack: Stack, path: Path, turns_emnist: bool) -> bool:
    """EMNIST stores its images column by column. Only the name tells, so the shapes of digits are checked too."""
    classes = set(stack.labels or ())
    shows_digits = classes <= set("0123456789") and len(stack.names) >= _FEWEST_IMAGES
    wide = _wide_share(stack.images) if shows_digits else 0.5
    if "emnist" not in path.name.lower():
        if wide >= _CLEAR_MAJORITY and len(classes) > 1:
            warn(
                f"{path}: most of these digits are wider than tall; "
                "if they are stored transposed, as EMNIST's are, give -o transpose=true"
            )
    elif not turns_emnist:
        warn(
            f"{path}: EMNIST stores its images transposed, and this model reads them as they are; "
            "give -o transpose=true if it was trained on upright images"
        )
    elif wide <= 1 - _CLEAR_MAJORITY:
        warn(f"{path}: unlike EMNIST's, these images look upright, so they stay so; -o transpose=true turns them")
    else:
        warn(f"{path}: EMNIST stores its images transposed, so they are turned upright; -o transpose=false keeps them")
        return True
    return False


def _wide_share(images: AnyArray) -> float:
    """The share of images whose ink takes up more columns than rows. A tie counts half."""
    halves = _sampled(images) / 2
    ink = abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
    ink = ink > ink.max(axis=(1, 2), keepdims=True) / 2
    return float(np.sign(ink.any(axis=1).sum(axis=1) - ink.any(axis=2).sum(axis=1)).mean() + 1) / 2


def _sampled(images: AnyArray) -> AnyArray:
    # Not every nth image: the classes may come in turn.
    rows = np.random.default_rng(0).permutation(len(images))[:_TELLING_IMAGES]
    return images[rows].astype(np.float64)
