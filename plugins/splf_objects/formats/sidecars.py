"""Where an image's own VOC or YOLO file lies: beside it, or in a folder of such files."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from spl_framework import InputError
from spl_framework.files import read_lines
from splf_objects.formats.marks import Mark, existing
from splf_objects.formats.voc import voc_marks
from splf_objects.formats.yolo import find_classes, is_yolo, yolo_marks

IMAGE_FOLDER = re.compile(r"(jpe?g|png)?[_ ]?(images?|imgs?)|photos|pictures|data|obj_\w+_data", re.IGNORECASE)
_MARK_FOLDER = re.compile(r"annotations?|annots?|labels?|xmls?", re.IGNORECASE)
# As in Data/CLS-LOC/train/CLASS/IMAGE, of ImageNet.
_DEEPEST = 4


class Sidecars:
    """Remembers what it has seen of the folders, and so serves one command."""

    def __init__(self) -> None:
        self.mark_folders = cache(_mark_folders)
        self._classes = cache(find_classes)
        self._owners: dict[Path, Path] = {}

    def marks(self, image: Path) -> list[Mark]:
        image = absolute(image)
        for path, below in self.files(image):
            if (owner := self._owners.setdefault(path, image)).parent != image.parent:
                raise InputError(f"may be for {owner} or for {image}; put it beside its image", path)
            if path.suffix.lower() == ".xml":
                return voc_marks(path)
            # Up to the data set's own folder, which holds labels/train or train/labels.
            return yolo_marks(path, self._classes(path.parents[: len(Path(below).parts) + 2]))
        return []

    def has_file(self, image: Path) -> bool:
        """YOLO's file for a background photo is empty, and so passes for a caption where it lies beside the image."""
        beside = existing(image.parent, f"{image.stem}.txt")
        return any(self.files(absolute(image))) or (beside is not None and not any(map(str.strip, read_lines(beside))))

    def files(self, image: Path) -> Iterator[tuple[Path, str]]:
        """Each file that may be the image's, likeliest first, with its place under its folder of marks."""
        for folder, below in self._places(image):
            path = existing(folder, f"{below}.xml") or existing(folder, f"{below}.txt")
            if path and (path.suffix.lower() != ".txt" or folder != image.parent or is_yolo(path)):
                yield path, below

    def _places(self, image: Path) -> Iterator[tuple[Path, str]]:
        yield image.parent, image.stem
        for folder in self.mark_folders(image.parent):
            yield folder, image.stem
        for parent in image.parents[:_DEEPEST]:
            if IMAGE_FOLDER.fullmatch(parent.name):
                for folder in self.mark_folders(parent.parent):
                    yield folder, (image.parent.relative_to(parent) / image.stem).as_posix()
                    yield folder, image.stem


def absolute(path: Path) -> Path:
    """Links are not followed: a linked image's files lie near the link."""
    return Path(os.path.normpath(path.absolute()))


def _mark_folders(parent: Path) -> list[Path]:
    try:
        folders = sorted(path for path in parent.iterdir() if _MARK_FOLDER.fullmatch(path.name) and path.is_dir())
        return [place for folder in folders for place in (folder, folder / "xmls") if place.is_dir()]
    except OSError:
        return []
