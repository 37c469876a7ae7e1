"""Predictions as a table, as COCO results and as pictures."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from spl_framework.files import csv_text, read_image
from splf_objects.findings import Finding
from splf_objects.photos import NONE, Detection, Photo
from splf_objects.templates import font

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_DRAWN_SIDE = 1600
_BLUE = (0, 90, 255)


def table(findings: Sequence[Finding], describe: Callable[[Photo, str, int], Mapping[str, Any]]) -> str:
    """A row for each detection, and one without a box for a photo that has none."""
    rows: list[Mapping[str, Any]] = []
    for number, finding in enumerate(findings, 1):
        guess = finding.guess
        photo_row = {
            "name": finding.name or number,
            "class": NONE,
            "score": guess.score if guess.y == NONE else None,
            **describe(finding.photo, guess.y, guess.h),
            **dict.fromkeys(CORNERS),
            **{f"p_{name}": probability for name, probability in guess.probabilities or ()},
        }
        rows += [
            photo_row | {"class": each.label, "score": each.score} | dict(zip(CORNERS, each.box, strict=True))
            for each in finding.detections
        ] or [photo_row]
    return csv_text(rows)


def coco_json(findings: Sequence[Finding], classes: Sequence[str]) -> str:
    """An image's id is its file's name if all the names are distinct numbers, as in COCO; else its place from 1."""
    stems = [PurePosixPath(finding.name).stem for finding in findings]
    ids = [int(stem) for stem in stems if stem.isdecimal()]
    if len(set(ids)) < len(stems):
        ids = list(range(1, len(stems) + 1))
    detections = (
        {
            "image_id": image_id,
            "category_id": classes.index(each.label) + 1,
            "bbox": coco_box(each),
            "score": float(each.score),
            "file_name": finding.name,
            "category_name": each.label,
        }
        for image_id, finding in zip(ids, findings, strict=True)
        for each in finding.detections
    )
    return "[\n" + ",\n".join(map(json.dumps, detections)) + "\n]\n"


def coco_box(detection: Detection) -> list[int]:
    xmin, ymin, xmax, ymax = map(int, detection.box)
    return [xmin, ymin, xmax - xmin, ymax - ymin]


def drawn_images(findings: Sequence[Finding]) -> Iterator[tuple[str, bytes]]:
    """Files are numbered in the data's order, since images from different folders may share a name."""
    digits = len(str(len(findings)))
    for number, finding in enumerate(findings, 1):
        stem = PurePosixPath(finding.name).stem[:60] or "image"
        yield f"{number:0{digits}}_{stem}.jpg", _drawn(finding.photo, finding.detections)


def _drawn(photo: Photo, detections: Sequence[Detection]) -> bytes:
    image = Image.fromarray(photo.pixels if photo.path is None else read_image(photo.path, "RGB", _DRAWN_SIDE).pixels)
    line = max(2, max(image.size) // 200)
    draw, letters = ImageDraw.Draw(image), font(5 * line + 1)

    def write(caption: str, left: float, top: float) -> None:
        _, _, width, height = draw.textbbox((2 * line, line), caption, letters)
        # Above the box where there is room, so that it does not hide the object.
        x, y = max(min(left, image.width - width), 0), max(top - height, 0)
        draw.rectangle((x, y, x + width, y + height), fill=_BLUE)
        draw.text((x + line, y), caption, "white", letters)

    scale = (image.width / photo.width, image.height / photo.height) * 2
    for each in reversed(detections):
        left, top, right, bottom = np.multiply(each.box, scale).tolist()
        draw.rectangle((left, top, max(left, right - 1), max(top, bottom - 1)), outline=_BLUE, width=line)
        write(f"{' '.join(each.label.split())} {each.score:.2f}", left, top)
    if not detections:
        write(NONE, 0, 0)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()
