"""Several objects in one heat map."""

import numpy as np

from spl_framework import FloatArray
from splf_objects.patches.boxes import Boxes

# A region is what stays connected above this share of the map's peak.
_WARM = 0.3


def separate_boxes(heat: FloatArray) -> list[tuple[float, FloatArray]]:
    """The best box of each warm region, best first, as its score and corners.

    The best box of the whole map would take in two objects that stand near each other.
    """
    from scipy.ndimage import label

    boxes = Boxes(heat.shape)
    regions, count = label(heat > _WARM * heat.max(), np.ones((3, 3)))
    found = []
    for region in range(1, max(count, 1) + 1):
        score, h = boxes.best(np.where((regions == 0) | (regions == region), heat, np.minimum(heat, 0)))
        found.append((score, boxes.corners(h)))
    return sorted(found, key=lambda each: -each[0])
