"""Folders of images: one for each class, or a data set in VOC's or YOLO's layout."""

import re
from collections.abc import Sequence
from pathlib import Path

from spl_framework import InputError, Source, warn
from spl_framework.files import check_class_folders, list_files, plain_suffix
from splf_objects.formats.marks import READABLE, UNREADABLE, Entry
from splf_objects.formats.sidecars import IMAGE_FOLDER, Sidecars, absolute

_LISTING = re.compile(r".*(coco|annotations?|instances).*\.(json|csv|xml)", re.IGNORECASE)
_ONE_SPLIT = re.compile(r"(train|val|valid|validation|test)\d*", re.IGNORECASE)


def folder_entries(source: Source, needs_labels: bool, sidecars: Sidecars) -> list[Entry]:
    files = list_files(source.path, READABLE | UNREADABLE)
    paths = [path for path in files if plain_suffix(path) in READABLE]
    if others := [path for path in files if plain_suffix(path) in UNREADABLE]:
        warn(f"passed over {len(others)} image(s) in other formats, such as {others[0]}; convert them to JPEG or PNG")
    if not paths:
        raise InputError("the folder holds no JPEG, PNG or WebP image; check the path", source.path)
    root = source.path
    if needs_labels and source.label is None:
        root, paths = _image_root(root, paths, sidecars)
        _check_classes(root, paths, sidecars)
    entries = []
    for path in paths:
        parts = path.relative_to(root).parts
        name = path if source.label else path.relative_to(source.path)
        entries.append(Entry(path, name.as_posix(), source.label or (parts[0] if len(parts) > 1 else None)))
    return entries


def unread_marks(source: Path, image: Path, sidecars: Sidecars) -> Path | None:
    """A file or folder near an image that seems to hold classes or boxes."""
    near = [image.with_suffix(".json"), *sidecars.mark_folders(absolute(image).parent.parent)]
    if source.is_dir():
        listings = [path for path in list_files(source, (".json", ".csv", ".xml")) if _LISTING.fullmatch(path.name)]
        near = [*listings, *sidecars.mark_folders(source), *near]
    return next((path for path in near if path.exists() and absolute(path) not in absolute(image).parents), None)


def _image_root(folder: Path, images: list[Path], sidecars: Sidecars) -> tuple[Path, list[Path]]:
    """Go down through folders such as JPEGImages or images/train, which hold a data set and are no class."""
    check_class_folders(folder, images)
    tops = sorted({folder / image.relative_to(folder).parts[0] for image in images})
    for top in tops:
        if IMAGE_FOLDER.fullmatch(top.name) or (len(tops) == 1 and _ONE_SPLIT.fullmatch(top.name)):
            inside = [image for image in images if top in image.parents]
            # Beside JPEGImages, VOC keeps masks that are images too.
            is_whole = len(tops) == 1 or sidecars.mark_folders(folder)
            if is_whole and any(map(sidecars.marks, inside)):
                return _image_root(top, inside, sidecars)
    return folder, images


def _check_classes(folder: Path, images: Sequence[Path], sidecars: Sidecars) -> None:
    places = [image.relative_to(folder).parts for image in images]
    if not (filled := {parts[0] for parts in places if len(parts) > 1}):
        return
    if stray := next((parts[0] for parts in places if len(parts) == 1), None):
        raise InputError("the image is in no class's folder; move it into one, or give LABEL=FOLDER", folder / stray)
    if name := next((name for name in sorted(filled) if name.lower() in ("images", "jpegimages")), None):
        listing = unread_marks(folder, images[0], sidecars)
        advice = f"give the COCO file or table itself (see {listing})" if listing else f"give {folder / name}"
        raise InputError(f"{name!r} is not a class, and its images have no VOC or YOLO files; {advice}", folder)
    for path in sorted(set(folder.iterdir()) - set(sidecars.mark_folders(folder))):
        if path.is_dir() and path.name not in filled and not path.name.startswith((".", "__", "@", "#", "$")):
            warn(f"{path} holds no JPEG, PNG or WebP image, so it is not a class")
