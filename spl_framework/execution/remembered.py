"""Each sample's latest feature vectors, so that a task with no batch is not asked for one twice."""

import pickle
from collections import defaultdict
from typing import Any

import numpy as np

# The data has at most 32 such shards, so this comes to 256 MB.
_BYTES_PER_SHARD = 8 * 2**20
_VECTORS_PER_SAMPLE = 8
# What Python spends on an entry beyond its numbers.
_DENSE_OVERHEAD, _SPARSE_OVERHEAD = 300, 1000


def key_of(pair: Any) -> bytes | None:
    """y and h need be neither hashable nor comparable, so their pickle stands for them, if they have one."""
    try:
        return pickle.dumps(pair, pickle.HIGHEST_PROTOCOL)
    except Exception:
        return None


class RememberedVectors:
    """A sample only ever displaces its own vectors. Passes go round the samples, so one queue would lose them all."""

    def __init__(self) -> None:
        self.room = _BYTES_PER_SHARD
        self._by_row: dict[int, dict[bytes | None, tuple[Any, int]]] = defaultdict(dict)

    def get(self, row: int, key: bytes | None) -> Any:
        own = self._by_row[row]
        if (entry := own.pop(key, None)) is None:
            return None
        own[key] = entry
        return entry[0]

    def add(self, row: int, key: bytes | None, vector: Any) -> None:
        own = self._by_row[row]
        if key is None or key in own:
            return
        if hasattr(vector, "tocsr"):
            size = len(key) + 16 * vector.nnz + _SPARSE_OVERHEAD
        else:
            vector = np.array(vector)  # A view would keep all that it was cut from.
            size = len(key) + vector.nbytes + _DENSE_OVERHEAD
        while own and (size > self.room or len(own) >= _VECTORS_PER_SAMPLE):
            self.room += own.pop(next(iter(own)))[1]
        if size <= self.room:
            own[key], self.room = (vector, size), self.room - size
