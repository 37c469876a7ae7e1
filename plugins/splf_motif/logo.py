"""The sequence logo: each position's letters, stacked to the height of its information."""

import io

import numpy as np

from spl_framework import FloatArray

_COLOURS = ("#109648", "#255c99", "#f0a81e", "#d62839")


def letter_heights(counts: FloatArray) -> FloatArray:
    """In bits: a base's share of its position, times 2 less the position's entropy."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    return shares * (2 + (shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=1, keepdims=True))


def draw_logo(counts: FloatArray, bases: str, file_format: str) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.font_manager import FontProperties
    from matplotlib.patches import PathPatch
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Bbox, BboxTransform

    font = FontProperties(family="DejaVu Sans", weight="bold")
    glyphs = [TextPath((0, 0), base, size=100, prop=font) for base in bases]
    figure = Figure(figsize=(1 + 0.42 * len(counts), 2.3), layout="constrained")
    axes = figure.add_subplot()
    for position, heights in enumerate(letter_heights(counts), 1):
        bottom = 0.0
        for base in np.argsort(heights):
            if heights[base] > 0.005:
                box = Bbox.from_bounds(position - 0.47, bottom, 0.94, heights[base])
                glyph = glyphs[base].transformed(BboxTransform(glyphs[base].get_extents(), box))
                axes.add_artist(PathPatch(glyph, facecolor=_COLOURS[base], linewidth=0))
            bottom += heights[base]
    axes.set(xlim=(0.4, len(counts) + 0.6), xticks=range(1, len(counts) + 1), ylim=(0, 2), yticks=(0, 1, 2))
    axes.set_ylabel("bits")
    axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format=file_format, dpi=150)
    return picture.getvalue()
