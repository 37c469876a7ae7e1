"""The training samples that a solver left out because their labels look wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework.core.arrays import BoolArray, FloatArray
from spl_framework.execution.dataset import Dataset
from spl_framework.files import csv_text
from spl_framework.registry.blame import blamed
from spl_framework.tasks.protocols import HasStrata

_COLUMNS = ("name", "label", "predicted", "loss")


@dataclass(frozen=True)
class Suspect:
    """A training sample that was left out.

    Attributes
    ----------
    row, name
        Its place among the training samples, from 0, and its name or else its number, from 1.
    label, predicted
        The y that it was given and the model's, as text.
    loss
        Its slack divided by its worst rival's loss. Above 1, the model prefers that rival to the label.
    """

    row: int
    name: str
    label: str
    predicted: str
    loss: float


def find_suspects(dataset: Dataset, w: FloatArray, left_out: BoolArray, doubts: FloatArray) -> list[Suspect]:
    rows = np.flatnonzero(left_out)
    guesses, samples = dataset.predict(w, False) if len(rows) else [], dataset.samples
    suspects = (
        Suspect(
            row, samples[row].name or str(row + 1), _text(samples[row].y), _text(guesses[row].y), float(doubts[row])
        )
        for row in rows.tolist()
    )
    return sorted(suspects, key=lambda suspect: -suspect.loss)


def count_by_class(dataset: Dataset, left_out: BoolArray) -> dict[str, Mapping[str, int]]:
    task = dataset.task
    if not isinstance(task, HasStrata):
        return {}
    with blamed("task", task, "stratum"):
        classes = [_text(task.stratum(sample.x, sample.y)) for sample in dataset.samples]
    gone = Counter(classes[row] for row in np.flatnonzero(left_out))
    return {name: {"left_out": gone[name], "samples": size} for name, size in sorted(Counter(classes).items())}


def suspects_csv(suspects: Sequence[Suspect]) -> str:
    records = ({**{name: getattr(each, name) for name in _COLUMNS}, "loss": round(each.loss, 4)} for each in suspects)
    return csv_text(records) or ",".join(_COLUMNS) + "\n"


def _text(y: Any) -> str:
    """A sequence, such as a sentence's tags, is written out whole."""
    y = y.tolist() if isinstance(y, np.ndarray) else y
    return " ".join(map(str, y)) if isinstance(y, list | tuple) else str(y)
