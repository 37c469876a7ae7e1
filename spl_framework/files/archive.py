"""The model file's container: one zip of a JSON document and the ``.npy`` arrays that it refers to."""

import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework.core import limits
from spl_framework.core.arrays import AnyArray
from spl_framework.core.errors import InputError
from spl_framework.files.streams import ZIP_FAULTS, arrays_in, open_member
from spl_framework.files.writing import replacing

FORMAT = "spl-framework model"
FORMAT_VERSION = 1
_DOCUMENT = "model.json"
_MAX_DOCUMENT_BYTES = 256 * 2**20


def write_archive(path: Path, tree: Mapping[str, Any], compress: bool = True) -> None:
    """`tree` is nested dictionaries and lists of JSON values and arrays."""
    arrays: dict[str, AnyArray] = {}
    document = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **_packed(tree, arrays)}).encode()
    _check_size(path, sum(array.nbytes for array in arrays.values()) + _MAX_DOCUMENT_BYTES, len(document))
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as file, zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        with archive.open(_DOCUMENT, "w") as member:
            member.write(document)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError("no such file; give a model that `splf train --out` wrote", path)
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = sum(member.file_size for member in archive.infolist())
            member = archive.getinfo(_DOCUMENT)
            _check_size(path, sizes, member.file_size)
            with open_member(archive, member) as file:
                document = json.loads(file.read(member.file_size))  # Without a size, a false one bounds nothing.
            if document["format"] != FORMAT:
                raise ValueError("it has another format")
            if document["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"the model has format version {document['format_version']}, and this release reads up to "
                    f"{FORMAT_VERSION}; upgrade spl-framework",
                    path,
                )
            return _unpacked(document, arrays_in(archive))
    except InputError:
        raise
    except (*ZIP_FAULTS, KeyError, TypeError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, error: Exception) -> InputError:
    return InputError(
        f"this is not a model file, or it is damaged ({type(error).__name__}: {error}); "
        "give one that `splf train --out` wrote",
        path,
    )


def _packed(value: Any, arrays: dict[str, AnyArray]) -> Any:
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays[name := f"arrays/{len(arrays)}"] = value
        return {"$array": name}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": repr(value)}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        # Keys may be users' text, so a dollar sign of theirs is doubled.
        return {"$" * key.startswith("$") + key: _packed(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_packed(item, arrays) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"{value!r:.60} is neither JSON (with strings as keys) nor an array of numbers")


def _unpacked(value: Any, arrays: Mapping[str, AnyArray]) -> Any:
    if isinstance(value, list):
        return [_unpacked(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$float" in value:
        return float(value["$float"])
    return {key.removeprefix("$"): _unpacked(item, arrays) for key, item in value.items()}


def check_storable(value: Any) -> None:
    _packed(value, {})


def _check_size(path: Path, total: int, document: int) -> None:
    if total > limits.MAX_MODEL_BYTES:
        raise InputError(
            f"the model is over the limit of {limits.MAX_MODEL_BYTES:,} bytes unpacked; use fewer features or, for a "
            "checkpoint, a smaller --qp dual:memory",
            path,
        )
    if document > _MAX_DOCUMENT_BYTES:
        raise InputError(
            f"the model's JSON is over the limit of {_MAX_DOCUMENT_BYTES:,} bytes; have the task keep its large "
            "values in NumPy arrays",
            path,
        )
