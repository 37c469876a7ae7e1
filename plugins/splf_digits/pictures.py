"""Image files, alone or in a folder for each class."""

from collections.abc import Iterator
from pathlib import Path

from spl_framework import InputError, warn
from spl_framework.files import IMAGE_SUFFIXES, check_class_folders, list_files, read_image
from splf_digits.stack import Stack, grey_images

_LONGEST_SIDE = 384


def read_picture(path: Path, name: str, label: str | None = None) -> Stack:
    pixels = read_image(path, "L", _LONGEST_SIDE).pixels
    return Stack(
        grey_images(pixels[None], path),
        [name],
        None if label is None else [label],
        f"put each image directly in a folder named after its class, as in FOLDER/7/{path.name}",
    )


def read_folder(folder: Path, needs_labels: bool) -> Iterator[tuple[Path, Stack]]:
    """Only FOLDER/CLASS/IMAGE has a label: deeper down, the class could be any of the folders on the way."""
    files = list_files(folder)
    pictures = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    others = [path.relative_to(folder).as_posix() for path in files if path.suffix.lower() not in IMAGE_SUFFIXES]
    if not pictures:
        advice = f"name one of its files instead ({', '.join(others[:6])})" if others else "add a folder for each class"
        raise InputError(f"the folder holds no image files; {advice}", folder)
    if skipped := [name for name in others if "/" in name]:
        warn(f"{folder}: passed over {len(skipped):,} file(s) of no known image format, such as {skipped[0]}")
    if needs_labels:
        check_class_folders(folder, pictures)
    for path in pictures:
        place = path.relative_to(folder)
        yield path, read_picture(path, place.as_posix(), place.parts[0] if len(place.parts) == 2 else None)
