"""A `StructuredBatch` in the engine's form, in which the candidates are the codes."""

from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray, IntArray
from spl_framework.execution.per_sample import opaque
from spl_framework.tasks.batches import Choices, Scan
from spl_framework.tasks.structured import StructuredBatch, StructuredScan, Structures


class StructuredAdapter:
    def __init__(self, batch: StructuredBatch, finds_rivals: bool) -> None:
        self.batch, self.finds_rivals = batch, finds_rivals

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        scan = self.batch.scan(w, rows)
        if not isinstance(scan, StructuredScan):
            raise TypeError(f"it must return a StructuredScan, not a {type(scan).__name__}")
        rivals, losses = _choices(scan.rivals), np.asarray(scan.losses)
        if not rivals.codes.shape == rivals.scores.shape == losses.shape == rows.shape:
            raise ValueError(f"it must give one rival, score and loss for each of the {len(rows)} rows asked for")
        if self.finds_rivals and ((losses == 0) & (rivals.scores > -np.inf)).any():
            raise ValueError("a rival has no loss; give the answers of rival_inference here too, or remove that method")
        return Scan(_choices(scan.truth), rivals.codes[:, None], rivals.scores[:, None], losses[:, None])

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        return _choices(self.batch.predict(w, rows))

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        return self.batch.features(rows, codes.tolist())


def _choices(found: Structures) -> Choices:
    if not isinstance(found, Structures):
        raise TypeError(f"candidates and their scores must come as Structures, not as a {type(found).__name__}")
    return Choices(opaque(found.candidates, len(found.candidates)), np.asarray(found.scores))
