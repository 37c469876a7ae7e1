"""A `StructuredBatch` in the engine's form, in which the candidates are the codes."""

from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.execution.per_sample import opaque
from spl_framework.tasks.batches import Choices, Scan
from spl_framework.tasks.structured import StructuredBatch, Structures


class StructuredAdapter:
    def __init__(self, batch: StructuredBatch) -> None:
        self.batch = batch

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        scan = self.batch.scan(w, rows)
        rivals = _choices(scan.rivals)
        return Scan(
            _choices(scan.truth), rivals.codes[:, None], rivals.scores[:, None], np.asarray(scan.losses)[:, None]
        )

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        return _choices(self.batch.predict(w, rows))

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        return self.batch.features(rows, codes.tolist())


def _choices(found: Structures) -> Choices:
    return Choices(opaque(found.candidates, len(found.candidates)), np.asarray(found.scores))
