"""Photos with their classes and true boxes, from any layout. The boxes are for scoring only."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from spl_framework import InputError, Reading, Sample, Source, warn
from spl_framework.files import plain_suffix, read_bytes, read_image
from splf_objects.feature_files import FeatureFile
from splf_objects.formats.coco import coco_entries
from splf_objects.formats.folders import folder_entries, unread_marks
from splf_objects.formats.marks import READABLE, UNREADABLE, Entry, Mark, box_of, existing
from splf_objects.formats.sidecars import Sidecars, absolute
from splf_objects.formats.tables import table_entries
from splf_objects.formats.voc import image_set
from splf_objects.labels import label_key
from splf_objects.photos import Photo

LONGEST_SIDE = 320
MAX_IMAGES = 20_000
_ROBOFLOW_LISTINGS = ("_annotations.coco.json", "_annotations.csv", "_classes.csv")
_YOLO_SETTINGS = "this looks like YOLO's settings, which name several splits; give one's folder, such as images/train"
_NOT_DATA = {
    ".npz": "feature maps go in -o features=FILE.npz; give the images or their table here",
    ".yaml": _YOLO_SETTINGS,
    ".yml": _YOLO_SETTINGS,
    ".xml": "for PASCAL VOC files, give the folder of their images; export CVAT's own XML as COCO, VOC or YOLO",
    ".zip": "this is a zip archive; unpack it, and give its folder",
    ".tfrecord": "TFRecord files are not read; export the data as COCO, VOC or YOLO",
}


def read_photos(reading: Reading, features: str | None, classes: Sequence[str]) -> list[Sample[Photo, str | None]]:
    """A class is spelt as in `classes`, or else as first met."""
    needs_labels, sidecars = reading.purpose != "predict", Sidecars()
    entries = []
    for source in reading.sources:
        if not (listed := _entries(source, needs_labels, sidecars)):
            raise InputError("the file lists no image; add some", source.path)
        if not needs_labels:
            _guard_marks(source, listed, sidecars)
        entries += _labelled(source, listed, sidecars) if needs_labels else listed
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
        cells = None if feature_file is None else feature_file.cells(entry.path, entry.name)
        boxes = [(box, mark.difficult) for mark in _own_marks(entry) if (box := box_of(mark, image, entry.name))]
        true_boxes = tuple(box for box, difficult in boxes if not difficult)
        difficult_boxes = tuple(box for box, difficult in boxes if difficult)
        photo = Photo(
            image.pixels, image.width, image.height, entry.path.absolute(), cells, true_boxes, difficult_boxes
        )
        samples.append(Sample(photo, label, name=entry.path.as_posix() if names_clash else entry.name))
    return samples


def _entries(source: Source, needs_labels: bool, sidecars: Sidecars) -> list[Entry]:
    path, suffix = source.path, plain_suffix(source.path)
    if path.is_dir():
        entries = folder_entries(source, needs_labels, sidecars)
        listing = next(filter(None, (existing(path, name) for name in _ROBOFLOW_LISTINGS)), None)
        if needs_labels and listing and entries[0].label is None:
            return _entries(Source(listing), needs_labels, sidecars)
        return entries
    if suffix in _NOT_DATA:
        raise InputError(_NOT_DATA[suffix], path)
    if suffix in READABLE | UNREADABLE:
        return [Entry(path, path.as_posix(), source.label)]
    if suffix == ".json" or (not suffix and read_bytes(path, 100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")):
        entries = coco_entries(path, needs_labels)
    elif suffix == ".txt" and path.resolve().parent.parent.name == "ImageSets":
        entries = image_set(path)
    else:
        return table_entries(source, needs_labels)
    return [Entry(entry.path, entry.name, source.label, entry.marks) for entry in entries]


def _guard_marks(source: Source, entries: list[Entry], sidecars: Sidecars) -> None:
    """Prediction needs no marks. Their files are opened all the same, so that no output may replace one."""
    listings = filter(None, (existing(source.path, name) for name in _ROBOFLOW_LISTINGS))
    own = (path for entry in entries for path, _ in sidecars.files(absolute(entry.path)))
    with suppress(InputError):
        for path in chain(listings, own):
            read_bytes(path, 1)


def _labelled(source: Source, entries: list[Entry], sidecars: Sidecars) -> list[Entry]:
    """The entries that have one class, each with its marks."""
    several, bare = [], []
    for entry in entries:
        names = [entry.label] if entry.label else _classes(entry.marks)
        if not any(mark.corners for mark in entry.marks):
            entry.marks = sidecars.marks(entry.path)
        names = names or _classes(entry.marks)
        entry.label = names[0] if len(names) == 1 else None
        if len(names) > 1:
            several.append(f"{entry.name!r}, with both {names[0]!r} and {names[1]!r}")
        elif not names:
            bare.append(entry.name)
    kept = [entry for entry in entries if entry.label]
    has_boxes = any(mark.corners for entry in entries for mark in entry.marks)
    unread = None if has_boxes else unread_marks(source.path, entries[0].path, sidecars)
    if not kept and several:
        raise InputError(f"no image has just one class (see {several[0]}); keep one class an image", source.path)
    if not kept:
        advice = "give a folder for each class, a table with a column called class, VOC or YOLO files, or LABEL=PATH"
        also = f". If {unread} holds the classes, give it as a COCO file or a table" if unread else ""
        raise InputError(f"no image has a class; {advice}{also}", source.path)
    if several:
        warn(f"{source.path}: left out {len(several):,} image(s) with objects of several classes, such as {several[0]}")
    if bare:
        warn(f"{source.path}: left out {len(bare):,} image(s) without a class or a marked object, such as {bare[0]!r}")
    if unread:
        warn(f"no true boxes were read from {unread}, so there is no corloc; give them as COCO, VOC or YOLO")
    _check_names(source, kept)
    return kept


def _classes(marks: Sequence[Mark]) -> list[str]:
    """A difficult object gives an image its class only where there is no other."""
    clear = [mark for mark in marks if not mark.difficult] or marks
    return list({label_key(mark.name): mark.name for mark in reversed(clear) if mark.name}.values())[::-1]


def _own_marks(entry: Entry) -> list[Mark]:
    """The objects of the image's class; all of them, if they share another name."""
    if len({label_key(mark.name) for mark in entry.marks}) == 1:
        return entry.marks
    return [mark for mark in entry.marks if label_key(mark.name) == label_key(entry.label)]


def _check_names(source: Source, entries: Sequence[Entry]) -> None:
    """Objects may go by another name than their class, such as a number, but by one that is the class's alone."""
    if lost := [entry for entry in entries if entry.marks and not _own_marks(entry)]:
        warn(
            f"{lost[0].marks[0].path} has no object called {lost[0].label!r}; "
            f"{len(lost):,} such image(s) are left out of corloc"
        )
    aliases: dict[str, str] = {}
    classes = {label_key(entry.label) for entry in entries}
    for entry in entries:
        for mark in _own_marks(entry)[:1]:
            label, name = label_key(entry.label), label_key(mark.name)
            if name not in ("", label) and (name in classes or aliases.setdefault(label, name) != name):
                warn(
                    f"{entry.name!r} is taken for the class {entry.label!r}, but {mark.path} calls its object "
                    f"{mark.name!r}; check that {source.path} gives the classes that you mean"
                )
                return
