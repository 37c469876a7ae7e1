"""What a task supplies: one required protocol, and a small one for each optional ability.

A task's class is called with an instance of its ``Options`` dataclass, or with nothing if it has none.
The first line of its docstring is its description.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from spl_framework.core.arrays import FloatArray
from spl_framework.core.generics import H, H_co, H_contra, X_co, X_contra, Y, Y_co, Y_contra
from spl_framework.core.history import Run, Summary
from spl_framework.core.samples import Format, Preset, Reading, Results, Sample
from spl_framework.tasks.views import TableView, View


class Task(Protocol[X_contra, Y, H]):
    """The mathematics of a latent structural SVM, for one sample. No method may change its arguments."""

    @property
    def n_features(self) -> int:
        """The length of w."""

    def joint_feature(self, x: X_contra, y: Y, h: H) -> Any:
        """Φ(x, y, h): a 1-D NumPy array, or a SciPy sparse vector or single row."""

    def latent_inference(self, w: FloatArray, x: X_contra, y: Y) -> H:
        """The h with the highest w·Φ(x, y, h)."""

    def loss_augmented_inference(self, w: FloatArray, x: X_contra, y: Y) -> tuple[Y, H]:
        """The (y', h) with the highest w·Φ(x, y', h) + Δ(y, y', h)."""

    def loss(self, x: X_contra, y: Y, y_pred: Y, h_pred: H) -> float:
        """Δ(y, y_pred, h_pred): never negative, and 0 for the true y."""

    def predict(self, w: FloatArray, x: X_contra) -> tuple[Y, H]:
        """The (y, h) with the highest w·Φ(x, y, h)."""

    def initial_latent(self, x: X_contra, y: Y, rng: np.random.Generator) -> H:
        """A first h, before there is a w."""


@runtime_checkable
class FindsRival(Protocol[X_contra, Y, H_co]):
    """A task that can leave the true y out of loss-augmented inference. This allows the tight bound."""

    def rival_inference(self, w: FloatArray, x: X_contra, y: Y) -> tuple[Y, H_co] | None:
        """The best (y', h) by score plus loss among those with a loss above 0, or None if there is none."""


@runtime_checkable
class ListsCandidates(Protocol[X_contra, Y, H_co]):
    """A task that can list its (y, h). This allows EM, and checks by brute force."""

    def outputs(self, x: X_contra) -> Iterable[Y]:
        """Every y that could be predicted for x."""

    def latents(self, x: X_contra, y: Y) -> Iterable[H_co]:
        """Every h that goes with x and y."""


@runtime_checkable
class Validates(Protocol[X_contra, Y_contra, H_contra]):
    def is_valid(self, x: X_contra, y: Y_contra, h: H_contra) -> bool:
        """Whether h is a latent value that x and y allow."""


@runtime_checkable
class Fits(Protocol[X_contra, Y_contra]):
    """A task that learns something from its training data before w: class names, a PCA, a vocabulary."""

    state_version: int

    def fit(self, samples: Sequence[Sample[X_contra, Y_contra]]) -> None:
        """Set attributes from the training samples. The engine calls it on a shallow copy of the task."""

    def state(self) -> Mapping[str, Any]:
        """What ``fit`` found, for the model file. Each value is JSON or an array of numbers."""

    def restore(self, state: Mapping[str, Any], version: int) -> None:
        """Take back a saved state. ``version`` is the ``state_version`` that wrote it, never a later one."""


@runtime_checkable
class Reads(Protocol[X_co, Y_co]):
    def read(self, reading: Reading) -> Sequence[Sample[X_co, Y_co | None]]:
        """Turn files into samples, or raise `InputError`. Training data is read before ``fit``."""


@runtime_checkable
class HasDemo(Protocol[X_co, Y_co]):
    def demo(self, rng: np.random.Generator) -> Sequence[Sample[X_co, Y_co]]:
        """Generate a small labelled data set. It is called once for training and once for testing."""


@runtime_checkable
class Scores(Protocol[X_contra, Y_contra, H_contra]):
    def metrics(self, results: Results[X_contra, Y_contra, H_contra]) -> Mapping[str, float]:
        """Named figures, the main one first. Without it the engine reports the mean ``loss``."""


@runtime_checkable
class Writes(Protocol):
    def formats(self) -> Sequence[Format]:
        """The ways to write results, the default first. Without it the engine writes a CSV table."""


@runtime_checkable
class HasPresets(Protocol):
    presets: Mapping[str, Preset]


@runtime_checkable
class ChoosesC(Protocol[X_contra, Y_contra]):
    def default_C(self, samples: Sequence[Sample[X_contra, Y_contra]]) -> float:
        """The C to use when neither the user nor a preset gives one. Without it, C is 100."""


@runtime_checkable
class ChoosesSolver(Protocol):
    default_solver: str
    """The solver to use when the user names none. Without it, that is ``spl-plus``."""


@runtime_checkable
class HasStrata(Protocol[X_contra, Y_contra]):
    def stratum(self, x: X_contra, y: Y_contra) -> Hashable:
        """The sample's class, for balancing the easy set and the folds."""


@runtime_checkable
class HasRepeatKey(Protocol[X_contra, Y_contra]):
    def repeat_key(self, sample: Sample[X_contra, Y_contra]) -> object:
        """What a copy would share with the sample, or None to compare it with no other. Without it, x is compared."""


@runtime_checkable
class ObservesLatents(Protocol[X_contra, Y_contra]):
    def is_fully_observed(self, x: X_contra, y: Y_contra) -> bool:
        """Whether y leaves h one value only. If that holds for every sample, training is one convex step."""


@runtime_checkable
class StartsBatches(Protocol):
    def starting_codes(self, batch: Any) -> Any:
        """The codes of what ``initial_latent`` would give for one of the task's batches, or None to have it called."""


@runtime_checkable
class ProposesMoves(Protocol):
    def moves(self, w: FloatArray) -> Sequence[FloatArray]:
        """Weights near w that descent cannot reach, such as a motif shifted by one position.

        The solver imputes latent values from each, trains on, and keeps the result if it is better.
        """


@runtime_checkable
class Summarises(Protocol):
    def summarise(self, run: Run) -> Summary:
        """Say what was learnt. It is called once, after training."""


@runtime_checkable
class TabulatesSummary(Protocol):
    def summary_table(self, summary: Mapping[str, Any]) -> TableView:
        """A few rows of text and numbers, which ``splf train`` prints with their caption."""


@runtime_checkable
class Draws(Protocol):
    def views(self, run: Run) -> Sequence[View]:
        """The task's own part of the report."""


@runtime_checkable
class DrawsSamples(Protocol):
    def sample_views(self, run: Run, captions: Sequence[str]) -> Sequence[View]:
        """Draw every sample of a small run, in order and with its caption. The report shows the suspects so.

        Without it, the report takes the galleries and texts that ``views`` gives for that run.
        """
