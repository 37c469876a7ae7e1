"""A trained model: predicting, scoring, saving and loading."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework import __version__
from spl_framework.core.arrays import FloatArray
from spl_framework.core.errors import InputError, PluginError
from spl_framework.core.history import Step
from spl_framework.core.options import describe_options, suggest
from spl_framework.core.samples import Prediction, Results, Sample
from spl_framework.execution.dataset import Dataset, job_count
from spl_framework.files.archive import damaged, read_archive, write_archive
from spl_framework.model.suspects import Suspect
from spl_framework.registry.blame import blamed
from spl_framework.registry.catalogue import load_plugin, make_plugin, origin_of
from spl_framework.registry.entries import plugin_names
from spl_framework.tasks.batches import BatchTask
from spl_framework.tasks.outputs import formats_of, metrics_of
from spl_framework.tasks.protocols import Fits
from spl_framework.tasks.reading import checked_samples


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted task with its weights, and how they were found.

    Attributes
    ----------
    objective
        F(w); or, if `probabilistic`, EM's objective; or, if `trimmed`, F with each sample that was left out counted
        at its slack for w = 0. No two of these can be compared.
    status
        "converged", "iteration limit", "time limit", "interrupted" or "running" (in a checkpoint).
    oracle_passes
        The loss-augmented inferences made over all restarts, divided by n.
    history
        The iterations of the restart that was kept.
    settings
        The solver and back end with their options, C, epsilon, seed, restarts and n_train.
    suspects
        The training samples that a `trimmed` model left out, the most doubtful first. A checkpoint has none.
    left_out
        For each class of a `trimmed` model, its number of "samples" and how many were "left_out".
    """

    task: Any
    w: FloatArray
    objective: float
    _: KW_ONLY
    status: str = "converged"
    probabilistic: bool = False
    oracle_passes: float = 0.0
    history: Sequence[Step] = field(default=(), repr=False)
    summary: Mapping[str, Any] = field(default_factory=dict, repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict)
    trimmed: bool = False
    suspects: Sequence[Suspect] = field(default=(), repr=False)
    left_out: Mapping[str, Mapping[str, int]] = field(default_factory=dict, repr=False)

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def predict(self, samples: Iterable[Sample], *, jobs: int = 1) -> list[Prediction]:
        """The best (y, h) for each sample. Their y is not used, and may be None."""
        listed = checked_samples(samples, labelled=False)
        # Features are dropped as soon as they have been scored.
        step = self.task.batch_size * job_count(jobs) if isinstance(self.task, BatchTask) else len(listed)
        predictions: list[Prediction] = []
        for start in range(0, len(listed), step):
            with Dataset(self.task, listed[start : start + step], jobs, first=start) as dataset:
                predictions += dataset.predict(self.w, self.probabilistic)
        return predictions

    def evaluate(self, samples: Iterable[Sample], *, jobs: int = 1) -> dict[str, float]:
        """The task's metrics on labelled samples."""
        listed = checked_samples(samples, labelled=True)
        return metrics_of(self.task, Results(self.w, listed, self.predict(listed, jobs=jobs), self.summary))

    def render(
        self, samples: Iterable[Sample] = (), format: str | None = None, *, jobs: int = 1
    ) -> str | bytes | list[tuple[str, bytes]]:
        """Predictions in one of the task's formats: a file's content, or (name, content) pairs for a folder."""
        content = rendered(self, samples, format, jobs)
        return content if isinstance(content, str | bytes) else list(content)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file. If that fails, a file already there stays whole."""
        with blamed("task", self.task, "state"):
            write_archive(Path(path), model_tree(self))


def rendered(
    model: Model, samples: Iterable[Sample], format: str | None, jobs: int
) -> str | bytes | Iterator[tuple[str, bytes]]:
    """A folder's files are made as they are asked for, since together they may not fit in memory."""
    formats = {known.name: known for known in formats_of(model.task)}
    if format is not None and format not in formats:
        raise InputError(f"the task has no format {format!r}; {suggest(format, formats, 'its formats')}")
    chosen = formats[format or next(iter(formats))]
    listed = checked_samples(samples, labelled=False) if chosen.needs_data else []
    results = Results(model.w, listed, model.predict(listed, jobs=jobs) if listed else [], model.summary)

    def files(content: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        with blamed("task", model.task, f"the format {chosen.name}"):
            yield from content

    with blamed("task", model.task, f"the format {chosen.name}"):
        content = chosen.render(results)
    return content if isinstance(content, str | bytes) else files(content)


def load_model(path: str | PathLike[str], task: str | PathLike[str] | type | None = None, **reading: Any) -> Model:
    """Open a model file or a checkpoint.

    Parameters
    ----------
    task
        The ``.py`` file or class, if the model's task is not an installed plugin.
    reading
        The task's options of reading. Those of the model cannot change.
    """
    return open_model(Path(path), task, reading)


def open_model(path: Path, task: Any, reading: Mapping[str, Any]) -> Model:
    tree = read_archive(path)
    try:
        restored = _restore_task(path, tree["task"], task, reading)
        w = tree["w"]
        if w.dtype != np.float64 or w.shape != (restored.n_features,) or not np.isfinite(w).all():
            raise ValueError(f"w is not the {restored.n_features} finite numbers that the task needs")
        return Model(
            restored,
            w,
            float(tree["objective"]),
            status=str(tree["status"]),
            probabilistic=bool(tree["probabilistic"]),
            oracle_passes=float(tree["oracle_passes"]),
            history=steps_from(tree["history"]),
            summary=dict(tree["summary"]),
            settings=dict(tree["settings"]),
            trimmed=bool(tree.get("trimmed")),
            suspects=tuple(Suspect(*values) for values in tree.get("suspects", ())),
            left_out=dict(tree.get("left_out", {})),
        )
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise damaged(path, error) from None


def model_tree(model: Model) -> dict[str, Any]:
    origin, fits = origin_of("task", model.task), isinstance(model.task, Fits)
    return {
        "written_by": __version__,
        "task": {
            "name": origin.name,
            "installed": origin.installed,
            "options": {key: value for key, value in origin.options.items() if key not in origin.reading},
            "state_version": model.task.state_version if fits else 0,
            "state": model.task.state() if fits else {},
        },
        "w": model.w,
        "objective": model.objective,
        "status": model.status,
        "probabilistic": model.probabilistic,
        "oracle_passes": model.oracle_passes,
        "history": steps_tree(model.history),
        "summary": model.summary,
        "settings": model.settings,
        **(_trimming_tree(model) if model.trimmed else {}),
    }


def _trimming_tree(model: Model) -> dict[str, Any]:
    suspects = [list(vars(suspect).values()) for suspect in model.suspects]
    return {"trimmed": True, "suspects": suspects, "left_out": model.left_out}


def steps_tree(history: Sequence[Step]) -> dict[str, Any]:
    return {
        "steps": [{key: value for key, value in vars(step).items() if key != "easy"} for step in history],
        "n": len(history[0].easy) if history else 0,
        "easy": np.array([np.packbits(step.easy) for step in history], np.uint8),
    }


def steps_from(tree: Mapping[str, Any]) -> list[Step]:
    return [
        Step(easy=np.unpackbits(bits)[: tree["n"]].view(np.bool_), **step)
        for step, bits in zip(tree["steps"], tree["easy"], strict=True)
    ]


def _restore_task(path: Path, saved: Mapping[str, Any], given: Any, reading: Mapping[str, Any]) -> Any:
    name = saved["name"]
    if given is None:
        # A name from the file is looked up among the installed plugins only, and never opened as a path.
        if not saved["installed"] or name.endswith(".py"):
            raise InputError(f"its task, {name}, is not an installed plugin; give it with --task FILE.py", path)
        if name not in plugin_names("task"):
            raise InputError(f"its task, {name}, is not installed; install the plugin that has it", path)
    plugin = name if given is None else given
    declared = describe_options(plugin if isinstance(plugin, type) else load_plugin("task", str(plugin)))
    for entry in declared:
        if not entry.reading and entry.name in (key.replace("-", "_") for key in reading):
            others = ", ".join(other.name for other in declared if other.reading) or "none"
            raise InputError(
                f"option {entry.name} is part of the model; train again to change it (can be set: {others})"
            )
    if unknown := set(saved["options"]) - {entry.name for entry in declared}:
        raise InputError(f"task {name} has no option {min(unknown)!r}, which the model sets; upgrade the plugin", path)
    task = make_plugin("task", plugin, {**saved["options"], **reading})
    if saved["state_version"] > getattr(task, "state_version", 0):
        raise InputError(f"a later version of task {name} wrote this model; upgrade the plugin", path)
    if isinstance(task, Fits):
        try:
            with blamed("task", task, "restore"):
                task.restore(saved["state"], saved["state_version"])
        except PluginError as error:
            raise damaged(path, error) from None
    return task
