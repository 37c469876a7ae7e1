"""What solvers and QP back ends supply. Like a task, each is a class with optional ``Options``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

from spl_framework.core.arrays import BoolArray, FloatArray
from spl_framework.objective.anchors import Anchors
from spl_framework.objective.problem import Problem

CONVERGED = "converged"
ITERATION_LIMIT = "iteration limit"


@dataclass(frozen=True, eq=False)
class QPSolution:
    """A convex step's w, with every sample's slack against its anchor.

    Attributes
    ----------
    gap
        The step's objective at w less a proven lower bound on its minimum.
    status
        "converged" if the gap is within the tolerance, or else why the solve stopped.
    """

    w: FloatArray
    slacks: FloatArray
    gap: float
    status: str = CONVERGED


class ConvexSolve(Protocol):
    """Lives for a whole run, and may keep whatever makes its next step faster."""

    def solve(self, anchors: Anchors, sample_weights: FloatArray, tolerance: float) -> QPSolution:
        """Minimise ½‖w‖² + (C/n) Σ weightᵢ·ξᵢ, with ξ as ``problem.slacks(w, anchors)`` gives it."""


class QPBackEnd(Protocol):
    """Set the attribute ``supports_tight_bound = True`` if the solve is right when ``anchors.tight`` changes."""

    def start(self, problem: Problem) -> ConvexSolve: ...


@runtime_checkable
class SharesWeights(Protocol):
    """A solve that knows each sample's part of w. This allows leave-one-out imputation."""

    def share(self, row: int) -> FloatArray:
        """Sample `row`'s term of the last w. The terms add up to w."""


@runtime_checkable
class KeepsState(Protocol):
    """A solve that can be saved, so that a checkpoint resumes exactly."""

    def state(self) -> Mapping[str, Any]:
        """Nested dictionaries and lists of JSON values and arrays of numbers."""

    def restore(self, state: Mapping[str, Any]) -> None: ...


@dataclass(frozen=True, eq=False)
class Iteration:
    """What a solver reports after each iteration.

    Attributes
    ----------
    objective
        The true objective at w, over all samples.
    K, easy
        The self-pacing parameter and the samples trained on. None means that all were.
    anchors
        The latent values trained on.
    state
        Gives what the solver needs to carry on from here, as `KeepsState.state` does. It comes back as
        ``problem.saved``. Without it, a resumed run starts afresh from latent values imputed with w.
    """

    w: FloatArray
    objective: float
    stage: str = "descent"
    K: float | None = None
    easy: BoolArray | None = None
    anchors: Anchors | None = None
    state: Callable[[], Mapping[str, Any]] | None = None


Emit: TypeAlias = Callable[[Iteration], None]


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's best w. `status` is "converged", or else why it stopped."""

    w: FloatArray
    objective: float
    status: str = CONVERGED


class Solver(Protocol):
    """Set the attribute ``minimises = "likelihood"`` if the objective is EM's and not F.

    Set it to "trimmed" if the solver leaves samples out for good, as on a `TrimmedSearch`. Its answer is then its last
    iteration, and the samples outside that iteration's easy set are the model's suspects.
    """

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution: ...
