"""What passes between files, tasks and models."""

import copyreg
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal

from spl_framework.core.arrays import FloatArray
from spl_framework.core.generics import H_co, X_co, Y_co


@dataclass(slots=True)
class Sample(Generic[X_co, Y_co]):
    """An input and its output. The engine never looks inside either.

    Attributes
    ----------
    y
        The true output, or None where it is not known.
    weight
        Multiplies this sample's slack in the objective.
    name
        How messages, predictions and reports refer to the sample.
    group
        Samples of one group, such as a document's mentions, stay in one fold.
    """

    x: X_co
    y: Y_co = None  # type: ignore[assignment]
    weight: float = 1.0
    name: str = ""
    group: Hashable = None


# Several times faster than the default for a class with slots.
copyreg.pickle(Sample, lambda sample: (Sample, (sample.x, sample.y, sample.weight, sample.name, sample.group)))


@dataclass(slots=True)
class Prediction(Generic[Y_co, H_co]):
    """The best (y, h) and its score w·Φ. A model trained by EM adds each output with its probability."""

    y: Y_co
    h: H_co
    score: float
    probabilities: Sequence[tuple[Y_co, float]] | None = None


@dataclass(frozen=True)
class Source:
    """A file or folder that exists, and the label given to all of it by ``LABEL=PATH``."""

    path: Path
    label: str | None = None


@dataclass(frozen=True)
class Reading:
    """A request to read samples. Labels may be missing only when the purpose is "predict".

    `on_disk` says that the samples are bound for a cluster, so the reader may give a `Spool` and hold none in memory.
    """

    sources: Sequence[Source]
    purpose: Literal["train", "evaluate", "predict"] = "train"
    seed: int = 0
    on_disk: bool = False


@dataclass(frozen=True)
class Results(Generic[X_co, Y_co, H_co]):
    """A model's predictions for some samples, with its weights and the summary made when it was trained."""

    w: FloatArray
    samples: Sequence[Sample[X_co, Y_co]]
    predictions: Sequence[Prediction[Y_co, H_co]]
    summary: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Format:
    """One way to write results.

    Attributes
    ----------
    render
        Gives a file's content, or (relative name, content) pairs for a folder. The engine does the writing.
    suffixes
        Endings of ``--out``, such as ".csv", that choose this format.
    needs_data
        False for a view of the model alone, such as its weights as a picture.
    needs_empty_folder
        True for a folder that older files would spoil, or that users edit, such as a data set.
    """

    name: str
    help: str
    render: Callable[[Results], str | bytes | Iterable[tuple[str, bytes]]]
    suffixes: tuple[str, ...] = ()
    needs_data: bool = True
    needs_empty_folder: bool = False


@dataclass(frozen=True)
class Preset:
    """A named choice of options, and the C that goes with it."""

    options: Mapping[str, Any]
    C: float | None = None
