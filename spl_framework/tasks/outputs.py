"""Metrics and formats, with the defaults for a task that has none of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spl_framework.core.samples import Format, Results
from spl_framework.files import csv_text
from spl_framework.registry.blame import blamed
from spl_framework.tasks.protocols import Scores, Writes


def metrics_of(task: Any, results: Results) -> dict[str, float]:
    with blamed("task", task, "metrics"):
        if isinstance(task, Scores):
            return {name: float(value) for name, value in task.metrics(results).items()}
        pairs = zip(results.samples, results.predictions, strict=True)
        return {"loss": float(np.mean([task.loss(sample.x, sample.y, guess.y, guess.h) for sample, guess in pairs]))}


def formats_of(task: Any) -> Sequence[Format]:
    with blamed("task", task, "formats"):
        return (
            task.formats() if isinstance(task, Writes) else [Format("csv", "Name, y, h and score.", _table, (".csv",))]
        )


def _table(results: Results) -> str:
    return csv_text(
        {
            "name": sample.name or number,
            "y": str(guess.y),
            "h": str(guess.h),
            "score": guess.score,
            **({"probability": max(share for _, share in guess.probabilities)} if guess.probabilities else {}),
        }
        for number, (sample, guess) in enumerate(zip(results.samples, results.predictions, strict=True), 1)
    )
