"""The task's options and its published model."""

import re
from dataclasses import dataclass
from itertools import product

from spl_framework import InputError, Preset, option

MAX_WINDOW_SIDE = 32
MAX_CELLS = 200_000


@dataclass(frozen=True)
class Options:
    window: str = option("9x9", "The template's width and height in cells, as in 8x6.")
    scales: tuple[float, ...] = option(
        (0.3, 0.36, 0.44, 0.5, 0.57, 0.67, 0.73, 0.8, 0.9, 1.0),
        "The shares of the image's width, and of its height, that a box may span. Each pair is one shape of window.",
        minimum=0.1,
        maximum=1.0,
    )
    context: int = option(
        1, "How many of the template's columns, and of its rows, lie outside the box.", minimum=0, maximum=4
    )
    flip: bool = option(True, "Also try each window mirrored left to right.")
    candidates: int = option(
        150,
        "Search this many windows, those nearest the image's salient region, and start at the nearest. "
        "0 searches every window and starts at random.",
        minimum=0,
    )
    plain: bool = option(
        False, "Use a window's cells alone: not centred, not weighted by saliency, and without its box's shape."
    )
    features: str | None = option(
        None, "An .npz file with a feature map for each image, to use in place of HOG.", reading=True
    )
    backbone: str | None = option(None, "A pretrained network's hub name or folder, to use in place of HOG.")
    background: str = option(
        "", "The class of the photos that show no object. It becomes the answer none, which has no box."
    )
    known_classes: bool | None = option(
        None,
        "In predict, give a labelled photo the boxes of its own classes. By default only whole data sets do.",
        reading=True,
    )
    true_boxes: bool = option(False, "With a backbone: train on the boxes of those photos that have any.")
    boxes: int = option(10, "With a backbone: the most boxes to give for a photo.", reading=True, minimum=1)

    def __post_init__(self) -> None:
        if not self.scales:
            raise InputError("option scales is empty; give shares of the image's sides, as in scales=0.5,0.75,1")
        _ = self.window_cells
        if self.true_boxes and not self.backbone:
            raise InputError("option true_boxes needs a backbone; add -o backbone=facebook/dinov2-small")
        hog = ("window", "scales", "context", "flip", "candidates", "plain", "features")
        if self.backbone and (given := [name for name in hog if getattr(self, name) != getattr(Options, name)]):
            raise InputError(f"option {given[0]} does not apply to a backbone; leave out one of the two")

    @property
    def answers_none(self) -> bool:
        """Otherwise "none" is a class like any other."""
        return bool(self.backbone or self.background)

    @property
    def window_cells(self) -> tuple[int, int]:
        """The window's rows and columns."""
        match = re.fullmatch(r"\s*(\d{1,3})\s*[xX×*,]\s*(\d{1,3})\s*", self.window)
        if not match or not all(1 <= int(side) <= MAX_WINDOW_SIDE for side in match.groups()):
            raise InputError(
                f"option window takes a width and a height from 1 to {MAX_WINDOW_SIDE} cells, as in 8x6, "
                f"not {self.window!r}"
            )
        return int(match[2]), int(match[1])

    @property
    def box_cells(self) -> tuple[int, int]:
        """The rows and columns of a HOG window that lie inside its box."""
        rows, columns = self.window_cells
        if self.context >= min(rows, columns):
            raise InputError(f"context={self.context} leaves no box in a {self.window} window; lower it")
        return rows - self.context, columns - self.context

    @property
    def grids(self) -> tuple[tuple[int, int], ...]:
        """The rows and columns into which each HOG map cuts the image."""
        rows, columns = (sorted({round(side / scale) for scale in self.scales}) for side in self.box_cells)
        if sum(rows) * sum(columns) > MAX_CELLS:
            raise InputError(
                f"window and scales ask for {sum(rows) * sum(columns):,} cells an image, over the limit of "
                f"{MAX_CELLS:,}; use a smaller window, or fewer small scales"
            )
        return tuple(product(rows, columns))


PAPER = Preset({"window": "8x6", "scales": (0.7,), "context": 0, "flip": False, "candidates": 0, "plain": True}, C=10.0)
