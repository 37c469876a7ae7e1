"""What the report says of single samples: their classes, when they became easy, and which are hardest."""

import base64
import gzip
from collections import defaultdict
from numbers import Real
from typing import Any

import numpy as np

from spl_framework import HasStrata, Model, Run
from spl_framework.core.samples import Sample
from spl_framework.core.spool import picked
from spl_framework.files import csv_text
from spl_framework.report.pages import clipped
from spl_framework.report.progress import easy_from

_HARDEST = 50
_VISIBLE_LOSS = 0.0005
_CLASSES = 20
_SAVED_ROWS = 200_000
_SAVED_BYTES = 1_500_000


class SampleTables:
    def __init__(self, model: Model, run: Run) -> None:
        self.model, self.run = model, run
        self.easy_from = easy_from(run.history, len(run.samples))
        self.by_loss = np.argsort(-run.losses, kind="stable")
        # y is opaque. Only a name, or a number that the task treats as a class, is worth showing.
        kinds = (str, Real, np.bool_) if isinstance(model.task, HasStrata) else str
        self.labelled = all(isinstance(sample.y, kinds) for sample in run.samples)

    def hardest(self) -> list[dict[str, Any]]:
        rows = [row for row in self.by_loss[:_HARDEST].tolist() if self.run.losses[row] >= _VISIBLE_LOSS]
        samples = picked(self.run.samples, rows)
        entries = list(map(self._entry, rows, samples))
        if rows and self.labelled:
            for entry, guess in zip(entries, self.model.predict(samples), strict=True):
                entry["predicted"] = clipped(guess.y)
        return entries

    def classes(self) -> list[dict[str, Any]]:
        """How each class fared; nothing if there are many."""
        members = defaultdict(list)
        for row, sample in enumerate(self.run.samples if self.labelled else ()):
            members[clipped(sample.y)].append(row)
        if len(members) > _CLASSES:
            return []
        return [
            {
                "name": name,
                "count": len(rows),
                "never_hard": float(np.mean(self.easy_from[rows] == 1)),
                "loss": float(self.run.losses[rows].mean()),
            }
            for name, rows in sorted(members.items())
        ]

    def saved(self) -> dict[str, Any]:
        """A gzipped CSV table of all samples, hardest first, or of as many as fit in the page."""
        rows = self.by_loss[:_SAVED_ROWS].tolist()
        entries = list(map(self._entry, rows, picked(self.run.samples, rows)))
        while len(packed := gzip.compress(csv_text(entries).encode(errors="replace"), 6, mtime=0)) > _SAVED_BYTES:
            entries = entries[: len(entries) // 2]
        return {"count": len(entries), "gzip": base64.b64encode(packed).decode()}

    def _entry(self, row: int, sample: Sample) -> dict[str, Any]:
        first = int(self.easy_from[row])
        return {
            "number": row + 1,
            "name": clipped(sample.name),
            **({"label": clipped(sample.y)} if self.labelled else {}),
            "loss": float(f"{self.run.losses[row]:.4g}"),
            "easy_from": first if first <= len(self.run.history) else "never",
        }
