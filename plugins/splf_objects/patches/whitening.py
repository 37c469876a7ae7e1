"""From a backbone's map to the patch vectors that the model scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spl_framework import AnyArray

_DIMENSIONS = 128
_MOST_PHOTOS = 500
# A photo's border is mostly background. Taking part of it away keeps a class's usual scenery out of its boxes.
_BORDER = 0.5
# Vectors are held as bytes, in steps of a sixteenth of a standard deviation.
STEPS = 16


@dataclass(frozen=True, eq=False)
class Whitening:
    """Once the patches are white, the difference of two mean vectors is the best linear score to tell them apart."""

    mean: AnyArray
    axes: AnyArray

    @classmethod
    def fitted(cls, files: Sequence[Path]) -> "Whitening":
        count, total, products = 0, np.zeros(1), np.zeros((1, 1))
        for file in files[:: -(-len(files) // _MOST_PHOTOS)]:
            patches = np.concatenate(np.load(file), dtype=np.float32)
            count, total, products = count + len(patches), total + patches.sum(axis=0), products + patches.T @ patches
        mean = total / count
        variances, axes = np.linalg.eigh(products / count - np.outer(mean, mean))
        # The mean variance is added to each, so that faint directions are not blown up.
        axes = axes / np.sqrt(np.maximum(variances, 0) + max(variances.mean(), 1e-9))
        return cls(mean.astype(np.float32), np.ascontiguousarray(axes[:, ::-1][:, :_DIMENSIONS], np.float32))

    def patches(self, file: Path) -> AnyArray:
        white = (np.load(file) - self.mean) @ self.axes
        border = np.concatenate([white[0], white[-1], white[1:-1, 0], white[1:-1, -1]]).mean(axis=0)
        return np.rint(STEPS * (white - _BORDER * border)).clip(-127, 127).astype(np.int8)
