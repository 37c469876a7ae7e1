"""True boxes, from a table's columns or from PASCAL VOC XML. They are for scoring only."""

import math
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from spl_framework import InputError, warn
from spl_framework.files import LoadedImage, Table, TableRow, read_bytes
from splf_objects.labels import label_key
from splf_objects.photos import Corners

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_CORNER_ALIASES = ("x1", "y1", "x2", "y2")
_OTHER_BOX_COLUMNS = ("bbox", "box", "x", "left", "x center", "bbox x")
_MAX_XML_BYTES = 2**24
# Boxes often pass the edge a little. Those that go further were drawn on a larger or a sideways copy.
_MAX_OVERHANG = 0.2


@dataclass(frozen=True)
class TrueBox:
    """A box, and the place that states it."""

    corners: Corners
    path: Path
    line: int | None = None


def box_columns(table: Table) -> list[int] | None:
    columns = {name: table.column(name, alias) for name, alias in zip(_CORNERS, _CORNER_ALIASES, strict=True)}
    found = [column for column in columns.values() if column is not None]
    if 0 < len(found) < len(_CORNERS):
        missing = ", ".join(name for name, column in columns.items() if column is None)
        raise InputError(f"a box needs the columns {', '.join(_CORNERS)}; add {missing}", table.path, table.first.line)
    if not found and (other := table.column(*_OTHER_BOX_COLUMNS)) is not None:
        warn(f"{table.path}: the column {table.first.cells[other]!r} is not read; give boxes as {','.join(_CORNERS)}")
    return found or None


def box_in_row(table: Table, row: TableRow, columns: list[int]) -> TrueBox | None:
    # `label` is empty for NA and the like too, which R writes where there is no box.
    if not any(table.label(row, column) for column in columns):
        return None
    xmin, ymin, xmax, ymax = (table.number(row, column) for column in columns)
    return TrueBox((xmin, ymin, xmax, ymax), table.path, row.line)


def voc_boxes(image_path: Path, label: str, image: LoadedImage) -> list[TrueBox]:
    """The boxes of the image's class in the XML file beside it; all of them, if they share another name."""
    path = next(filter(Path.is_file, map(image_path.with_suffix, (".xml", ".XML", ".Xml"))), None)
    if path is None:
        return []
    try:
        root = ElementTree.fromstring(read_bytes(path, _MAX_XML_BYTES).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"cannot be read as PASCAL VOC XML ({error}); fix or remove it", path) from None
    if root.find("size/width") is not None and root.find("size/height") is not None:
        width, height = _number(root, "size/width", path), _number(root, "size/height", path)
        # Some labelling tools write a size of 0.
        if width and height and (width, height) != (image.width, image.height):
            raise InputError(
                f"its boxes are for an image of {width:g} × {height:g} pixels, but {image_path.name} is "
                f"{image.width} × {image.height} when upright; fix or remove the XML file",
                path,
            )
    by_name: dict[str, list[TrueBox]] = {}
    for item in root.findall("object"):
        xmin, ymin, xmax, ymax = (_number(item, f"bndbox/{corner}", path) for corner in _CORNERS)
        # VOC counts pixels from 1 and includes both ends.
        box = TrueBox((xmin - 1, ymin - 1, xmax, ymax), path)
        by_name.setdefault(label_key(item.findtext("name")), []).append(box)
    if len(by_name) == 1:
        return next(iter(by_name.values()))
    if by_name and label_key(label) not in by_name:
        warn(f"{path} has no object called {label!r}, so its image is left out of corloc")
    return by_name.get(label_key(label), [])


def checked(box: TrueBox, image: LoadedImage) -> Corners:
    """The part of a box that lies in its image."""
    xmin, ymin, xmax, ymax = box.corners
    inside = max(xmin, 0), max(ymin, 0), min(xmax, image.width), min(ymax, image.height)
    if inside[2] <= inside[0] or inside[3] <= inside[1] or max(xmax, ymax) <= 1:
        raise InputError(
            f"the box covers nothing of its {image.width} × {image.height} image; "
            "give xmin < xmax and ymin < ymax, in pixels",
            box.path,
            box.line,
        )
    if max(-xmin / image.width, -ymin / image.height, xmax / image.width - 1, ymax / image.height - 1) > _MAX_OVERHANG:
        raise InputError(
            f"the box {xmin:g},{ymin:g},{xmax:g},{ymax:g} reaches far outside its image, which is "
            f"{image.width} × {image.height} when upright; give it in the pixels of that image",
            box.path,
            box.line,
        )
    return inside


def _number(element: ElementTree.Element, tag: str, path: Path) -> float:
    text = element.findtext(tag, "")
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{tag} holds {text[:40]!r}, not a number of pixels; fix or remove the file", path)
