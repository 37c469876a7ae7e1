"""Generated photos: one shape each, somewhere on clutter."""

import numpy as np
from PIL import Image, ImageDraw

from spl_framework import FloatArray, Sample
from splf_objects.photos import Photo

_WIDTH, _HEIGHT = 128, 96
_PER_CLASS = 20
# Drawn larger and scaled down, for smooth edges.
_ZOOM = 2


def _outlines() -> dict[str, FloatArray]:
    """Polygons that fill the unit square."""
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    arm = [(1, 0), (2, 0), (2, 1), (3, 1), (3, 2), (2, 2), (2, 3), (1, 3), (1, 2), (0, 2), (0, 1), (1, 1)]
    return {
        "cross": np.array(arm) / 3,
        "disc": (1 + np.stack([np.cos(turns), np.sin(turns)], axis=1)) / 2,
        "triangle": np.array([(0.5, 0), (1, 1), (0, 1)]),
    }


def shapes_on_clutter(rng: np.random.Generator) -> list[Sample]:
    return [
        Sample(_photo(outline, rng), name, name=f"{name}_{number}")
        for number in range(1, _PER_CLASS + 1)
        for name, outline in _outlines().items()
    ]


def _photo(outline: FloatArray, rng: np.random.Generator) -> Photo:
    size = np.array([_WIDTH, _HEIGHT])
    image = Image.new("RGB", (_WIDTH * _ZOOM, _HEIGHT * _ZOOM), _colour(rng, 150, 230))
    draw = ImageDraw.Draw(image)
    for _ in range(30):
        start = rng.random(2) * size
        ends = np.array([start, start + rng.normal(0, 14, 2)]) * _ZOOM
        draw.line(ends.ravel().tolist(), _colour(rng, 90, 255), int(rng.integers(1, 4)) * _ZOOM)
    sides = rng.uniform(44, 64) * rng.uniform(0.9, 1.1, 2)
    corner = 2 + rng.random(2) * (size - sides - 4)
    draw.polygon(((corner + outline * sides) * _ZOOM).ravel().tolist(), _colour(rng, 0, 130))
    pixels = np.asarray(image.reduce(_ZOOM)) + rng.normal(0, 3, (_HEIGHT, _WIDTH, 3))
    (left, top), (right, bottom) = corner.tolist(), (corner + sides).tolist()
    return Photo(pixels.clip(0, 255).astype(np.uint8), _WIDTH, _HEIGHT, true_boxes=((left, top, right, bottom),))


def _colour(rng: np.random.Generator, darkest: int, lightest: int) -> tuple[int, ...]:
    return tuple(rng.integers(darkest, lightest, 3).tolist())
