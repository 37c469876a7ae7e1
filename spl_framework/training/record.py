"""What is kept of one restart while it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray
from spl_framework.core.best import Best
from spl_framework.core.history import Step
from spl_framework.execution.dataset import compact
from spl_framework.model.trained import steps_from, steps_tree
from spl_framework.objective.contracts import Iteration


@dataclass
class Record:
    """The best w so far, the history, and each iteration's latent values where the solver gave them."""

    best: Best = field(default_factory=Best)
    status: str = "running"
    history: list[Step] = field(default_factory=list)
    codes: list[AnyArray | None] = field(default_factory=list)

    def add(self, iteration: Iteration, n: int, passes: float, seconds: float) -> Step:
        self.best.offer(np.array(iteration.w, np.float64), iteration.objective)
        easy = np.ones(n, np.bool_) if iteration.easy is None else np.array(iteration.easy, np.bool_)
        K = None if iteration.K is None else float(iteration.K)
        self.codes.append(compact(iteration.anchors.codes) if iteration.anchors else None)
        self.history.append(Step(iteration.stage, float(iteration.objective), K, easy, passes, seconds))
        return self.history[-1]

    def tree(self) -> dict[str, Any]:
        # Without a batch the latent values are Python objects, which a model file never holds.
        codes = [None if codes is None or codes.dtype.hasobject else codes for codes in self.codes]
        return {**vars(self), "best": vars(self.best), "history": steps_tree(self.history), "codes": codes}

    @staticmethod
    def from_tree(tree: Mapping[str, Any]) -> "Record":
        return Record(**{**tree, "best": Best(**tree["best"]), "history": steps_from(tree["history"])})
