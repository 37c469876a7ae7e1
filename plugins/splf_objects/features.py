"""A photo's cell maps, and where each window's feature vector lies in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from spl_framework import AnyArray, IntArray
from splf_objects.hog import CHANNELS, MIRRORED_CHANNELS, TYPICAL_CELL, hog
from splf_objects.options import Options
from splf_objects.photos import Photo
from splf_objects.windows import Windows, windows_of

CELL_PIXELS = 8
BOX_FEATURES = 3


@dataclass(frozen=True)
class Template:
    """The layout of one class's weights: rows × columns × channels, and then the features of the box."""

    rows: int
    columns: int
    channels: int
    box_features: int
    flips: bool

    @property
    def n_cell_features(self) -> int:
        return self.rows * self.columns * self.channels

    @property
    def length(self) -> int:
        return self.n_cell_features + self.box_features

    def orders(self) -> IntArray:
        """The order of a window's features as it stands and, if the template flips, mirrored."""
        upright = np.arange(self.length)
        if not self.flips:
            return upright[None]
        cells = upright[: self.n_cell_features].reshape(self.rows, self.columns, CHANNELS)
        return np.stack([upright, np.append(cells[:, ::-1, MIRRORED_CHANNELS], upright[self.n_cell_features :])])


@dataclass(frozen=True)
class CellMaps:
    """Cell maps laid end to end in float32.

    Window i's row r begins at ``cells[starts[i] + r * strides[i]]``, and its box has ``box_features[i]``.
    Its feature vector is all those times ``gains[i]``.
    """

    cells: AnyArray
    starts: IntArray
    strides: IntArray
    box_features: AnyArray
    gains: AnyArray

    @classmethod
    def joined(cls, parts: Sequence["CellMaps"]) -> "CellMaps":
        offsets = np.cumsum([0] + [len(part.cells) for part in parts[:-1]])
        return cls(
            np.concatenate([part.cells for part in parts]),
            np.concatenate([part.starts + offset for part, offset in zip(parts, offsets, strict=True)]),
            np.concatenate([part.strides for part in parts]),
            np.concatenate([part.box_features for part in parts]),
            np.concatenate([part.gains for part in parts]),
        )


def cell_maps(photo: Photo, options: Options) -> CellMaps:
    """The maps of a photo's windows, each cut down to the part that its windows cover."""
    windows = windows_of(photo, options)
    grids = sorted(set(map(tuple, windows.grids.tolist())))
    maps = _hog_maps(photo, grids, options) if photo.cells is None else [photo.cells]
    starts, strides = np.empty(len(windows), np.int64), np.empty(len(windows), np.int64)
    pieces, offset = [], 0
    for grid, whole in zip(grids, maps, strict=True):
        on_map = (windows.grids == grid).all(axis=1)
        corners = windows.corners[on_map]
        (top, left), (bottom, right) = corners.min(axis=0), corners.max(axis=0) + options.window_cells
        piece = whole[top:bottom, left:right]
        strides[on_map] = piece[0].size
        starts[on_map] = offset + (corners - (top, left)) @ (piece[0].size, piece.shape[2])
        pieces.append(piece.ravel())
        offset += piece.size
    box_features = np.empty((len(windows), 0)) if options.plain else _box_features(photo, windows)
    gains = np.ones(len(windows)) if options.plain else windows.nearness
    cells = np.concatenate(pieces, dtype=np.float32)
    return CellMaps(cells, starts, strides, box_features.astype(np.float32), gains.astype(np.float32))


def _hog_maps(photo: Photo, grids: Sequence[tuple[int, int]], options: Options) -> Iterable[AnyArray]:
    image = Image.fromarray(photo.pixels)
    # Stretching across is the slow half of a resize, and maps of one width share it.
    stretched = {
        columns: image.resize((columns * CELL_PIXELS, image.height), Image.Resampling.BILINEAR)
        for columns in {columns for _, columns in grids}
    }
    margin = options.context * CELL_PIXELS // 2
    for rows, columns in grids:
        pixels = np.asarray(
            stretched[columns].resize((columns * CELL_PIXELS, rows * CELL_PIXELS), Image.Resampling.BILINEAR)
        )
        cells = hog(np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), mode="edge"), CELL_PIXELS)
        yield cells if options.plain else cells - TYPICAL_CELL


def _box_features(photo: Photo, windows: Windows) -> AnyArray:
    width, height = (windows.boxes[:, 2:] - windows.boxes[:, :2]).T
    aspect = np.log(width * photo.width / (height * photo.height))
    return np.stack([np.ones(len(windows)), aspect, np.sqrt(width * height)], axis=1)
