"""Samples that occur twice. Only inputs are compared, since a copy may carry other labels."""

import marshal
from collections.abc import Iterator, Sequence
from itertools import chain
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray
from spl_framework.core.errors import warn
from spl_framework.core.samples import Sample
from spl_framework.core.spool import Spool
from spl_framework.registry.blame import blamed, sample_name
from spl_framework.tasks.protocols import HasRepeatKey

_SCALARS = frozenset({str, bytes, int, float, bool, type(None)})
_PROVENANCE = frozenset({"name", "names", "path"})


def warn_of_repeats(task: Any, data: Sequence[Sample], test: Sequence[Sample] = ()) -> None:
    both = chain(data, test)
    with blamed("task", task, "repeat_key"):
        keys = Spool.like(data, map(task.repeat_key, both) if isinstance(task, HasRepeatKey) else (s.x for s in both))
    try:
        hashes = _hashes(keys)
    except Exception:  # Inputs that cannot be taken apart are still good for training.
        return
    exempt = [row for row, key in enumerate(keys) if key is None]
    hashes[exempt] = exempt
    ordered = np.sort(hashes)
    if not (ordered[1:] == ordered[:-1]).any():
        return
    _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    first, rows, n = firsts[kinds], np.arange(len(hashes)), len(data)
    findings: list[str] = []
    for samples, start, found, what, others, others_start in (
        (test, n, (rows >= n) & (first < n), "test samples are also in the training data", data, 0),
        (data, 0, (rows < n) & (first < rows), "samples repeat an earlier one", data, 0),
        (test, n, (first >= n) & (first < rows), "test samples repeat an earlier one", test, n),
    ):
        if found.any():
            row = int(found.argmax())
            pair = f"{sample_name(samples, row - start)} is {sample_name(others, first[row] - others_start)}"
            findings.append(f"{found.sum():,} of {len(samples):,} {what}" + ("" if findings else f": {pair}"))
    warn("; ".join(findings) + ". Repeats distort the scores; look for copies or predictions among the data")


def _hashes(inputs: Sequence[Any]) -> AnyArray:
    """64 bits each, so that a million samples give a false repeat once in 30 million commands."""
    parts: dict[int, tuple[int, Any]] = {}

    def of_part(part: Any) -> int:
        """Many samples may share a part, such as their document. It is kept, so that its id stays its own."""
        if type(part) in _SCALARS or (type(part) is np.ndarray and part.size < 1000):
            return of(part)
        if (key := id(part)) not in parts:
            parts[key] = key, part  # What a cycle finds.
            parts[key] = of(part), part
        return parts[key][0]

    def of(value: Any) -> int:
        kind = type(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return hash((value.shape, value.tobytes()))
        if kind in _SCALARS or (kind in (list, tuple) and _SCALARS.issuperset(map(type, value))):
            return hash(marshal.dumps(value, 2))  # Python's own hashes of -1 and -2 are equal.
        if isinstance(value, type | FunctionType | BuiltinFunctionType | ModuleType):
            return id(value)
        if hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields"):
            value = {name: getattr(value, name) for name in getattr(kind, "_fields", None) or kind.__dataclass_fields__}
        if isinstance(value, dict):
            # Beside an array, a name or a path only says where that came from.
            skipped = _PROVENANCE if np.ndarray in map(type, value.values()) else ()
            return hash(frozenset((of(key), of_part(item)) for key, item in value.items() if key not in skipped))
        if not isinstance(value, list | tuple):
            # What pickle would store. Its iterators are new ones, so using them up harms no sample.
            value = [list(part) if isinstance(part, Iterator) else part for part in value.__reduce_ex__(4)]
        return hash(tuple(map(of_part, value)))

    all_text = {str, bytes, type(None)}.issuperset(map(type, inputs))
    return np.fromiter(map(hash if all_text else of, inputs), np.int64, len(inputs))
