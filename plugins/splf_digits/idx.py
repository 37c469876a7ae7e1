"""MNIST's IDX files: two zero bytes, a type, the number of dimensions, their sizes, and the values."""

import math
import re
from pathlib import Path

import numpy as np

from spl_framework import AnyArray, InputError
from spl_framework.files import read_bytes
from splf_digits.stack import Stack, stack_of_arrays

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(path: Path) -> bool:
    start = read_bytes(path, 4)
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _TYPES and start[3] > 0


def read_idx(path: Path) -> Stack:
    pixels = _read_array(path)
    if pixels.ndim == 1:
        raise InputError("this file holds labels; name the images file, and its labels are found beside it", path)
    name = re.sub("idx[234]", "idx1", path.name.lower().removesuffix(".gz").replace("images", "labels"))
    if _letters(name) == _letters(path.name):
        return stack_of_arrays(path, pixels, None, "name it NAME-images, and put NAME-labels beside it")
    beside = [file for file in path.parent.iterdir() if _letters(file.name) == _letters(name) and file.is_file()]
    labels = _read_array(min(beside)) if beside else None
    return stack_of_arrays(path, pixels, labels, f"put {name} or {name}.gz beside it")


def _read_array(path: Path) -> AnyArray:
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


def _letters(name: str) -> str:
    """Either file may be packed, and some archivers turn "-idx" into ".idx"."""
    return re.sub(r"[-._]", "", name.lower().removesuffix(".gz"))
