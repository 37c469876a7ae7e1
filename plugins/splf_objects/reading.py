"""Photos and their labels, from folders, tables and single files."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from spl_framework import InputError, Reading, Sample, Source, warn
from spl_framework.files import IMAGE_SUFFIXES, list_files, plain_suffix, read_image, read_table
from splf_objects.feature_files import FeatureFile
from splf_objects.labels import label_key
from splf_objects.photos import Photo
from splf_objects.true_boxes import TrueBox, box_columns, box_in_row, checked, voc_boxes

LONGEST_SIDE = 320
MAX_IMAGES = 20_000
_JPEG_ALIASES = frozenset({".jfif", ".jpe"})
_READABLE = IMAGE_SUFFIXES | _JPEG_ALIASES
_CAMERA_RAW = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".pef"})
_UNREADABLE = _CAMERA_RAW | {".heic", ".heif", ".hif", ".avif", ".jxl", ".jp2"}
# "train" alone may be a class, and a folder of splits has another beside it.
_SPLIT = re.compile(r"(.*[\W_])?(test(ing)?|val(id(ation)?)?)[\W_]*(set|data|images|\d*)", re.IGNORECASE)
_IMAGE_COLUMNS = ("image", "image path", "image name", "file", "file name", "file path", "path", "name")
_CLASS_COLUMNS = ("class", "label", "class name", "category")


@dataclass
class _Entry:
    """An image that a source names. Nothing of it has been read yet."""

    path: Path
    name: str
    label: str | None
    boxes: list[TrueBox] = field(default_factory=list)


def read_photos(reading: Reading, features: str | None, classes: Sequence[str]) -> list[Sample[Photo, str | None]]:
    """A class is spelt as in `classes`, or else as first met."""
    needs_labels = reading.purpose != "predict"
    entries = [entry for source in reading.sources for entry in _entries(source, needs_labels)]
    if len(entries) > MAX_IMAGES:
        raise InputError(f"{len(entries):,} images are over the limit of {MAX_IMAGES:,} a command; give fewer")
    feature_file = None if features is None else FeatureFile(Path(features).expanduser())
    spellings = {label_key(name): name for name in classes}
    # Two folders or tables may each have an IMG_0001.JPG, and then only paths tell the photos apart.
    names_clash = len({entry.name for entry in entries}) < len(entries)
    samples = []
    for entry in entries:
        label = entry.label and spellings.setdefault(label_key(entry.label), entry.label)
        image = read_image(entry.path, "RGB", LONGEST_SIDE)
        boxes = (entry.boxes or voc_boxes(entry.path, label, image)) if needs_labels and label else []
        cells = None if feature_file is None else feature_file.cells(entry.path, entry.name)
        true_boxes = tuple(checked(box, image) for box in boxes)
        photo = Photo(image.pixels, image.width, image.height, entry.path.absolute(), cells, true_boxes)
        samples.append(Sample(photo, label, name=entry.path.as_posix() if names_clash else entry.name))
    return samples


def _entries(source: Source, needs_labels: bool) -> Iterator[_Entry]:
    if source.path.is_dir():
        return _folder(source, needs_labels)
    if plain_suffix(source.path) == ".npz":
        raise InputError("feature maps go in -o features=FILE.npz; give the images or their table here", source.path)
    if plain_suffix(source.path) not in _READABLE | _UNREADABLE:
        return _table(source, needs_labels)
    if needs_labels and source.label is None:
        raise InputError("a single image has no class; give it as LABEL=PATH", source.path)
    return iter([_Entry(source.path, source.path.as_posix(), source.label)])


def _folder(source: Source, needs_labels: bool) -> Iterator[_Entry]:
    files = list_files(source.path, _READABLE | _UNREADABLE)
    paths = [path for path in files if plain_suffix(path) in _READABLE]
    if others := [path for path in files if plain_suffix(path) in _UNREADABLE]:
        warn(f"passed over {len(others)} image(s) in other formats, such as {others[0]}; convert them to JPEG or PNG")
    if not paths:
        raise InputError("the folder holds no JPEG, PNG or WebP image; check the path", source.path)
    if needs_labels and source.label is None:
        _check_class_folders(source.path, paths)
    for path in paths:
        relative = path.relative_to(source.path)
        label = source.label or (relative.parts[0] if len(relative.parts) > 1 else None)
        if needs_labels and label is None:
            raise InputError("the image is in no class's folder; move it into one, or give LABEL=FOLDER", path)
        yield _Entry(path, (path if source.label else relative).as_posix(), label)


def _check_class_folders(folder: Path, images: Sequence[Path]) -> None:
    places = [image.relative_to(folder).parts for image in images]
    if split := next((parts[0] for parts in places if len(parts) > 2 and _SPLIT.fullmatch(parts[0])), None):
        raise InputError(
            f"{split!r} looks like a split of the data, not a class; give the folder that holds the classes", folder
        )
    filled = {parts[0] for parts in places}
    for path in sorted(folder.iterdir()):
        if path.is_dir() and path.name not in filled and not path.name.startswith((".", "__", "@", "#", "$")):
            warn(f"{path} holds no JPEG, PNG or WebP image, so it is not a class")


def _table(source: Source, needs_labels: bool) -> Iterator[_Entry]:
    """One entry an image, though the table may have one row for each of its objects."""
    table = read_table(source.path, header=_IMAGE_COLUMNS)
    images, classes, rows = table.column(*_IMAGE_COLUMNS), table.column(*_CLASS_COLUMNS), table.rest
    first = table.first.cells
    if images is None and len(first) <= 2 and Path(first[0]).suffix.lower() in _READABLE:
        images, classes, rows = 0, 1 if len(first) == 2 else None, chain([table.first], rows)
    if images is None:
        raise InputError("no column is called image; begin with the header image,class", table.path, table.first.line)
    if classes is None and needs_labels and source.label is None:
        raise InputError("no column is called class; add one, or give LABEL=PATH", table.path, table.first.line)
    corners = box_columns(table) if needs_labels else None
    entries: dict[str, _Entry] = {}
    for row in rows:
        name = row.cells[images].replace("\\", "/")
        label = source.label or (None if classes is None else table.label(row, classes) or None)
        if (path := _existing(table.path.parent, name)) is None:
            raise InputError(
                f"there is no image {name[:200]!r}; paths start at the table's folder", table.path, row.line
            )
        if needs_labels and label is None:
            raise InputError(f"{name!r} has no class; give it one, or remove the row", table.path, row.line)
        entry = entries.setdefault(os.path.normpath(path), _Entry(path, name, label))
        if needs_labels and label_key(entry.label) != label_key(label):
            raise InputError(
                f"{name!r} is listed as both {entry.label!r} and {label!r}; keep one class an image",
                table.path,
                row.line,
            )
        if corners and (box := box_in_row(table, row, corners)):
            entry.boxes.append(box)
    if not entries:
        raise InputError("the table has a header but no rows; list the images under it", table.path)
    return iter(entries.values())


def _existing(folder: Path, name: str) -> Path | None:
    """Systems differ in how they store a file name's accents, and in whether .JPG and .jpg are the same."""
    suffix = Path(name).suffix
    stem = name.removesuffix(suffix)
    stems = stem, unicodedata.normalize("NFC", stem), unicodedata.normalize("NFD", stem)
    spellings = (start + end for end in (suffix, suffix.lower(), suffix.upper()) for start in stems)
    # Unlike Path.is_file, this does not raise for a name that is too long.
    return next(filter(os.path.isfile, (folder / spelling for spelling in spellings)), None)
