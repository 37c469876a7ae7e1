"""What every layout is read into: images, and the objects that are marked in them."""

import math
import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from spl_framework import InputError
from spl_framework.files import IMAGE_SUFFIXES, LoadedImage
from splf_objects.photos import Corners

READABLE = IMAGE_SUFFIXES | {".jfif", ".jpe"}
_CAMERA_RAW = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".pef"})
UNREADABLE = _CAMERA_RAW | {".heic", ".heif", ".hif", ".avif", ".jxl", ".jp2"}
# Boxes often pass the edge a little. Those that go further were drawn on a larger or a sideways copy.
_MAX_OVERHANG = 0.2


@dataclass(frozen=True)
class Mark:
    """An object, and the place that states it. `size` is that of the image on which its box was drawn."""

    name: str
    corners: Corners | None
    path: Path
    line: int | None = None
    difficult: bool = False
    size: tuple[float, float] | None = None
    in_fractions: bool = False


@dataclass
class Entry:
    """An image that a source names, with its pixels still unread. Without a label, the marks give its classes.

    `is_annotated` says that a file lists all its objects, so that no marks mean a background photo.
    """

    path: Path
    name: str
    label: str | None = None
    marks: list[Mark] = field(default_factory=list)
    is_annotated: bool = False
    classes: list[str] = field(default_factory=list)


def box_of(mark: Mark, image: LoadedImage, name: str) -> Corners | None:
    """The part of a mark's box that lies in its image, in pixels."""
    if mark.corners is None:
        return None
    width, height = image.width, image.height
    # Some labelling tools write a size of 0.
    if mark.size and all(mark.size) and mark.size != (width, height):
        raise InputError(
            f"the box is for an image of {mark.size[0]:g} × {mark.size[1]:g} pixels, but {name!r} is "
            f"{width} × {height} when upright; scale the boxes and the size, or give the copy that they were drawn on",
            mark.path,
            mark.line,
        )
    xmin, ymin, xmax, ymax = mark.corners
    if mark.in_fractions:
        xmin, ymin, xmax, ymax = xmin * width, ymin * height, xmax * width, ymax * height
    inside = max(xmin, 0), max(ymin, 0), min(xmax, width), min(ymax, height)
    if inside[2] <= inside[0] or inside[3] <= inside[1] or max(xmax, ymax) <= 1:
        if mark.difficult:
            return None
        raise InputError(
            f"the box covers nothing of {name!r}, which is {width} × {height}; give it a width and a height, "
            f"in {'fractions of the sides' if mark.in_fractions else 'pixels, with xmin < xmax and ymin < ymax'}",
            mark.path,
            mark.line,
        )
    if max(-xmin / width, -ymin / height, xmax / width - 1, ymax / height - 1) > _MAX_OVERHANG:
        raise InputError(
            f"the box from {xmin:g},{ymin:g} to {xmax:g},{ymax:g} reaches far outside {name!r}, which is "
            f"{width} × {height} when upright; give it for that image",
            mark.path,
            mark.line,
        )
    return inside


def is_set(flag: object) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")


def number(value: object, what: str, path: Path, line: int | None = None) -> float:
    try:
        if math.isfinite(result := float(str(value))):
            return result
    except ValueError:
        pass
    raise InputError(f"{what} holds {str(value)[:40]!r}, not a number such as 12.5; fix it", path, line)


def existing(folder: Path, name: str) -> Path | None:
    """Systems differ in how they store a file name's accents, and in whether .JPG and .jpg are the same."""
    suffix = Path(name).suffix
    stem = name.removesuffix(suffix)
    stems = stem, unicodedata.normalize("NFC", stem), unicodedata.normalize("NFD", stem)
    spellings = (start + end for end in (suffix, suffix.lower(), suffix.upper(), suffix.title()) for start in stems)
    # Unlike Path.is_file, this does not raise for a name that is too long.
    return next(filter(os.path.isfile, (folder / spelling for spelling in spellings)), None)
