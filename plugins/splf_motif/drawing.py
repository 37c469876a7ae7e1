"""Polygons and labels as PNG or SVG. A matplotlib figure for each logo would take longer than finding the motif."""

import io
from dataclasses import dataclass, field
from html import escape
from typing import Literal, TypeAlias

import numpy as np

from spl_framework import FloatArray

Anchor: TypeAlias = Literal["start", "middle", "end"]

INK = "#59636e"
_FONT_SIZE = 11
_PIXELS_PER_UNIT = 2
_OVERSAMPLING = 3  # Pillow does not smooth a polygon's edges.


@dataclass
class Drawing:
    """Lengths are in a page's pixels, from the top left. The PNG has twice as many each way."""

    width: int
    height: int
    polygons: list[tuple[FloatArray, str]] = field(default_factory=list)
    labels: list[tuple[float, float, str, Anchor]] = field(default_factory=list)

    def box(self, left: float, top: float, width: float, height: float, colour: str = INK) -> None:
        self.polygons.append((np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height) + (left, top), colour))

    def label(self, x: float, baseline: float, text: str, anchor: Anchor = "middle") -> None:
        self.labels.append((x, baseline, text, anchor))

    def png(self) -> bytes:
        from PIL import Image, ImageDraw, ImageFont

        scale = _PIXELS_PER_UNIT * _OVERSAMPLING
        image = Image.new("RGB", (self.width * scale, self.height * scale), "white")
        pen = ImageDraw.Draw(image)
        for points, colour in self.polygons:
            pen.polygon((scale * points).ravel().tolist(), colour)
        image = image.reduce(_OVERSAMPLING)
        pen, font = ImageDraw.Draw(image), ImageFont.load_default(_FONT_SIZE * _PIXELS_PER_UNIT)
        for x, y, text, anchor in self.labels:
            place = (x * _PIXELS_PER_UNIT, y * _PIXELS_PER_UNIT)
            pen.text(place, text, INK, font, {"start": "ls", "middle": "ms", "end": "rs"}[anchor])
        stream = io.BytesIO()
        image.save(stream, "png")
        return stream.getvalue()

    def svg(self) -> bytes:
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" height="{self.height}" '
            f'viewBox="0 0 {self.width} {self.height}" font-family="sans-serif" font-size="{_FONT_SIZE}" fill="{INK}">',
            '<rect width="100%" height="100%" fill="white"/>',
        ]
        for points, colour in self.polygons:
            corners = " ".join(f"{x:.2f},{y:.2f}" for x, y in points.tolist())
            lines.append(f'<polygon points="{corners}" fill="{colour}"/>')
        for x, y, text, anchor in self.labels:
            lines.append(f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(text)}</text>')
        return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *lines, "</svg>\n"]).encode()
