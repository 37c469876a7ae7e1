"""The files of each kind of data set. `classes` are those that have boxes, in the order of their numbers."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

import yaml
from lxml import etree

from splf_objects.exports.images import SPLITS, Files, Item, image_files, items_of
from splf_objects.findings import Finding
from splf_objects.writing import CORNERS, coco_box


def yolo(findings: Sequence[Finding], classes: Sequence[str]) -> Files:
    items = items_of(findings)
    for item in items:
        lines = []
        for each in item.detections:
            x, y, width, height = _fractions(item, each.box)
            numbers = " ".join(f"{value:.6f}" for value in (x + width / 2, y + height / 2, width, height))
            lines.append(f"{classes.index(each.label)} {numbers}\n")
        yield f"labels/{item.split}/{item.stem}.txt", "".join(lines).encode()
    # Ultralytics needs both splits. Without `path`, it seeks them beside this file, so the folder can move.
    val = "images/val" if any(item.split == "val" for item in items) else "images/train"
    settings = {"train": "images/train", "val": val, "names": dict(enumerate(map(_printable, classes)))}
    yield "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False).encode()
    yield from image_files(items, "images/{split}")


def coco(findings: Sequence[Finding], classes: Sequence[str]) -> Files:
    items = items_of(findings)
    categories = [{"id": number, "name": name, "supercategory": ""} for number, name in enumerate(classes, 1)]
    images: dict[str, list[Any]] = {split: [] for split in SPLITS}
    annotations: dict[str, list[Any]] = {split: [] for split in SPLITS}
    for number, item in enumerate(items, 1):
        size = {"width": item.photo.width, "height": item.photo.height}
        images[item.split].append({"id": number, "file_name": item.file_name, **size})
        for each in item.detections:
            box = coco_box(each)
            annotations[item.split].append(
                {
                    "id": sum(map(len, annotations.values())) + 1,
                    "image_id": number,
                    "category_id": classes.index(each.label) + 1,
                    "bbox": box,
                    "area": box[2] * box[3],
                    "segmentation": [],
                    "iscrowd": 0,
                }
            )
    for split in SPLITS:
        parts = {"images": images[split], "annotations": annotations[split], "categories": categories}
        document = {"info": {"description": "Boxes found by splf"}, "licenses": [], **parts}
        yield f"annotations/instances_{split}.json", json.dumps(document).encode()
    yield from image_files(items, "images/{split}")


def voc(findings: Sequence[Finding], classes: Sequence[str]) -> Files:
    items = items_of(findings, only_jpeg=True)
    for item in items:
        size = {"width": item.photo.width, "height": item.photo.height, "depth": 3}
        root = _element(
            "annotation", {"folder": "JPEGImages", "filename": item.file_name, "size": size, "segmented": 0}
        )
        for each in item.detections:
            xmin, ymin, xmax, ymax = each.box
            # VOC counts pixels from 1 and includes both ends.
            box = dict(zip(CORNERS, (xmin + 1, ymin + 1, xmax, ymax), strict=True))
            facts = {"name": _printable(each.label), "pose": "Unspecified", "truncated": 0, "difficult": 0}
            root.append(_element("object", {**facts, "bndbox": box}))
        yield f"Annotations/{item.stem}.xml", _xml(root)
    for name, splits in (("train", ["train"]), ("val", ["val"]), ("trainval", SPLITS)):
        yield f"ImageSets/Main/{name}.txt", "".join(f"{item.stem}\n" for item in items if item.split in splits).encode()
    yield from image_files(items, "JPEGImages")


def label_studio(findings: Sequence[Finding], classes: Sequence[str]) -> Files:
    items = items_of(findings)
    view = etree.Element("View")
    etree.SubElement(view, "Image", name="image", value="$image")
    labels = etree.SubElement(view, "RectangleLabels", name="label", toName="image")
    for name in classes:
        etree.SubElement(labels, "Label", value=_printable(name))
    yield "config.xml", _xml(view)
    yield "tasks.json", ("[\n" + ",\n".join(json.dumps(_label_studio_task(item)) for item in items) + "\n]\n").encode()
    yield from image_files(items, "images")


def _label_studio_task(item: Item) -> dict[str, Any]:
    regions = []
    for number, each in enumerate(item.detections, 1):
        x, y, width, height = (100 * value for value in _fractions(item, each.box))
        place = {"x": x, "y": y, "width": width, "height": height, "rotation": 0}
        regions.append(
            {
                "id": f"box{number}",
                "type": "rectanglelabels",
                "from_name": "label",
                "to_name": "image",
                "original_width": item.photo.width,
                "original_height": item.photo.height,
                "image_rotation": 0,
                "value": {**place, "rectanglelabels": [_printable(each.label)]},
                "score": _squashed(each.score),
            }
        )
    score = {"score": regions[0]["score"]} if regions else {}
    return {
        "data": {"image": f"/data/local-files/?d=images/{quote(item.file_name)}"},
        "predictions": [{"model_version": "splf", **score, "result": regions}],
    }


def _squashed(score: float) -> float:
    """Label Studio refuses a score outside 0 to 1. This is the logistic function, in a form that cannot overflow."""
    return (1 + math.tanh(score / 2)) / 2


def _fractions(item: Item, box: Sequence[int]) -> tuple[float, float, float, float]:
    """The left, top, width and height, in fractions of the photo's sides."""
    (xmin, ymin, xmax, ymax), width, height = box, item.photo.width, item.photo.height
    return xmin / width, ymin / height, (xmax - xmin) / width, (ymax - ymin) / height


def _printable(name: str) -> str:
    """XML cannot hold control characters, and a class's name is one line everywhere."""
    return "".join(letter if letter.isprintable() else " " for letter in name)


def _element(tag: str, content: object) -> etree._Element:
    element = etree.Element(tag)
    if isinstance(content, Mapping):
        element.extend([_element(key, value) for key, value in content.items()])
    else:
        element.text = str(content)
    return element


def _xml(root: etree._Element) -> bytes:
    """Letters beyond ASCII become character references, which read the same in any locale."""
    return etree.tostring(root, pretty_print=True)
