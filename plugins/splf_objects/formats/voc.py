"""PASCAL VOC: an XML file for each image, and lists of images in ImageSets."""

from pathlib import Path

from lxml import etree

from spl_framework import InputError
from spl_framework.files import read_bytes, read_lines
from splf_objects.formats.marks import READABLE, Entry, Mark, existing, is_set, number

_CORNERS = ("bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax")
_MAX_BYTES = 2**24


def voc_marks(path: Path) -> list[Mark]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(read_bytes(path, _MAX_BYTES).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"cannot be read as PASCAL VOC XML ({error.msg}); fix or remove it", path) from None
    width, height = (number(root.findtext(tag) or 0, tag, path) for tag in ("size/width", "size/height"))
    marks = []
    for item in root.findall("object"):
        xmin, ymin, xmax, ymax = (number(item.findtext(tag, ""), tag, path) for tag in _CORNERS)
        name, difficult = item.findtext("name", "").strip(), is_set(item.findtext("difficult"))
        # VOC counts pixels from 1 and includes both ends.
        marks.append(Mark(name, (xmin - 1, ymin - 1, xmax, ymax), path, None, difficult, (width, height)))
    return marks


def image_set(path: Path) -> list[Entry]:
    """The images of a file such as ImageSets/Main/train.txt."""
    folder = path.resolve().parents[2] / "JPEGImages"
    entries = {}
    for line, text in enumerate(read_lines(path), 1):
        if not (stem := text.strip()):
            continue
        image = next(filter(None, (existing(folder, stem + end) for end in (".jpg", *sorted(READABLE)))), None)
        if image is None:
            raise InputError(
                f"JPEGImages has no image {stem[:200]!r}; give a list with one name a line, such as train.txt",
                path,
                line,
            )
        entries[stem] = Entry(image, stem + image.suffix)
    return list(entries.values())
