"""The windows of a photo, which are its latent values.

The template has one size in cells. A window of another size or shape is that template on another cell map: the
image stretched to more or fewer rows and columns.
"""

from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from spl_framework import FloatArray, IntArray
from splf_objects.options import Options
from splf_objects.photos import Photo, overlaps
from splf_objects.saliency import saliency, salient_box


@dataclass(frozen=True)
class Windows:
    """Arrays with one row a window.

    Attributes
    ----------
    grids
        The rows and columns of cells into which the window's map cuts the image.
    corners
        The window's top row and left column on that map.
    boxes
        Its box, in fractions of the image's sides.
    nearness
        That box's overlap with the salient region, as a share of the best window's. All 1 if saliency is not used.
    """

    grids: IntArray
    corners: IntArray
    boxes: FloatArray
    nearness: FloatArray

    def __len__(self) -> int:
        return len(self.boxes)


_known: WeakKeyDictionary[Photo, dict[Options, Windows]] = WeakKeyDictionary()


def windows_of(photo: Photo, options: Options) -> Windows:
    known = _known.setdefault(photo, {})
    if options not in known:
        known[options] = _search_space(photo, options)
    return known[options]


def _search_space(photo: Photo, options: Options) -> Windows:
    if photo.cells is None:
        every = _all_windows(options.grids, *options.box_cells)
    else:
        every = _all_windows((photo.cells.shape[:2],), *options.window_cells)
    if not options.candidates:
        return every
    nearness = overlaps(every.boxes, salient_box(saliency(photo.pixels)))
    # Rounded, so that windows which tie come in the same order on every machine.
    kept = np.argsort(-nearness.round(6), kind="stable")[: options.candidates]
    return Windows(every.grids[kept], every.corners[kept], every.boxes[kept], nearness[kept] / nearness.max())


@lru_cache(maxsize=256)
def _all_windows(grids: tuple[tuple[int, int], ...], height: int, width: int) -> Windows:
    places = np.array(
        [
            (rows, columns, top, left)
            for rows, columns in grids
            for top in range(rows - height + 1)
            for left in range(columns - width + 1)
        ]
    )
    sizes, corners = places[:, :2], places[:, 2:]
    boxes = np.hstack([(corners / sizes)[:, ::-1], (np.add(corners, (height, width)) / sizes)[:, ::-1]])
    return Windows(sizes, corners, boxes, np.ones(len(boxes)))
