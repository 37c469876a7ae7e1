"""NumPy's files: one array, or an archive with the names that Keras, scikit-learn and numpy.savez give."""

import re
from pathlib import Path

from spl_framework import AnyArray, InputError
from spl_framework.files import plain_suffix, read_arrays
from splf_digits.stack import Stack, square_side, stack_of_arrays

_IMAGES = ("images", "image", "x", "data", "pixels", "arr0")
_LABELS = ("labels", "label", "y", "target", "targets", "arr1")
_IMAGES_IN_FILE_NAME = re.compile("images?|imgs?|x|data|pixels|features|digits|$")


def read_npz(path: Path, training: bool, with_labels: bool) -> Stack:
    """An archive that holds both splits gives its training images for training, and its test images otherwise."""
    found = read_arrays(path)
    if list(found) == ["arr_0"]:
        return _read_lone_array(path, found["arr_0"], with_labels)
    arrays = {_plain(name): array for name, array in found.items()}
    for split in ("train", "", "test") if training else ("test", "", "train"):
        if (images := _named(arrays, _IMAGES, split)) is not None:
            return stack_of_arrays(path, images, _named(arrays, _LABELS, split), "add an array called labels")
    raise InputError(
        f"none of its arrays ({', '.join(list(found)[:10]) or 'there are none'}) is called images or x; "
        "write it with numpy.savez(path, images=..., labels=...)",
        path,
    )


def _read_lone_array(path: Path, pixels: AnyArray, with_labels: bool) -> Stack:
    if pixels.ndim == 1:
        raise InputError(
            "this array has one dimension, as labels do; name the images, of shape (n, height, width)", path
        )
    labels = _labels_beside(path) if with_labels else None
    shape = pixels.shape
    if labels is None and pixels.ndim > 1 and shape[0] == shape[1] and shape[2:] != shape[:1]:
        if pixels.ndim == 2 and not square_side(shape[1]):
            pixels = pixels[None]
        elif pixels.ndim < 4:
            raise InputError(
                f"in shape {shape}, the first axis may not count images; save it as (images, height, width)",
                path,
            )
    word = re.search("images|^x|x$", stem := _stem(path), re.IGNORECASE)
    name = stem[: word.start()] + ("y" if len(word[0]) == 1 else "labels") + stem[word.end() :] if word else None
    return stack_of_arrays(path, pixels, labels, f"put {name or stem + '_labels'}.npy beside it")


def _labels_beside(path: Path) -> AnyArray | None:
    """labels.npy for images.npy, y_train.npy for X_train.npy, and NAME_labels.npy for any NAME.npy."""
    stem = _plain(_stem(path))
    words = _IMAGES_IN_FILE_NAME.finditer(stem)
    names = {stem[: word.start()] + label + stem[word.end() :] for word in words for label in _LABELS}
    files = (file for file in sorted(path.parent.iterdir()) if plain_suffix(file) in (".npy", ".npz"))
    beside = [file for file in files if _plain(_stem(file)) in names and not file.name.startswith(".")]
    if len(beside) > 1:
        raise InputError(f"both {beside[0].name} and {beside[1].name} may hold its labels; move one away", path)
    if not beside:
        return None
    arrays = list(read_arrays(beside[0]).values())
    if len(arrays) != 1:
        raise InputError(f"holds {len(arrays)} arrays; save the labels of {path.name} alone", beside[0])
    return arrays[0]


def _stem(path: Path) -> str:
    return re.sub(r"(\.np[yz])?(\.gz)?$", "", path.name, flags=re.IGNORECASE)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _named(arrays: dict[str, AnyArray], names: tuple[str, ...], split: str) -> AnyArray | None:
    return next((arrays[key] for name in names for key in (name + split, split + name) if key in arrays), None)
