"""Where an object probably is, whatever its class.

The background usually touches the image's border. So a place is salient if every path to it from the border
crosses a large change, in colour or in the density of edges.
"""

import numpy as np
from PIL import Image

from spl_framework import AnyArray, FloatArray, compiled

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


@compiled
def _filled(values: FloatArray) -> FloatArray:
    """Every hollow filled to the level at which it would spill over the border (greyscale reconstruction)."""
    side = len(values)
    level = values.copy()
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            level[y, x] = np.inf
    for sweep in range(_SWEEPS):
        step = 1 - 2 * (sweep % 2)
        first, last = (1, side - 1) if step > 0 else (side - 2, 0)
        for y in range(first, last, step):
            for x in range(first, last, step):
                level[y, x] = max(values[y, x], min(level[y, x], level[y - step, x], level[y, x - step]))
    return level
