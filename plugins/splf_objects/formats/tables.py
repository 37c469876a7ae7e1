"""Tables with a row for each image or for each object."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from spl_framework import InputError, Source, warn
from spl_framework.files import Table, TableRow, read_table
from splf_objects.formats.marks import READABLE, Entry, Mark, existing, is_set

_IMAGE_COLUMNS = ("image", "image path", "image name", "file", "file name", "file path", "path", "name")
_CLASS_COLUMNS = ("class", "label", "class name", "category")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_CORNER_ALIASES = ("x1", "y1", "x2", "y2")
_OTHER_BOX_COLUMNS = ("bbox", "box", "x", "left", "x center", "bbox x")
_DIFFICULT_COLUMNS = ("difficult", "is difficult", "is crowd", "is group of")
_JSON = re.compile(r"""\[\s*[\[{"'\]]|\{\s*["'}]|\[[\d\s.]+,""")
_FLAGS = frozenset({"0", "1", "0.0", "1.0", "true", "false"})


def table_entries(
    source: Source, needs_labels: bool, may_lack_classes: bool = False, has_backbone: bool = False
) -> list[Entry]:
    table = read_table(source.path, header=_IMAGE_COLUMNS)
    images, classes, rest = table.column(*_IMAGE_COLUMNS), table.column(*_CLASS_COLUMNS), table.rest
    first = table.first.cells
    if images is None and len(first) <= 2 and Path(first[0]).suffix.lower() in READABLE:
        images, classes, rest = 0, 1 if len(first) == 2 else None, chain([table.first], rest)
    if images is None:
        raise InputError("no column is called image; begin with the header image,class", table.path, table.first.line)
    if not (rows := list(rest)):
        raise InputError("the table has a header but no rows; list the images under it", table.path)
    needs_classes = needs_labels and source.label is None
    if needs_classes:
        _check_not_json(table, rows, classes)
    one_hot = _one_hot_columns(table, rows, images, has_backbone) if needs_classes and classes is None else []
    boxes = _BoxColumns(table, rows) if needs_labels and not may_lack_classes else None
    unlabelled = table.column("Unlabeled")
    entries: dict[str, Entry] = {}
    for row in rows:
        name = row.cells[images].replace("\\", "/")
        if (path := existing(table.path.parent, name)) is None:
            raise InputError(
                f"there is no image {name[:200]!r}; paths start at the table's folder", table.path, row.line
            )
        label = source.label or (None if classes is None else table.label(row, classes) or None)
        if needs_classes and classes is not None and label is None and not may_lack_classes:
            raise InputError(f"{name!r} has no class; give it one, or remove the row", table.path, row.line)
        # Where classes are needed, the marks decide, since an image's rows may disagree.
        entry = entries.setdefault(os.path.normpath(path), Entry(path, name, None if needs_classes else label))
        if needs_labels:
            names = [first[column] for column in one_hot if is_set(row.cells[column])] or [label or ""]
            entry.marks += [boxes.mark(row, name) if boxes else Mark(name, None, table.path) for name in names]
            entry.is_annotated = bool(one_hot) and (unlabelled is None or not is_set(row.cells[unlabelled]))
    return list(entries.values())


def _check_not_json(table: Table, rows: Sequence[TableRow], classes: int | None) -> None:
    for row in rows:
        for cell in row.cells if classes is None else [row.cells[classes]]:
            if _JSON.match(cell) and (classes is not None or cell.startswith(("[{", "{"))):
                raise InputError(
                    f"the cell {cell[:30]!r} holds JSON or a list, as in the CSV of Label Studio or of the VGG Image "
                    "Annotator; export the data as COCO, VOC or YOLO, or give one class name in a column called class",
                    table.path,
                    row.line,
                )


def _one_hot_columns(table: Table, rows: Sequence[TableRow], images: int, has_backbone: bool) -> list[int]:
    """A column of 0 and 1 for each class, if the table holds nothing else. For HOG, most rows must have one class."""
    header = table.first.cells
    named = [column for column, name in enumerate(header) if name and column != images]
    flags = [column for column in named if all(row.cells[column].lower() in _FLAGS for row in rows)]
    single = sum(sum(is_set(row.cells[column]) for column in flags) == 1 for row in rows)
    if len(flags) < 2 or (2 * single < len(rows) and not has_backbone):
        return []
    if other := next((header[column] for column in named if column not in flags), None):
        raise InputError(
            f"no column is called class, and {other!r} holds other values than 0 and 1; "
            "call it class, or remove it if each other column is a class",
            table.path,
            table.first.line,
        )
    # Roboflow has a column for the images without a class.
    return [column for column in flags if header[column] != "Unlabeled"]


class _BoxColumns:
    def __init__(self, table: Table, rows: Sequence[TableRow]) -> None:
        self._table = table
        columns = {name: table.column(name, alias) for name, alias in zip(_CORNERS, _CORNER_ALIASES, strict=True)}
        self._corners = [column for column in columns.values() if column is not None]
        if 0 < len(self._corners) < len(_CORNERS):
            missing = ", ".join(name for name, column in columns.items() if column is None)
            raise InputError(
                f"a box needs the columns {', '.join(_CORNERS)}; add {missing}", table.path, table.first.line
            )
        if not self._corners and (other := table.column(*_OTHER_BOX_COLUMNS)) is not None:
            name = table.first.cells[other]
            warn(f"{table.path}: the column {name!r} is not read; give boxes as {','.join(_CORNERS)}")
        self._difficult = table.column(*_DIFFICULT_COLUMNS)
        sides = (
            table.column(*(f"{whose} {name}" for whose in ("image", "img", "original", "") for name in (side, side[0])))
            for side in ("width", "height")
        )
        self._size = [column for column in sides if column is not None]
        if all(_is_size_of_box(self.mark(row, "")) for row in rows):
            self._size = []

    def mark(self, row: TableRow, name: str) -> Mark:
        table = self._table
        mark = Mark(
            name, None, table.path, row.line, self._difficult is not None and is_set(row.cells[self._difficult])
        )
        # `label` is empty for NA and the like too, which R writes where there is no box.
        if any(table.label(row, column) for column in self._corners):
            xmin, ymin, xmax, ymax = (table.number(row, column) for column in self._corners)
            size = [table.number(row, column) for column in self._size if table.label(row, column)]
            return replace(mark, corners=(xmin, ymin, xmax, ymax), size=(size[0], size[1]) if len(size) == 2 else None)
        return mark


def _is_size_of_box(mark: Mark) -> bool:
    """In some tables, width and height are the box's and not the image's."""
    if mark.corners is None or mark.size is None:
        return True
    xmin, ymin, xmax, ymax = mark.corners
    return abs(xmax - xmin - mark.size[0]) <= 1 and abs(ymax - ymin - mark.size[1]) <= 1
