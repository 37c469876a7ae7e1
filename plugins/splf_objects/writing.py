"""Predictions as COCO results and as pictures."""

import io
import json
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import numpy as np
from PIL import Image, ImageDraw

from spl_framework import Results
from spl_framework.files import read_image
from splf_objects.photos import Photo
from splf_objects.templates import font

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_DRAWN_SIDE = 1600
_BLUE = (0, 90, 255)


def coco_json(results: Results, boxes: Sequence[Sequence[int]], classes: Sequence[str]) -> str:
    """An image's id is its file's name if all the names are distinct numbers, as in COCO; else its place from 1."""
    stems = [PurePosixPath(sample.name).stem for sample in results.samples]
    ids = [int(stem) for stem in stems if stem.isdecimal()]
    if len(set(ids)) < len(stems):
        ids = list(range(1, len(stems) + 1))
    detections = (
        {
            "image_id": image_id,
            "category_id": classes.index(guess.y) + 1,
            "bbox": [xmin, ymin, xmax - xmin, ymax - ymin],
            "score": float(guess.score),
            "file_name": sample.name,
            "category_name": guess.y,
        }
        for image_id, sample, guess, (xmin, ymin, xmax, ymax) in zip(
            ids, results.samples, results.predictions, boxes, strict=True
        )
    )
    return "[\n" + ",\n".join(map(json.dumps, detections)) + "\n]\n"


def drawn_images(results: Results, boxes: Sequence[Sequence[int]]) -> Iterator[tuple[str, bytes]]:
    """Files are numbered in the data's order, since images from different folders may share a name."""
    digits = len(str(len(boxes)))
    for number, (sample, guess, box) in enumerate(zip(results.samples, results.predictions, boxes, strict=True), 1):
        stem = PurePosixPath(sample.name).stem[:60] or "image"
        yield f"{number:0{digits}}_{stem}.jpg", _drawn(sample.x, box, f"{' '.join(guess.y.split())} {guess.score:.2f}")


def _drawn(photo: Photo, box: Sequence[int], caption: str) -> bytes:
    image = Image.fromarray(photo.pixels if photo.path is None else read_image(photo.path, "RGB", _DRAWN_SIDE).pixels)
    left, top, right, bottom = np.multiply(box, (image.width / photo.width, image.height / photo.height) * 2).tolist()
    line = max(2, max(image.size) // 200)
    draw, letters = ImageDraw.Draw(image), font(5 * line + 1)
    draw.rectangle((left, top, max(left, right - 1), max(top, bottom - 1)), outline=_BLUE, width=line)
    _, _, width, height = draw.textbbox((2 * line, line), caption, letters)
    # Above the box where there is room, so that it does not hide the object.
    x, y = max(min(left, image.width - width), 0), max(top - height, 0)
    draw.rectangle((x, y, x + width, y + height), fill=_BLUE)
    draw.text((x + line, y), caption, "white", letters)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()
