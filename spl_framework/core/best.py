"""The best model so far. No objective here falls at every step, so the last model is not the answer."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass
class Best:
    model: Any = None
    objective: float = math.inf

    def offer(self, model: Any, objective: float) -> None:
        if objective < self.objective:
            self.model, self.objective = model, float(objective)
