"""NumPy archives, under the names that Keras, scikit-learn and numpy.savez give their arrays."""

import re
from pathlib import Path

from spl_framework import AnyArray, InputError
from spl_framework.files import read_arrays
from splf_digits.stack import Stack, stack_of_arrays

_IMAGES = ("images", "image", "x", "data", "pixels", "arr0")
_LABELS = ("labels", "label", "y", "target", "targets", "arr1")


def read_npz(path: Path, training: bool) -> Stack:
    """An archive that holds both splits gives its training images for training, and its test images otherwise."""
    found = read_arrays(path)
    arrays = {re.sub(r"[\W_]", "", name.lower()): array for name, array in found.items()}
    for split in ("train", "", "test") if training else ("test", "", "train"):
        if (images := _named(arrays, _IMAGES, split)) is not None:
            return stack_of_arrays(path, images, _named(arrays, _LABELS, split), "add an array called labels")
    raise InputError(
        f"none of its arrays ({', '.join(list(found)[:10]) or 'there are none'}) is called images or x; "
        "write it with numpy.savez(path, images=..., labels=...)",
        path,
    )


def _named(arrays: dict[str, AnyArray], names: tuple[str, ...], split: str) -> AnyArray | None:
    return next((arrays[key] for name in names for key in (name + split, split + name) if key in arrays), None)
