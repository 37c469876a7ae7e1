"""Generated digits: pen strokes with a shaky hand, each turned by a random angle."""

import numpy as np

from spl_framework import AnyArray, FloatArray, InputError, Sample
from splf_digits.rotation import SIDE

_SAMPLES = 300
_LARGEST_TURN = 55

# Each stroke is a run of points "xy" on a grid from 0 to 9, with y downwards. A repeated point makes a corner.
_STROKES = {
    "0": ["50 20 14 19 49 79 84 80 50"],
    "1": ["32 50 50 59"],
    "2": ["12 30 70 83 46 19 19 89"],
    "3": ["21 50 81 63 44 44 75 88 49 18"],
    "4": ["40 16 16 96", "72 79"],
    "5": ["80 30 30 24 24 63 86 69 18"],
    "6": ["70 31 16 39 79 86 54 26"],
    "7": ["10 80 80 49"],
    "8": ["50 20 23 75 89 19 15 73 70 50"],
    "9": ["72 60 20 14 55 72 72 69"],
}


def drawn_digits(classes: tuple[str, ...], rng: np.random.Generator) -> list[Sample]:
    if unknown := [name for name in classes if name not in _STROKES]:
        raise InputError(f"the demo has the classes 0 to 9, not {unknown[0]!r}; choose among them, or give --data")
    names = sorted(set(classes or _STROKES))
    labels = [names[number % len(names)] for number in range(_SAMPLES)]
    return [Sample(_drawn(label, rng), label, name=f"demo:{number}") for number, label in enumerate(labels, 1)]


def _drawn(digit: str, rng: np.random.Generator) -> AnyArray:
    shake = rng.normal(0, 0.8, (10, 10, 2))  # By grid point, so that corners and loops stay joined.
    lines = [_line(stroke, shake) for stroke in _STROKES[digit]]
    lengths = np.concatenate([np.hypot(*np.gradient(line, axis=0).T) for line in lines])
    turn = np.radians(rng.uniform(-_LARGEST_TURN, _LARGEST_TURN))
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    points = np.vstack(lines) * (rng.uniform(0.7, 1.0), 1) @ rotation
    # Sized and centred like MNIST's digits, so that a model of the demo can read a user's own.
    points = (points - np.average(points, 0, lengths)) * 17.5 / np.ptp(points, axis=0).max() + SIDE / 2
    across, down = ((np.arange(SIDE)[:, None] - points[:, axis]) ** 2 for axis in (0, 1))
    distance = np.sqrt((down[:, None] + across).min(axis=2))
    return np.rint(255 * np.clip(rng.uniform(1.3, 2.0) - distance, 0, 1)).astype(np.uint8)


def _line(stroke: str, shake: FloatArray) -> FloatArray:
    """Points along the stroke, its corners cut off again and again until it is a curve."""
    grid = np.array([[int(x), int(y)] for x, y in (tuple(point) for point in stroke.split())])
    points = grid + shake[grid[:, 0], grid[:, 1]]
    for _ in range(4):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], axis=1)
        points = np.vstack([points[0], cuts.reshape(-1, 2), points[-1]])
    return points
