"""Each class's weights as a picture."""

import io
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spl_framework import FloatArray
from splf_objects.hog import DIRECTIONS, ORIENTATIONS

_CELL = 25
_GAP = 12
_TITLE = 24
_PER_ROW = 4


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's font, because Pillow's own has few letters beyond ASCII."""
    from matplotlib import get_data_path

    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)


def templates_png(weights: FloatArray, classes: Sequence[str], is_hog: bool) -> bytes:
    """Draw weights of shape (classes, rows, columns, channels): HOG as edges, others as each cell's norm."""
    panels = [_edges(own) if is_hog else np.kron(np.linalg.norm(own, axis=2), np.ones((_CELL,) * 2)) for own in weights]
    height, width = panels[0].shape
    across = min(len(panels), 3 if len(panels) in (5, 6, 9) else _PER_ROW)
    down = -(-len(panels) // across)
    sheet = Image.new("L", (across * (width + _GAP) + _GAP, down * (height + _TITLE + _GAP) + _GAP), "white")
    for number, (panel, name) in enumerate(zip(panels, classes, strict=True)):
        tile = Image.new("L", (width, _TITLE + height), "white")
        ImageDraw.Draw(tile).text((0, 2), " ".join(name.split()), "black", font(15))
        tile.paste(Image.fromarray((255 * panel / max(panel.max(), 1e-30)).astype(np.uint8)), (0, _TITLE))
        row, column = divmod(number, across)
        sheet.paste(tile, (_GAP + column * (width + _GAP), _GAP + row * (tile.height + _GAP)))
    file = io.BytesIO()
    sheet.save(file, "PNG")
    return file.getvalue()


def _edges(cells: FloatArray) -> FloatArray:
    """In each cell, a stroke along every edge that raises the score, as bright as its weight."""
    signed = cells[..., :DIRECTIONS].reshape(*cells.shape[:2], 2, ORIENTATIONS)
    strengths = np.maximum(signed.max(axis=2) + cells[..., DIRECTIONS : DIRECTIONS + ORIENTATIONS], 0)
    y, x = np.mgrid[:_CELL, :_CELL] - _CELL // 2
    angles = np.arange(ORIENTATIONS)[:, None, None] * np.pi / ORIENTATIONS
    # An edge runs across its gradient.
    strokes = np.clip(1.3 - np.abs(x * np.cos(angles) + y * np.sin(angles)), 0, 1) * (np.hypot(x, y) <= _CELL / 2)
    drawn = (strengths[..., None, None] * strokes).max(axis=2)
    return drawn.transpose(0, 2, 1, 3).reshape(cells.shape[0] * _CELL, -1)
