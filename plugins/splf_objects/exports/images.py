"""A data set's images: their names, their split, and files that every program shows in the same way."""

import io
import re
import unicodedata
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from PIL import ExifTags, Image

from spl_framework import InputError
from spl_framework.files import csv_text, read_image
from splf_objects.findings import Finding
from splf_objects.photos import Detection, Photo

Files = Iterator[tuple[str, bytes]]
SPLITS = ("train", "val")
_ONE_IN = 5
# At up to four bytes a letter, within the 255 bytes that file systems allow.
_LONGEST_STEM = 50
_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"
_PNG_DEPTH_AT = 24


@dataclass(frozen=True)
class Item:
    """A photo as a data set holds it. `source` is its name in the data."""

    photo: Photo
    detections: Sequence[Detection]
    source: str
    stem: str
    suffix: str
    split: str

    @property
    def file_name(self) -> str:
        return self.stem + self.suffix


def items_of(findings: Sequence[Finding], only_jpeg: bool = False) -> list[Item]:
    return [
        Item(each.photo, each.detections, each.name, stem, ".jpg" if only_jpeg else _suffix(each.photo), split)
        for each, stem, split in zip(findings, _stems(findings), _splits(findings), strict=True)
    ]


def image_files(items: Sequence[Item], folder: str) -> Files:
    """One at a time, and then the table that says where each came from. `folder` may hold {split}."""
    places = [f"{folder.format(split=item.split)}/{item.file_name}" for item in items]
    for place, item in zip(places, items, strict=True):
        yield place, _content(item.photo, item.suffix)
    rows = ({"image": place, "source": item.source} for place, item in zip(places, items, strict=True))
    yield "sources.csv", csv_text(rows).encode(errors="replace")


def _stems(findings: Sequence[Finding]) -> list[str]:
    """A photo keeps its file's name. Where names clash, its folders come first, and at worst a number follows."""
    paths = [PurePosixPath(finding.name) for finding in findings]
    counts = Counter(_plain(path.stem).casefold() for path in paths)
    stems: dict[str, str] = {}
    copies: Counter[str] = Counter()
    for path in paths:
        stem = base = _plain(path.stem if counts[_plain(path.stem).casefold()] == 1 else f"{path.parent}_{path.stem}")
        while stem.casefold() in stems:
            copies[base] += 1
            stem = f"{base}_{copies[base] + 1}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def _plain(name: str) -> str:
    """VOC's lists are split at spaces, and many programs cut a name at its first full stop."""
    return re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", name))[-_LONGEST_STEM:].strip("_-") or "image"


def _splits(findings: Sequence[Finding]) -> list[str]:
    """A fifth of each class is for validation. The names' checksums choose it, so that the data's order does not."""
    order = sorted(range(len(findings)), key=lambda row: zlib.crc32(findings[row].name.encode(errors="replace")))
    splits, seen = ["train"] * len(findings), Counter[str]()
    for row in order:
        label = next((each.label for each in findings[row].detections), "")
        seen[label] += 1
        if seen[label] % _ONE_IN == 0:
            splits[row] = "val"
    if "val" not in splits and len(order) > 1:
        splits[max(order, key=lambda row: bool(findings[row].detections))] = "val"
    return splits


def _suffix(photo: Photo) -> str:
    """What was stored without loss stays so."""
    return ".jpg" if photo.path and photo.path.suffix.lower() in (".jpg", ".jpeg", ".jpe", ".jfif", ".webp") else ".png"


def _content(photo: Photo, suffix: str) -> bytes:
    if photo.path is None:
        image = Image.fromarray(photo.pixels).resize((photo.width, photo.height))
    elif content := _plain_file(photo.path, suffix):
        return content
    else:
        image = Image.fromarray(read_image(photo.path, "RGB", max(photo.width, photo.height)).pixels)
    file = io.BytesIO()
    image.save(file, "JPEG" if suffix == ".jpg" else "PNG", quality=95)
    return file.getvalue()


def _plain_file(path: Path, suffix: str) -> bytes | None:
    """The file itself, unless programs may differ on it: not all follow EXIF, or read CMYK, 16 bits or transparency."""
    try:
        content = path.read_bytes()
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content)) as image:
            if suffix == ".jpg":
                is_usual = image.format in ("JPEG", "MPO") and content.rfind(_JPEG_END) > content.rfind(_JPEG_SCAN)
            else:
                is_usual = image.format == "PNG" and content[_PNG_DEPTH_AT] == 8 and not image.has_transparency_data
            is_plain = (
                is_usual and image.mode in ("RGB", "L") and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            )
    except OSError as error:
        raise InputError(f"cannot be copied ({error.strerror or error}); keep it until the export ends", path) from None
    return content if is_plain else None
