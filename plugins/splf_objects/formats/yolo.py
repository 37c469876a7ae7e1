"""YOLO: a text file for each image, with a line for each object, and one file that names the classes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from spl_framework import InputError, warn
from spl_framework.files import read_bytes, read_lines
from splf_objects.formats.marks import Mark, number

_NAME_LISTS = ("classes.txt", "*.names", "_darknet.labels")
_USUAL_SETTINGS = ("data*.yaml", "data*.yml")
_FIRST_ROW = re.compile(rb"(\xef\xbb\xbf)?\s*\d[\d.e+]*([ \t]+[-+.,\de]+){4}")
_NAMES_KEY = re.compile(rb"^(\xef\xbb\xbf)?names *:", re.MULTILINE)
_MAX_YAML_BYTES = 2**20
# Rounding, and boxes that pass the edge, take a fraction a little beyond 0 to 1.
_LEAST, _MOST = -0.2, 1.2


@dataclass(frozen=True)
class Classes:
    """Each class number's name."""

    path: Path
    names: Mapping[str, str]
    has_keypoints: bool = False


def is_yolo(path: Path) -> bool:
    """A text file beside an image may as well be a caption."""
    return _FIRST_ROW.match(read_bytes(path, 1000)) is not None


def yolo_marks(path: Path, classes: Classes | None) -> list[Mark]:
    marks = []
    for line, text in enumerate(read_lines(path), 1):
        if not (cells := text.split()):
            continue
        if classes and classes.has_keypoints:
            cells = cells[:5]
        if len(cells) < 5 or len(cells) % 2 == 0 or not cells[0][0].isdigit():
            raise InputError(
                "a YOLO line holds a class number, then a box's centre x, centre y, width and height, or a polygon; "
                "remove any confidence, and convert other formats, such as KITTI's",
                path,
                line,
            )
        index, *values = (number(cell, "the line", path, line) for cell in cells)
        if not _LEAST <= min(values) <= max(values) <= _MOST:
            raise InputError("YOLO gives places from 0 to 1; divide pixels by the image's width and height", path, line)
        name = f"{index:.15g}"
        if not index.is_integer() or (classes and name not in classes.names):
            where = f" in {classes.path}" if classes else ""
            raise InputError(f"there is no class {name}{where}; number the classes from 0", path, line)
        xs, ys = values[::2], values[1::2]
        corners = min(xs), min(ys), max(xs), max(ys)
        if len(values) == 4:
            x, y, width, height = values
            corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        marks.append(Mark(classes.names[name] if classes else name, corners, path, line, in_fractions=True))
    return marks


def find_classes(folders: Iterable[Path]) -> Classes | None:
    """The class names in the first of these folders that has any."""
    nameless: list[Path] = []
    for folder in folders:
        settings = [path for path in _files(folder, ("*.yaml", "*.yml")) if _NAMES_KEY.search(_start(path))]
        nameless += _files(folder, _USUAL_SETTINGS)
        if found := [*map(_from_yaml, settings), *map(_from_list, _files(folder, _NAME_LISTS))]:
            if other := next((classes for classes in found if classes.names != found[0].names), None):
                raise InputError(f"names other classes than {found[0].path.name}; move one of them away", other.path)
            return found[0]
    if nameless:
        warn(f"{nameless[0]} names no class, so the classes are numbers; add a line such as names: [cat, dog]")
    return None


def _files(folder: Path, patterns: Iterable[str]) -> list[Path]:
    paths = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return [path for path in paths if path.is_file() and not path.name.startswith(".")]


def _start(path: Path) -> bytes:
    return read_bytes(path, _MAX_YAML_BYTES).replace(b"\r", b"\n")


def _from_list(path: Path) -> Classes:
    names = [line.strip() for line in read_lines(path)]
    # Tools differ in whether an empty line takes a number.
    if "" in names and any(names[names.index("") :]):
        raise InputError("an empty line leaves the classes' numbers in doubt; remove it", path, names.index("") + 1)
    return Classes(path, {str(index): name for index, name in enumerate(names) if name})


def _from_yaml(path: Path) -> Classes:
    try:
        # This loader makes only text, lists and dictionaries, so that a class called "no" or "07" keeps its name.
        settings = yaml.load(read_bytes(path, _MAX_YAML_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise InputError(f"cannot be read as YAML ({' '.join(str(error).split())[:200]}); fix it", path) from None
    names = settings.get("names") if isinstance(settings, dict) else None
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(names)}
    if not isinstance(names, dict) or not all(isinstance(name, str) and name.isprintable() for name in names.values()):
        raise InputError("its names are not a list of classes; write them as names: [cat, dog]", path)
    return Classes(path, names, "kpt_shape" in settings)
