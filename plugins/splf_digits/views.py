"""The report's pictures: images before and after their imputed rotation."""

from collections import defaultdict

import numpy as np

from spl_framework import AnyArray, Gallery, Run, Tile, View
from splf_digits.framing import images_of
from splf_digits.options import DigitsOptions
from splf_digits.rotation import PIXELS, SIDE, rotate

_TILES = 40
_AVERAGED = 200


def rotation_views(run: Run, options: DigitsOptions) -> list[View]:
    by_class = defaultdict(list)
    for row, sample in enumerate(run.samples):
        by_class[sample.y].append(row)
    shown = dict(sorted(by_class.items())[:_TILES])

    def tiles(rows: list[int]) -> list[Tile]:
        pairs, angles = _pairs(run, rows, options)
        return [
            Tile(pair, f"{run.samples[row].y} · {angle:.0f}° · {run.samples[row].name}")
            for row, pair, angle in zip(rows, pairs, angles, strict=True)
        ]

    examples = [row for rows in shown.values() for row in rows[: _TILES // len(shown)]]
    hardest = [row for row in np.argsort(-run.losses, kind="stable")[: _TILES // 2].tolist() if run.losses[row] > 0]
    means = [
        Tile(_pairs(run, rows[:_AVERAGED], options)[0].mean(axis=0).round().astype(np.uint8), name)
        for name, rows in shown.items()
    ]
    galleries = [
        Gallery(
            "Images before and after their rotation",
            tiles(examples),
            caption="Left, the image as read; right, turned counter-clockwise by the angle imputed for its class.",
        ),
        Gallery(
            "Each class's mean image, before and after",
            means,
            caption=f"Over up to {_AVERAGED} images. A sharper mean on the right shows that the rotations align them.",
        ),
        Gallery("The hardest images", tiles(hardest), caption="Those with the largest loss. Check their labels."),
    ]
    return [gallery for gallery in galleries if gallery.tiles]


def _pairs(run: Run, rows: list[int], options: DigitsOptions) -> tuple[AnyArray, list[float]]:
    """Each image beside its turned copy, dark on white, and the angles."""
    angles = [float(options.degrees[h]) for h in run.latents(rows)] if rows else []
    pairs = np.full((len(rows), SIDE, 2 * SIDE + 1), 200, np.uint8)
    images = images_of([run.samples[row] for row in rows], options.ink)
    for pair, image, angle in zip(pairs, images, angles, strict=True):
        pair[:, :SIDE] = 255 - image
        pair[:, -SIDE:] = 255 - np.rint(rotate(image.reshape(1, PIXELS), angle)).reshape(SIDE, SIDE)
    return pairs, angles
