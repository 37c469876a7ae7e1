"""From images to one vector for each angle: rotate, describe, project, and append what depends on the angle alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spl_framework import AnyArray, FloatArray
from splf_digits.gradients import HISTOGRAM_LENGTH, gradient_histograms
from splf_digits.options import DigitsOptions
from splf_digits.rotation import PIXELS, rotate

_CHUNK = 200  # Few enough images that their rotated copies stay in the processor's cache.
_PCA_HISTOGRAMS = 20_000


@dataclass(frozen=True)
class Projection:
    """A PCA: a description d becomes (d − mean) @ axes."""

    mean: FloatArray
    axes: FloatArray


@dataclass(frozen=True)
class Features:
    options: DigitsOptions
    projection: Projection | None = None

    @classmethod
    def fitted(cls, options: DigitsOptions, images: AnyArray) -> "Features":
        if not options.components:
            return cls(options)
        return cls(options, _principal_axes(_pca_inputs(options, images), options.components))

    @property
    def length(self) -> int:
        described = PIXELS if self.options.features == "pixels" else HISTOGRAM_LENGTH
        return (self.projection.axes.shape[1] if self.projection else described) + self._ending.shape[1]

    def vectors(self, images: AnyArray) -> FloatArray:
        """An array of shape (images, angles, length)."""
        vectors = np.empty((len(images), self.options.angles, self.length), np.float32)
        split = self.length - self._ending.shape[1]
        vectors[:, :, split:] = self._ending
        for start in range(0, len(images), _CHUNK):
            part = slice(start, start + _CHUNK)
            self._fill(vectors[part, :, :split], _scaled(images[part]))
        return vectors

    def _fill(self, vectors: FloatArray, pixels: FloatArray) -> None:
        if self.projection and self.options.features == "pixels":
            matrix, offset = self._folded
            vectors[:] = (pixels @ matrix).reshape(vectors.shape) - offset
            return
        pixels = np.asfortranarray(pixels)
        for h, degrees in enumerate(self.options.degrees):
            described = rotate(pixels, degrees)
            if self.options.features == "gradients":
                described = gradient_histograms(described)
            if self.projection:
                described -= self.projection.mean
                np.matmul(described, self.projection.axes, out=vectors[:, h])
            else:
                vectors[:, h] = described

    @cached_property
    def _ending(self) -> FloatArray:
        """For each angle: its square, where a rotation has a cost, and a 1 for the class's bias."""
        costs = [(self.options.degrees / 60) ** 2] if self.options.angle_cost and self.options.angles > 1 else []
        return np.column_stack([*costs, np.ones(self.options.angles)])

    @cached_property
    def _folded(self) -> tuple[FloatArray, FloatArray]:
        """Rotation and PCA are both linear, so one product gives the components of every angle."""
        assert self.projection
        axes, each_pixel = self.projection.axes, np.eye(PIXELS, dtype=np.float32, order="F")
        return np.hstack([rotate(each_pixel, a) @ axes for a in self.options.degrees]), self.projection.mean @ axes


def _scaled(images: AnyArray) -> FloatArray:
    return images.reshape(len(images), PIXELS) / np.float32(255)


def _pca_inputs(options: DigitsOptions, images: AnyArray) -> Iterator[FloatArray]:
    """The paper's model takes every image unrotated. Histograms are taken at all angles, from a share of the images."""
    if options.features == "pixels":
        yield from (_scaled(images[start : start + 4096]) for start in range(0, len(images), 4096))
    else:
        pixels = _scaled(images[:: 1 + len(images) * options.angles // _PCA_HISTOGRAMS])
        chunks = np.array_split(pixels, -(-len(pixels) // _CHUNK))
        for degrees in options.degrees:
            yield np.concatenate([gradient_histograms(rotate(chunk, degrees)) for chunk in chunks])


def _principal_axes(parts: Iterator[FloatArray], count: int) -> Projection:
    n, total, products = 0, np.zeros(1), np.zeros((1, 1))
    for part in parts:
        n, total, products = n + len(part), total + part.sum(axis=0, dtype=np.float64), products + part.T @ part
    mean = total / n
    axes = np.linalg.eigh(products / n - np.outer(mean, mean)).eigenvectors[:, ::-1][:, :count]
    # LAPACK builds differ in the signs that they give.
    axes = axes * np.sign(axes[abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return Projection(mean.astype(np.float32), np.ascontiguousarray(axes, np.float32))
