"""MNIST's IDX files: two zero bytes, a type, the number of dimensions, their sizes, and the values."""

import math
import re
from pathlib import Path

import numpy as np

from spl_framework import AnyArray, InputError
from spl_framework.files import read_bytes

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(path: Path) -> bool:
    start = read_bytes(path, 4)
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _TYPES and start[3] > 0


def read_idx(path: Path) -> AnyArray:
    if not is_idx(path):
        raise InputError("this is not an IDX file; copy or download it again", path)
    _, _, kind, dimensions = read_bytes(path, 4)
    offset = 4 + 4 * dimensions
    header = read_bytes(path, offset)
    if len(header) < offset or dimensions > 4:
        raise InputError("the IDX header is cut or damaged; copy or download the file again", path)
    shape = np.frombuffer(header, ">u4", offset=4).tolist()
    size = offset + math.prod(shape) * np.dtype(_TYPES[kind]).itemsize
    content = read_bytes(path, size + 1)
    if len(content) != size:
        fault = "cut" if len(content) < size else "longer than its header says"
        raise InputError(f"the IDX file is {fault} ({size:,} bytes expected); copy or download it again", path)
    if size == offset:
        raise InputError("the IDX file holds no values; give another file", path)
    return np.frombuffer(content, _TYPES[kind], offset=offset).reshape(shape)


def labels_name(images: Path) -> str:
    """What the labels of an images file are called, in lower case and without ".gz"."""
    return re.sub("idx[34]", "idx1", images.name.lower().removesuffix(".gz").replace("images", "labels"))


def labels_beside(images: Path) -> Path | None:
    """The labels file, packed or not. Some archivers turn "-idx" into ".idx", so punctuation is ignored."""
    wanted = _letters(labels_name(images))
    if wanted == _letters(images.name):
        return None
    return min(
        (path for path in images.parent.iterdir() if _letters(path.name) == wanted and path.is_file()), default=None
    )


def _letters(name: str) -> str:
    return re.sub(r"[-._]", "", name.lower().removesuffix(".gz"))
