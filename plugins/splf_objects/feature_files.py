"""Feature maps made by another program: an ``.npz`` file with one (rows, columns, channels) array an image."""

import os
from pathlib import Path

import numpy as np

from spl_framework import AnyArray, InputError
from spl_framework.files import read_arrays

# Scores are summed in float32, where the squares of larger values would overflow.
_LARGEST_VALUE = 1e12


class FeatureFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._maps = {key.replace("\\", "/"): cells for key, cells in read_arrays(path).items()}
        self._channels: int | None = None

    def cells(self, image: Path, name: str) -> AnyArray:
        """The map whose key is the image's path from this file's folder or, failing that, its name in the data."""
        beside = Path(os.path.relpath(image, self._path.parent)).as_posix()
        key = beside if beside in self._maps else name
        if key not in self._maps:
            example = f"its keys look like {next(iter(self._maps))!r}" if self._maps else "it is empty"
            raise InputError(f"has no feature map for {name!r} ({example}); add one under that key", self._path)
        cells = self._maps[key]
        if cells.ndim != 3 or not cells.size or cells.dtype.kind not in "fiub":
            raise InputError(
                f"{key!r} holds {cells.dtype} of shape {cells.shape}; save numbers as (rows, columns, channels)",
                self._path,
            )
        self._channels = self._channels or cells.shape[2]
        if cells.shape[2] != self._channels:
            raise InputError(
                f"{key!r} has {cells.shape[2]} channels where earlier maps have {self._channels}; "
                "save each map as (rows, columns, channels)",
                self._path,
            )
        if not float(np.abs(cells).max()) <= _LARGEST_VALUE:
            raise InputError(f"{key!r} holds NaN or a value beyond ±{_LARGEST_VALUE:g}; compute it again", self._path)
        return np.ascontiguousarray(cells, np.float32)
