"""What the report says of the test data: which classes are confused, and the worst mistakes."""

from collections import Counter
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from spl_framework import BatchTask, HasStrata, Model, Results, Run, Sample
from spl_framework.execution.dataset import Dataset
from spl_framework.objective.oracle import Oracle
from spl_framework.registry.blame import blamed
from spl_framework.report.pages import clipped

_WORST = 50
_CLASSES = 20
_HEADING_LENGTH = 24
_OTHERS = object()


def describe_mistakes(model: Model, run: Run, test: Results) -> dict[str, Any]:
    """Mistakes are ranked by the task's loss. Among classes that is often 1 for all, so the slack breaks ties."""
    task, samples, guesses = model.task, test.samples, test.predictions
    pairs = [(sample.y, guess.y) for sample, guess in zip(samples, guesses, strict=True)]
    kinds = (str, np.bool_, Real if isinstance(task, HasStrata) else Integral)
    classes = all(isinstance(y, kinds) for pair in pairs for y in pair)
    rows = [row for row, (y, guess) in enumerate(pairs) if not classes or y != guess]
    with blamed("task", task, "loss"):
        losses = {row: float(task.loss(samples[row].x, *pairs[row], guesses[row].h)) for row in rows}
    slacks = {}
    if classes:
        # A class that training never saw has no score, and so no slack.
        trained = {sample.y for sample in run.samples}
        known = [row for row in rows if samples[row].y in trained]
        slacks = dict(zip(known, _slacks(model, [samples[row] for row in known]), strict=True))
    else:
        rows = [row for row in rows if losses[row] > 0]
    rows.sort(key=lambda row: (-losses[row], -slacks.get(row, np.inf)))
    worst = [
        {
            "number": row + 1,
            "name": clipped(samples[row].name),
            "answers": [clipped(y) for y in pairs[row]] if classes else [],
            "loss": losses[row],
            "slack": slacks.get(row),
        }
        for row in rows[:_WORST]
    ]
    return {"n": len(samples), "count": len(rows), "worst": worst, "matrix": _confusions(pairs) if classes else None}


def _slacks(model: Model, samples: Sequence[Sample]) -> list[float]:
    """A batch at a time, as in prediction, so that the features are never all in memory."""
    step = model.task.batch_size if isinstance(model.task, BatchTask) else len(samples) + 1
    slacks: list[float] = []
    for start in range(0, len(samples), step):
        with Dataset(model.task, samples[start : start + step]) as dataset:
            slacks += Oracle(dataset).ask(model.w, None, tight=False).slacks.tolist()
    return slacks


def _confusions(pairs: Sequence[tuple[Any, Any]]) -> dict[str, Any]:
    """Of many classes, those in the commonest confusions are shown, and the others share a row and a column."""
    counts = Counter(pairs)
    by_interest = sorted(counts, key=lambda pair: (pair[0] == pair[1], -counts[pair]))
    everyone = list(dict.fromkeys(y for pair in by_interest for y in pair))
    chosen = set(everyone[:_CLASSES])
    cells = Counter(tuple(y if y in chosen else _OTHERS for y in pair) for pair in pairs)
    shown = sorted(everyone[:_CLASSES], key=_numbers_in_order) + [_OTHERS] * (len(everyone) > _CLASSES)
    right = Counter(y if y in chosen else _OTHERS for y, guess in pairs if y == guess)
    # Mistakes are shaded against each other, or the diagonal would leave them all white.
    most = max((count for (y, guess), count in cells.items() if y != guess), default=1)
    rows = [
        {
            "name": f"{len(everyone) - _CLASSES:,} more" if y is _OTHERS else clipped(y, _HEADING_LENGTH),
            "title": "the other classes" if y is _OTHERS else clipped(y),
            "cells": [(cells[y, guess], 0 if y == guess else cells[y, guess] / most) for guess in shown],
            "total": sum(cells[y, guess] for guess in shown),
            "right": right[y],
            "pooled": y is _OTHERS,
        }
        for y in shown
    ]
    return {"rows": rows, "classes": len(everyone), "upright": any(len(str(row["name"])) > 4 for row in rows)}


def _numbers_in_order(y: Any) -> tuple[Any, ...]:
    if not isinstance(y, str):
        return 0, float(y)
    return (1, len(y), y) if y.isdecimal() else (2, y)
