"""The record of a training run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from spl_framework.core.arrays import BoolArray, FloatArray
from spl_framework.core.samples import Sample


@dataclass(frozen=True)
class Step:
    """One iteration of a solver.

    Attributes
    ----------
    K
        The self-pacing parameter: a sample is easy when (C/n)·ξ ≤ 1/K. None while all samples are in.
    easy
        Which samples the iteration trained on.
    passes, seconds
        Oracle passes and time since training began.
    notes
        What the task's ``summarise`` recorded of this iteration.
    """

    stage: str
    objective: float
    K: float | None
    easy: BoolArray
    passes: float
    seconds: float
    notes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """A finished run, as a task sees it when it summarises or draws it.

    Attributes
    ----------
    losses
        Each sample's slack under w (after EM, its negative log-likelihood).
    latents
        ``latents(rows)`` gives those samples' best h for their true y under w. ``latents(rows, t)`` gives the
        ones that iteration t trained on. It makes a Python call per row, so ask only for the rows you need.
    summary
        The values that ``summarise`` gave; empty during that call.
    seconds, baseline
        The time that training took, and the objective at w = 0.
    """

    w: FloatArray
    samples: Sequence[Sample]
    history: Sequence[Step]
    losses: FloatArray
    latents: Callable[..., list[Any]]
    summary: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    baseline: float = 0.0


@dataclass(frozen=True)
class Summary:
    """What a task has to say of a run, as JSON values. It is saved with the model.

    Attributes
    ----------
    values
        Shown under ``summary`` in ``--json``. The terminal shows those that are a number or a string.
    steps
        Empty, or the notes for each iteration of the history.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    steps: Sequence[Mapping[str, Any]] = ()
