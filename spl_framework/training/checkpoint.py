"""A model file that also holds what a run needs to carry on."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework import __version__
from spl_framework.core.errors import InputError
from spl_framework.execution.dataset import Dataset
from spl_framework.files.archive import damaged, read_archive, write_archive
from spl_framework.files.inputs import not_an_input
from spl_framework.model.trained import Model, model_tree
from spl_framework.registry.catalogue import origin_of

# Raised whenever the saved state of a built-in solver or back end changes its meaning.
_STATE_VERSION = 3
# The share of a run's time that saving may take, so that quick iterations are not slowed by a large state.
_MOST_TIME_SAVING = 0.2


class Checkpoint:
    def __init__(self, path: Path, dataset: Dataset, settings: Mapping[str, Any]) -> None:
        origin = origin_of("task", dataset.task)
        self.path = path
        self.identity = _flat({"task": origin.name, "task_options": origin.options, **settings})
        self.fingerprint = _fingerprint(dataset)
        self.writer = [__version__, _STATE_VERSION]
        self.next_due = 0.0

    def save_if_due(self, snapshot: Callable[[], tuple[Model, Mapping[str, Any]]]) -> None:
        if (start := time.monotonic()) >= self.next_due:
            model, run = snapshot()
            own = {"writer": self.writer, "identity": self.identity, "fingerprint": self.fingerprint, "run": run}
            write_archive(self.path, {**model_tree(model), "checkpoint": own}, compress=False)
            self.next_due = start + (time.monotonic() - start) / _MOST_TIME_SAVING

    def load(self) -> Mapping[str, Any]:
        """The saved run or, if another version wrote it, only its ``w``."""
        with not_an_input():
            tree = read_archive(self.path)
        if "checkpoint" not in tree:
            raise InputError("this is a model and not a checkpoint; give --checkpoint another name", self.path)
        try:
            own = tree["checkpoint"]
            # A later version may have options that the checkpoint does not know.
            for key in (key for key in self.identity if key in own["identity"]):
                if own["identity"][key] != self.identity[key]:
                    raise self._foreign(f"with {key} = {own['identity'][key]}, not {self.identity[key]}")
            saved = own["fingerprint"]
            # Small features give small scores, which a fixed margin would not tell apart.
            margin = 1e-4 * np.abs(self.fingerprint).max(axis=1, keepdims=True).clip(max=1)
            if saved.shape != self.fingerprint.shape or not np.allclose(saved, self.fingerprint, 1e-4, margin):
                raise self._foreign("from other data")
            return own["run"] if own["writer"] == self.writer else {"w": tree["w"]}
        except (LookupError, TypeError, AttributeError) as error:
            raise damaged(self.path, error) from None

    def _foreign(self, how: str) -> InputError:
        return InputError(f"the checkpoint was made {how}; repeat that command, or choose another file", self.path)


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in json.loads(json.dumps(settings, default=str)).items():
        flat |= {f"{key}.{name}": item for name, item in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _fingerprint(dataset: Dataset) -> Any:
    """Samples are opaque, so they are told apart by how they score under a fixed, irregular w."""
    w = np.sin(np.arange(1.0, dataset.length + 1) ** 2 % 1009)
    scan = dataset.scan(w, dataset.all_rows, tight=False)
    highest = np.maximum((scan.rival_scores + scan.rival_losses).max(axis=1, initial=-np.inf), scan.truth.scores)
    return np.array([scan.truth.scores, highest, [sample.weight for sample in dataset.samples]], np.float32)
