"""Showing and comparing values whose types only the plugin knows."""

import dataclasses
import itertools
import reprlib
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray

_MAX_PARTS = 2000
_MAX_CHARACTERS = 300
_ATOMS = (str, bytes, int, float, complex, np.generic, range, type(None))


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxdict = 16
        self.maxstring = self.maxother = _MAX_CHARACTERS

    def repr_ndarray(self, array: AnyArray, level: int) -> str:
        if array.size > 60:
            return f"<{array.dtype} array of shape {array.shape}>"
        return self.repr1(array.tolist(), level)

    def repr_float(self, value: float, level: int) -> str:
        return number(value)

    def repr_instance(self, value: Any, level: int) -> str:
        if isinstance(value, np.generic):
            return self.repr1(value.item(), level)
        if level > 0 and (fields := _named_parts(value)):
            return f"{type(value).__name__}({', '.join(f'{k}={self.repr1(v, level - 1)}' for k, v in fields.items())})"
        return super().repr_instance(value, level)


def brief(value: Any) -> str:
    text = " ".join(_Brief().repr(value).split())
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + "..."


def number(value: float) -> str:
    return f"{value + 0.0:.6g}"


def brief_weights(w: FloatArray) -> str:
    present = np.flatnonzero(w)
    if not len(present):
        return "all 0"
    listed = ", ".join(f"w[{index}] = {number(w[index])}" for index in present[:8])
    if len(present) > 8:
        return f"{listed}, and {len(present) - 8:,} more that are not 0"
    return listed + "; the rest are 0" * (len(present) < len(w))


def snapshot(values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of each part of the values, under a path such as ``x.rows[2]``. Private attributes may hold caches."""
    parts: dict[str, Any] = {}
    waiting, seen = deque(values.items()), set()
    while waiting and len(parts) < _MAX_PARTS:
        path, value = waiting.popleft()
        if isinstance(value, _ATOMS):
            parts[path] = value
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            parts[path] = value.copy()
        elif isinstance(value, set | frozenset):
            parts[path] = frozenset(value)
        elif hasattr(value, "tocsr"):
            canonical = value.tocsr(copy=True)
            canonical.sum_duplicates()
            parts[f"{path}.data"], parts[f"{path}.indices"] = canonical.data, canonical.indices
        elif isinstance(value, tuple) or id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, list | tuple | dict):
                parts[f"len({path})"] = len(value)
            waiting.extend(itertools.islice(_children(path, value), _MAX_PARTS))
    return parts


def first_change(before: Mapping[str, Any], after: Mapping[str, Any]) -> tuple[str, str, str] | None:
    """The path, old value and new value of the first part that differs between two snapshots."""
    for path, old in before.items():
        new = after.get(path, old)
        if isinstance(old, np.ndarray) and isinstance(new, np.ndarray) and old.shape == new.shape:
            if (differs := (old != new) & ((old == old) | (new == new))).any():
                index = np.unravel_index(differs.argmax(), old.shape)
                return f"{path}[{', '.join(map(str, index))}]", brief(old[index]), brief(new[index])
        elif isinstance(old, np.ndarray) or isinstance(new, np.ndarray) or (old != new and old == old):
            return path, brief(old), brief(new)
    return None


def same(first: Any, second: Any) -> bool:
    """Whether two values are known to be equal, part for part."""
    if first is second:
        return True
    one, other = snapshot({"": first}), snapshot({"": second})
    return 0 < len(one) < _MAX_PARTS and one.keys() == other.keys() and first_change(one, other) is None


def _children(path: str, value: Any) -> Iterable[tuple[str, Any]]:
    if fields := _named_parts(value):
        return ((f"{path}.{name}", part) for name, part in fields.items())
    if isinstance(value, dict):
        return ((f"{path}[{key!r}]", part) for key, part in value.items())
    if isinstance(value, list | tuple):
        return ((f"{path}[{index}]", part) for index, part in enumerate(value))
    return ((f"{path}.{name}", part) for name, part in getattr(value, "__dict__", {}).items() if name[0] != "_")


def _named_parts(value: Any) -> dict[str, Any]:
    """The fields of a dataclass or named tuple, without those that are marked as no part of its value."""
    if dataclasses.is_dataclass(type(value)):
        names = [field.name for field in dataclasses.fields(value) if field.compare and field.name[0] != "_"]
        return {name: getattr(value, name) for name in names}
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else {}
