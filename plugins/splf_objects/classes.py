"""Which classes each image has, from its folder, its rows or its marked objects."""

from collections.abc import Sequence

from spl_framework import InputError, Source, warn
from splf_objects.formats.folders import unread_marks
from splf_objects.formats.marks import Entry, Mark
from splf_objects.formats.sidecars import Sidecars
from splf_objects.labels import Spellings, label_key
from splf_objects.photos import NONE


def give_classes(entries: Sequence[Entry], sidecars: Sidecars, spellings: Spellings) -> None:
    """Read each entry's own VOC or YOLO file, and set its classes."""
    for entry in entries:
        names = [entry.label] if entry.label else _classes(entry.marks)
        if not any(mark.corners for mark in entry.marks):
            entry.marks = sidecars.marks(entry.path)
        entry.classes = spellings.without_background(names or _classes(entry.marks))
    # Where no image has a class, empty files are more likely work still to do, or captions.
    if spellings.is_background(NONE) and any(entry.classes for entry in entries):
        for entry in entries:
            if not entry.classes and not entry.marks and (entry.is_annotated or sidecars.has_file(entry.path)):
                entry.classes = [NONE]


def usable(source: Source, entries: list[Entry], sidecars: Sidecars, takes_several: bool) -> list[Entry]:
    """The entries that can be trained on or scored. The user is told of the others."""
    several = [
        f"{entry.name!r}, with both {entry.classes[0]!r} and {entry.classes[1]!r}"
        for entry in entries
        if len(entry.classes) > 1 and not takes_several
    ]
    bare = [entry.name for entry in entries if not entry.classes]
    kept = [entry for entry in entries if len(entry.classes) == 1 or (entry.classes and takes_several)]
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


def own_marks(entry: Entry, label: str) -> list[Mark]:
    """The objects of one of the image's classes. Of its only class: all of them, if they share another name."""
    if len(entry.classes) == 1 and len({label_key(mark.name) for mark in entry.marks}) == 1:
        return entry.marks
    return [mark for mark in entry.marks if label_key(mark.name) == label_key(label)]


def _check_names(source: Source, entries: Sequence[Entry]) -> None:
    """Objects may go by another name than their class, such as a number, but by one that is the class's alone."""
    if lost := [entry for entry in entries if entry.marks and not own_marks(entry, entry.classes[0])]:
        warn(
            f"{lost[0].marks[0].path} has no object called {lost[0].classes[0]!r}; "
            f"{len(lost):,} such image(s) are left out of corloc"
        )
    aliases: dict[str, str] = {}
    classes = {label_key(name) for entry in entries for name in entry.classes}
    for entry in entries:
        for mark in own_marks(entry, entry.classes[0])[:1]:
            label, name = label_key(entry.classes[0]), label_key(mark.name)
            if name not in ("", label) and (name in classes or aliases.setdefault(label, name) != name):
                warn(
                    f"{entry.name!r} is taken for the class {entry.classes[0]!r}, but {mark.path} calls its object "
                    f"{mark.name!r}; check that {source.path} gives the classes that you mean"
                )
                return
