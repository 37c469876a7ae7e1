"""Photos with their classes and true boxes, from any layout."""

import hashlib
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from spl_framework import InputError, Reading, Sample, Source, warn
from spl_framework.files import LoadedImage, check_class_folders, plain_suffix, read_bytes, read_image
from splf_objects.classes import give_classes, own_marks, usable
from splf_objects.feature_files import FeatureFile
from splf_objects.formats.coco import coco_entries
from splf_objects.formats.folders import folder_entries
from splf_objects.formats.marks import READABLE, UNREADABLE, Entry, Mark, box_of, existing
from splf_objects.formats.sidecars import Sidecars, absolute
from splf_objects.formats.tables import table_entries
from splf_objects.formats.voc import image_set
from splf_objects.labels import Spellings, label_key
from splf_objects.options import Options
from splf_objects.photos import NONE, Photo, TrueObject

LONGEST_SIDE = 320
LONGEST_SIDE_FOR_BACKBONE = 280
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


@dataclass
class _Picture:
    """An image's pixels, and for each of its classes the entry that gave it."""

    entry: Entry
    image: LoadedImage
    classes: dict[str, Entry] = field(default_factory=dict)


def read_photos(reading: Reading, options: Options, classes: Sequence[str]) -> list[Sample[Photo, str | None]]:
    """A sample for each class of each photo. For prediction, one for each photo, with any classes that are known."""
    predicting, sidecars, spellings = reading.purpose == "predict", Sidecars(), Spellings(classes, options)
    entries = []
    for source in reading.sources:
        if not (listed := _entries(source, not predicting, sidecars, options)):
            raise InputError("the file lists no image; add some", source.path)
        if predicting:
            _guard_marks(source, listed, sidecars)
            _give_known_classes(source, listed, sidecars, spellings, options, classes)
        else:
            give_classes(listed, sidecars, spellings)
        entries += listed if predicting else usable(source, listed, sidecars, bool(options.backbone))
    if len(entries) > MAX_IMAGES:
        raise InputError(f"{len(entries):,} images are over the limit of {MAX_IMAGES:,} a command; give fewer")
    if reading.purpose == "train":
        _check_background(options.background, entries, spellings)
    feature_file = None if options.features is None else FeatureFile(Path(options.features).expanduser())
    # Two folders or tables may each have an IMG_0001.JPG, and then only paths tell the photos apart.
    names_clash = len({entry.name for entry in entries}) < len(entries)
    samples: list[Sample[Photo, str | None]] = []
    for picture in _pictures(entries, spellings, bool(options.backbone), classes if predicting else None):
        entry, image, labels = picture.entry, picture.image, spellings.without_background(picture.classes)
        name = entry.path.as_posix() if names_clash else entry.name
        cells = None if feature_file is None else feature_file.cells(entry.path, entry.name)
        photo = Photo(image.pixels, image.width, image.height, entry.path.absolute(), cells)
        if predicting:
            samples.append(Sample(replace(photo, other_classes=tuple(labels[1:])), next(iter(labels), None), name=name))
            continue
        group = entry.path.absolute().as_posix() if len(labels) > 1 else None
        for label, labelled in zip(labels, _with_boxes(photo, picture, labels, spellings), strict=True):
            samples.append(Sample(labelled, label, name=name, group=group))
    return samples


def _pictures(
    entries: Sequence[Entry], spellings: Spellings, has_backbone: bool, known: Sequence[str] | None
) -> list[_Picture]:
    """With a backbone, copies of an image under different classes are one photo. `known` limits those classes."""
    pictures = []
    first_copies: dict[object, _Picture] = {}
    for entry in entries:
        image = read_image(entry.path, "RGB", LONGEST_SIDE_FOR_BACKBONE if has_backbone else LONGEST_SIDE)
        picture = _Picture(entry, image, dict.fromkeys(map(spellings.of, entry.classes), entry))
        if has_backbone and (known is None or not picture.classes.keys().isdisjoint(known)):
            key = image.width, image.height, hashlib.blake2b(image.pixels.tobytes()).digest()
            first = first_copies.setdefault(key, picture)
            if first.classes.keys().isdisjoint(picture.classes):
                if NONE in first.classes or NONE in picture.classes:
                    warn(
                        f"{first.entry.path} and {entry.path} are one photo, so it is not taken for a background photo"
                    )
                first.classes |= picture.classes
                continue
        pictures.append(picture)
    return pictures


def _with_boxes(photo: Photo, picture: _Picture, labels: Sequence[str], spellings: Spellings) -> list[Photo]:
    """The photo for each of its classes."""

    def objects(marks: Sequence[Mark]) -> list[TrueObject]:
        boxes = ((mark, box_of(mark, picture.image, picture.entry.name)) for mark in marks)
        return [TrueObject(mark.name, box, mark.difficult) for mark, box in boxes if box]

    own = {label: _marks_of(picture.classes[label], label, spellings) for label in labels}
    taken = {label_key(mark.name) for marks in own.values() for mark in marks}
    others: list[TrueObject] = []
    for mark in picture.entry.marks:
        if label_key(mark.name) not in taken:
            with suppress(InputError):  # A fault in the box of an object that is not asked for stops nothing.
                others += objects([mark])
    photos = []
    for label, marks in own.items():
        marked = objects(marks)
        photos.append(
            replace(
                photo,
                true_boxes=tuple(each.box for each in marked if not each.difficult),
                difficult_boxes=tuple(each.box for each in marked if each.difficult),
                other_classes=tuple(other for other in labels if other != label),
                other_objects=tuple(others),
            )
        )
    return photos


def _marks_of(entry: Entry, label: str, spellings: Spellings) -> list[Mark]:
    return [] if spellings.is_background(label) else own_marks(entry, label)


def _check_background(background: str, entries: Sequence[Entry], spellings: Spellings) -> None:
    names = sorted({name for entry in entries for name in entry.classes})
    if label_key(background) not in ("", NONE) and not any(map(spellings.is_background, names)):
        raise InputError(f"option background names no class: {background!r}; give one of {', '.join(names[:20])}")


def _entries(
    source: Source, needs_labels: bool, sidecars: Sidecars, options: Options, may_lack_labels: bool = False
) -> list[Entry]:
    path, suffix = source.path, plain_suffix(source.path)
    if path.is_dir():
        entries = folder_entries(source, needs_labels, sidecars)
        if needs_labels and entries[0].label is None and (listing := _listing(path)):
            return _entries(Source(listing), needs_labels, sidecars, options)
        return entries
    if suffix in _NOT_DATA:
        raise InputError(_NOT_DATA[suffix], path)
    if suffix in READABLE | UNREADABLE:
        return [Entry(path, path.as_posix(), source.label)]
    if suffix == ".json" or (not suffix and read_bytes(path, 100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")):
        entries = coco_entries(path, needs_labels, may_lack_labels)
    elif suffix == ".txt" and path.resolve().parent.parent.name == "ImageSets":
        entries = image_set(path)
    else:
        return table_entries(source, needs_labels, may_lack_labels, bool(options.backbone))
    return [replace(entry, label=source.label) for entry in entries]


def _listing(folder: Path) -> Path | None:
    return next(filter(None, (existing(folder, name) for name in _ROBOFLOW_LISTINGS)), None)


def _give_known_classes(
    source: Source,
    entries: list[Entry],
    sidecars: Sidecars,
    spellings: Spellings,
    options: Options,
    classes: Sequence[str],
) -> None:
    """Prediction takes the same images whatever their labels, and goes on if those cannot be read."""
    is_folder = source.path.is_dir()
    if is_folder and source.label is None and _holds_splits(source.path, entries):
        for entry in entries:
            entry.label = None
    for entry in entries:
        entry.classes = [entry.label] if entry.label else []
    if source.label or options.known_classes is False:
        return

    def is_class(name: str | None) -> bool:
        return name is not None and (spellings.of(name) in classes or spellings.is_background(name))

    # A subfolder that is no class, such as images or 2024, leaves it to the annotation files.
    asked = {absolute(entry.path): entry for entry in entries if not (is_folder and is_class(entry.label))}
    listing = _listing(source.path) if is_folder else source.path
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about boxes, or have been given.
            if listing:
                labelled = _entries(Source(listing), True, sidecars, options, may_lack_labels=True)
            else:
                labelled = [Entry(entry.path, entry.name) for entry in asked.values()]
            give_classes(labelled, sidecars, spellings)
    except InputError as error:
        warn(f"the labels cannot be read, so classes may be predicted in their place: {error}")
        return
    for found in labelled:
        if found.classes and absolute(found.path) in asked:
            asked[absolute(found.path)].classes = found.classes


def _holds_splits(folder: Path, entries: Sequence[Entry]) -> bool:
    """Then a subfolder called train is not the class of that name."""
    try:
        check_class_folders(folder, [entry.path for entry in entries])
    except InputError:
        return True
    return False


def _guard_marks(source: Source, entries: list[Entry], sidecars: Sidecars) -> None:
    """Marks may go unread in prediction. Their files are opened all the same, so that no output may replace one."""
    listings = filter(None, (existing(source.path, name) for name in _ROBOFLOW_LISTINGS))
    own = (path for entry in entries for path, _ in sidecars.files(absolute(entry.path)))
    with suppress(InputError):
        for path in chain(listings, own):
            read_bytes(path, 1)
