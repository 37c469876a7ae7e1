"""The task's part of the report."""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

import numpy as np
from PIL import Image

from spl_framework import AnyArray, Box, FloatArray, Gallery, Picture, Run, Sample, Tile
from splf_objects.photos import Photo

_TILES = 36
_TILE_SIDE = 200
_HEAT = (255, 140, 0)


def box_gallery(run: Run, rows: Sequence[int], box_of: Callable[[Photo, int], list[int]]) -> Gallery:
    latents = [run.latents(np.array(rows), t) for t in range(len(run.history))]
    tiles = []
    for place, row in enumerate(rows):
        photo = run.samples[row].x
        boxes = []
        for step, chosen in zip(run.history, latents, strict=True):
            left, top, right, bottom = np.divide(box_of(photo, chosen[place]), (photo.width, photo.height) * 2).tolist()
            boxes.append(Box(left, top, right, bottom, bool(step.easy[row])))
        tiles.append(Tile(_thumbnail(photo), run.samples[row].y, boxes))
    frames = [
        f"Iteration {number} ({step.stage}): {step.easy.sum()} of {len(step.easy)} easy"
        for number, step in enumerate(run.history, 1)
    ]
    caption = "The window that each iteration trained on: blue when the image was easy, red when it was hard."
    return Gallery("Boxes over iterations", tiles, frames, caption)


def heat_gallery(run: Run, rows: Sequence[int], heat_of: Callable[[Sample], FloatArray]) -> Gallery:
    tiles = []
    for sample in (run.samples[row] for row in rows):
        pixels, heat = _thumbnail(sample.x), heat_of(sample)
        warmth = Image.fromarray((heat / max(heat.max(), 1e-12)).clip(0).astype(np.float32))
        share = 0.8 * np.asarray(warmth.resize(pixels.shape[1::-1], Image.Resampling.BILINEAR))[:, :, None]
        grey = 0.7 * pixels.mean(axis=2, keepdims=True)
        tiles.append(Tile((share * _HEAT + (1 - share) * grey).astype(np.uint8), sample.y))
    caption = "The more orange a patch, the more it adds to the score of the photo's class."
    return Gallery("Heat maps", tiles, caption=caption)


def photo_gallery(run: Run, captions: Sequence[str]) -> Gallery:
    tiles = [Tile(_thumbnail(sample.x), caption) for sample, caption in zip(run.samples, captions, strict=True)]
    return Gallery("Label → prediction", tiles)


def template_picture(png: bytes, is_hog: bool) -> Picture:
    edges = "The edges that raise each class's score. The brighter a stroke, the larger its weight."
    return Picture("Templates", png, edges if is_hog else "The brighter a cell, the larger its weights.")


def shown_rows(run: Run, classes: Sequence[str]) -> list[int]:
    """As many of each class as fit, spread from its easiest image to its hardest."""
    by_class: dict[str, list[int]] = {}
    for row in np.argsort(run.losses, kind="stable").tolist():
        if run.samples[row].y in classes:
            by_class.setdefault(run.samples[row].y, []).append(row)
    each = -(-_TILES // len(by_class))
    spread = [
        [rows[place] for place in np.linspace(0, len(rows) - 1, min(each, len(rows))).round().astype(int)]
        for _, rows in sorted(by_class.items())
    ]
    kept = set([row for row in chain(*zip_longest(*spread)) if row is not None][:_TILES])
    return [row for row in chain(*spread) if row in kept]


def _thumbnail(photo: Photo) -> AnyArray:
    image = Image.fromarray(photo.pixels)
    image.thumbnail((_TILE_SIDE, _TILE_SIDE))
    return np.asarray(image)
