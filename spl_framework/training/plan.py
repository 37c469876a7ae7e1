"""What is settled before training starts: the arguments, the fitted task and C."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework.core import limits
from spl_framework.core.errors import InputError
from spl_framework.core.samples import Sample
from spl_framework.execution.blas import one_blas_thread
from spl_framework.files.writing import check_writable
from spl_framework.registry.blame import blamed
from spl_framework.registry.catalogue import check_methods, origin_of, resolve
from spl_framework.tasks.near_misses import warn_of_near_misses
from spl_framework.tasks.protocols import ChoosesC, ChoosesSolver, Fits

DEFAULT_C = 100.0


@dataclass(frozen=True)
class Plan:
    """`train`'s arguments, but for the data and where it lives."""

    solver: Any = "spl-plus"
    qp: Any = "dual"
    C: float | None = None
    epsilon: float = 1e-3
    seed: int = 0
    restarts: int = 1
    time_limit: float | None = None
    checkpoint: Path | None = None
    resume: bool = False

    def checked(self) -> "Plan":
        """Refuse bad values, and make the solver and back end. It is quick, so call it before reading data."""
        C, limit = 1 if self.C is None else self.C, 1 if self.time_limit is None else self.time_limit
        for name, value, kind, least, most, advice in (
            ("C", C, Real, 1e-12, 1e12, "a number above 0, from 1e-12 to 1e12"),
            ("epsilon", self.epsilon, Real, 1e-12, 1 - 1e-12, "a number above 0 and below 1, such as 0.001"),
            ("the seed", self.seed, Integral, 0, math.inf, "a whole number from 0 up"),
            ("restarts", self.restarts, Integral, 1, math.inf, "a whole number from 1 up"),
            ("the time limit", limit, Real, 1e-300, math.inf, "seconds above 0"),
        ):
            if not (isinstance(value, kind) and least <= value <= most):
                shown = f"{value:g}" if isinstance(value, float) else repr(value)
                raise InputError(f"{name} cannot be {shown}; give {advice}")
        if self.resume and not self.checkpoint:
            raise InputError("there is nothing to resume from; add --checkpoint FILE")
        if self.checkpoint:
            check_writable(self.checkpoint)
            if self.checkpoint.exists() and not self.resume:
                raise InputError("this file exists; add --resume to carry on from it, or remove it", self.checkpoint)
        solver, qp = resolve("solver", self.solver), resolve("qp", self.qp)
        check_methods("solver", solver)
        check_methods("qp", qp)
        return replace(self, solver=solver, qp=qp, seed=int(self.seed), restarts=int(self.restarts))


def fit_task(task: Any, samples: Sequence[Sample]) -> Any:
    """A copy of the task, fitted to its training samples."""
    if not any(sample.weight for sample in samples):
        raise InputError("every sample has weight 0; give some a weight above 0")
    with blamed("task", task, "fit"), one_blas_thread():
        fitted = copy.copy(task)
        if isinstance(fitted, Fits):
            fitted.fit(samples)
        elif hasattr(fitted, "fit"):
            raise TypeError("a task with fit also needs state, restore and state_version, so that it can be saved")
    check_methods("task", fitted)
    warn_of_near_misses(fitted)
    with blamed("task", task, "n_features"):
        if not isinstance(length := fitted.n_features, int | np.integer) or length < 1:
            raise TypeError(f"it must be a whole number above 0, not {length!r}")
    if length > limits.MAX_FEATURES:
        raise InputError(f"the model has {length:,} weights, over the limit of {limits.MAX_FEATURES:,}; use fewer")
    return fitted


def choose_solver(task: Any, given: Any) -> Any:
    return given if given is not None else task.default_solver if isinstance(task, ChoosesSolver) else Plan.solver


def choose_C(task: Any, samples: Sequence[Sample], given: float | None) -> float:
    with blamed("task", task, "default_C"):
        C = given or origin_of("task", task).preset_C
        return float(C or (task.default_C(samples) if isinstance(task, ChoosesC) else DEFAULT_C))
