"""COCO's JSON for object detection: lists of images, categories and annotations, joined by their ids."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spl_framework import InputError
from spl_framework.files import read_bytes
from splf_objects.formats.marks import Entry, Mark, existing, is_set, number

_MAX_BYTES = 2**29
_OTHER_FORMATS = {
    b'"rectanglelabels"': "Label Studio's JSON",
    b'"choices"': "Label Studio's JSON",
    b'"shapes"': "a LabelMe file",
    b'"coordinates"': "Create ML's JSON",
    b'"shape_attributes"': "the VGG Image Annotator's JSON",
    b'"score"': "a list of detections",
}


def coco_entries(path: Path, needs_marks: bool, may_lack_marks: bool = False) -> list[Entry]:
    document = _document(path)
    images = _by_id(document, "images", "file_name", path)
    names = {key: _text(image["file_name"], path).replace("\\", "/") for key, image in images.items()}
    folder = _image_folder(path, next(iter(names.values())))
    entries: dict[str, Entry] = {}
    by_id = {}
    for key, name in names.items():
        if (image := existing(folder, name)) is None:
            raise InputError(f"there is no image {name[:200]!r} in {folder}; add it, or remove it from the list", path)
        by_id[key] = entries.setdefault(os.path.normpath(image), Entry(image, name))
    if needs_marks and (document.get("annotations") or not may_lack_marks):
        for entry in entries.values():
            entry.is_annotated = True
        categories = _by_id(document, "categories", "name", path)
        for item in _records(document, "annotations", ("image_id", "category_id"), path):
            for field, known in (("image_id", images), ("category_id", categories)):
                if str(item[field]) not in known:
                    raise InputError(f"an annotation has the unlisted {field} {item[field]!r:.40}; fix it", path)
            key, name = str(item["image_id"]), _text(categories[str(item["category_id"])]["name"], path)
            by_id[key].marks.append(_mark(item, name, images[key], path))
    return list(entries.values())


def _document(path: Path) -> Mapping[str, Any]:
    content = read_bytes(path, _MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise InputError(f"the file is over the limit of {_MAX_BYTES:,} bytes; keep fewer images in it", path)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot be read as COCO JSON ({error}); export it again", path) from None
    if not isinstance(document, dict) or "images" not in document:
        kind = next((f"{name}, " for key, name in _OTHER_FORMATS.items() if key in content), "")
        raise InputError(f"this is {kind}not COCO's list of images; export the data as COCO, VOC or YOLO", path)
    return document


def _records(document: Mapping[str, Any], key: str, fields: tuple[str, ...], path: Path) -> list[dict[str, Any]]:
    records = document.get(key)
    if not records or not isinstance(records, list):
        raise InputError(f'there is no list of "{key}"; give COCO\'s file for object detection (instances)', path)
    for place, record in enumerate(records, 1):
        if not isinstance(record, dict) or any(record.get(field) is None for field in fields):
            raise InputError(f'item {place} of "{key}" needs {" and ".join(fields)}, as in COCO\'s instances', path)
    return records


def _by_id(document: Mapping[str, Any], key: str, field: str, path: Path) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for record in _records(document, key, ("id", field), path):
        if found.setdefault(str(record["id"]), record)[field] != record[field]:
            raise InputError(f'two "{key}" have the id {record["id"]!r:.40}; give each its own', path)
    return found


def _text(value: object, path: Path) -> str:
    if not isinstance(value, str | int) or any("\ud800" <= letter <= "\udfff" for letter in str(value)):
        raise InputError(f"{value!r:.40} is not a name; write it as text", path)
    return str(value).strip()


def _image_folder(path: Path, name: str) -> Path:
    """COCO does not say where its images lie. annotations/instances_val2017.json has them in val2017."""
    split = path.name.split(".")[0].rpartition("_")[2]
    roots = path.parent, Path(os.path.normpath(path.parent / ".."))
    folders = [root / below for root in roots for below in (split, f"images/{split}", "", "images", "data")]
    if (folder := next((folder for folder in folders if existing(folder, name)), None)) is None:
        raise InputError(f"there is no image {name[:200]!r}; put this file in the folder of its images", path)
    return folder


def _mark(item: Mapping[str, Any], name: str, image: Mapping[str, Any], path: Path) -> Mark:
    corners = None
    if box := item.get("bbox"):
        if not isinstance(box, list) or len(box) != 4:
            raise InputError(f"the bbox {box!r:.60} is not [x, y, width, height]; fix it", path)
        x, y, width, height = (number(value, "a bbox", path) for value in box)
        corners = x, y, x + width, y + height
    width, height = (number(image.get(side) or 0, f"an image's {side}", path) for side in ("width", "height"))
    return Mark(name, corners, path, None, is_set(item.get("iscrowd")) or is_set(item.get("ignore")), (width, height))
