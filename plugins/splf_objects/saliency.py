"""Where an object probably is, whatever its class.

The background usually touches the image's border. So a place is salient if every path to it from the border
crosses a large change, in colour or in the density of edges.
"""

import numpy as np
from PIL import Image

from spl_framework import AnyArray, FloatArray
from spl_framework.linalg import kernel

_SIDE = 64
_SWEEPS = 4
_TAIL = 0.025
_CENTRE_PULL = 2.0
_COLOUR = 0.5


def saliency(pixels: AnyArray) -> FloatArray:
    """A square map from 0 to 1 that covers the image."""
    image = Image.fromarray(pixels).resize((3 * _SIDE, 3 * _SIDE), Image.Resampling.BILINEAR)
    down, across = np.gradient(np.asarray(image.convert("L"), np.float32))
    edges = Image.fromarray(np.sqrt(down * down + across * across)).reduce(3)
    texture = _barrier(_blurred(np.asarray(edges, np.float64)))
    luma, blue, red = (_barrier(np.array(band, np.float64)) for band in image.reduce(3).convert("YCbCr").split())
    return _scaled(_scaled(texture) + _COLOUR * _scaled(luma + 2 * blue + 2 * red))


def salient_box(salience: FloatArray) -> FloatArray:
    """The box, in fractions of the image's sides, that holds the bulk of a saliency map."""
    edges = np.linspace(0, 1, _SIDE + 1)
    pull = np.exp(-_CENTRE_PULL * ((edges[1:] + edges[:-1]) / 2 - 0.5) ** 2)
    mass = (salience**2 + 1e-9) * pull * pull[:, None]
    totals = (np.append(0, mass.sum(axis).cumsum()) / mass.sum() for axis in (0, 1))
    ends = np.array([np.interp([_TAIL, 1 - _TAIL], total, edges) for total in totals]).T
    # Give back the tails, as if the mass were even.
    return np.clip(ends.mean(0) + (ends - ends.mean(0)) / (1 - 2 * _TAIL), 0, 1).ravel()


def _scaled(values: FloatArray) -> FloatArray:
    return values / max(values.max(), 1e-9)


def _blurred(values: FloatArray) -> FloatArray:
    places = np.arange(_SIDE)
    gaussian = np.exp(-0.5 * np.minimum((places - places[:, None]) ** 2, 100))
    gaussian /= gaussian.sum(1, keepdims=True)
    return gaussian @ values @ gaussian.T


def _barrier(values: FloatArray) -> FloatArray:
    """How high a path from the border must climb to reach each place, less how low one must sink."""
    return _filled(values) + _filled(-values)


def _filled(values: FloatArray) -> FloatArray:
    """Every hollow filled to the level at which it would spill over the border (greyscale reconstruction)."""
    level = values.copy()
    level[1:-1, 1:-1] = np.inf
    _drain(values, level)
    return level


@kernel
def _drain(values: FloatArray, level: FloatArray) -> None:
    for sweep in range(_SWEEPS):
        step = 1 - 2 * (sweep % 2)
        first, last = (1, _SIDE - 1) if step > 0 else (_SIDE - 2, 0)
        for y in range(first, last, step):
            for x in range(first, last, step):
                lowest = level[y - step, x] if level[y - step, x] < level[y, x] else level[y, x]
                lowest = level[y, x - step] if level[y, x - step] < lowest else lowest
                level[y, x] = values[y, x] if values[y, x] > lowest else lowest
