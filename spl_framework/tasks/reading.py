"""From what the user names as data to a task's samples."""

import difflib
import math
import re
from collections.abc import Iterable, Sequence
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, Literal

import numpy as np

from spl_framework.core.errors import InputError, SplfError
from spl_framework.core.samples import Reading, Sample, Source
from spl_framework.core.spool import Spool
from spl_framework.files.inputs import check_outputs, note_inputs, note_unseen_reading
from spl_framework.files.pipes import as_typed, is_pipe, spooled
from spl_framework.registry.blame import blamed, sample_name
from spl_framework.registry.catalogue import origin_of, resolve
from spl_framework.tasks.protocols import HasDemo, Reads

Purpose = Literal["train", "evaluate", "predict"]
Named = str | PathLike[str] | Source
_FILE_NAME = re.compile(r"/|\.[A-Za-z]")  # A bare word, as in model=forest, may well be the name of an output.


def read_samples(task: Any, data: Named | Iterable[Named], purpose: Purpose = "train", seed: int = 0) -> list[Sample]:
    """Read files, folders, pipes, ``LABEL=PATH`` or public data sets with a task's reader.

    Read data to evaluate or predict with ``model.task``, which has been fitted.
    """
    return list(read_anywhere(task, data, purpose, seed, on_disk=False))


def read_anywhere(
    task: Any, data: Named | Iterable[Named], purpose: Purpose, seed: int, on_disk: bool
) -> Sequence[Sample]:
    """As `read_samples`, but a reader's `Spool` stays one."""
    task = resolve("task", task)
    name = origin_of("task", task).name
    if not isinstance(task, Reads):
        raise InputError(f"task {name} cannot read files; give it a method read, or leave out --data to use its demo")
    sources = find_sources([data] if isinstance(data, str | PathLike | Source) else data, purpose)
    files = [Source(spooled(each.path), each.label) if is_pipe(each.path) else each for each in sources]
    try:
        with blamed("task", task, "read"):
            samples = _listed(task.read(Reading(files, purpose, seed, on_disk)))
    except SplfError as error:
        if (message := as_typed(str(error))) != str(error):
            looks_around = re.search(r"\b(beside|folder)\b", message)
            error.args = (message + (" (a pipe has no folder, so save it to a file)" if looks_around else ""),)
        raise
    if not samples:
        raise InputError(f"task {name} found no samples here; check the data and the options", sources[0].path)
    for sample in samples if files != sources else ():
        if isinstance(sample, Sample) and isinstance(sample.name, str):
            sample.name = as_typed(sample.name)
    samples = checked_samples(samples, labelled=purpose != "predict")
    _guard_inputs(task, sources, samples)
    return samples


def _guard_inputs(task: Any, sources: list[Source], samples: Sequence[Sample]) -> None:
    """Add the files that may be read later or out of Python's sight, and refuse an output that is among them."""
    options = origin_of("task", task).options.values()
    note_inputs(expanduser(value) for value in map(str, options) if _FILE_NAME.search(value))  # noqa: PTH111
    note_inputs(source.path for source in sources)
    if isinstance(samples[0].x, PathLike):
        note_inputs(sample.x for sample in samples)
    for source in sources:
        note_unseen_reading(source.path)
    check_outputs()


def demo_samples(task: Any, seed: int, part: int) -> list[Sample]:
    """The demo's training data (part 0) or test data (part 1)."""
    if not isinstance(task, HasDemo):
        raise InputError(f"task {origin_of('task', task).name} has no demo; give it data with --data")
    with blamed("task", task, "demo"):
        return list(checked_samples(task.demo(np.random.default_rng([seed, part])), labelled=True))


def find_sources(data: Iterable[Named], purpose: Purpose) -> list[Source]:
    sources = [source for item in data for source in _sources(item, purpose)]
    if not sources:
        raise InputError("no data was given; name a file or a folder")
    return sources


def checked_samples(samples: Iterable[Sample], labelled: bool) -> Sequence[Sample]:
    listed = _listed(samples)
    if not listed:
        raise InputError("there are no samples; give at least one")
    for row, sample in enumerate(listed):
        if not isinstance(sample, Sample):
            raise InputError(f"item {row + 1} is a {type(sample).__name__}; wrap each in spl_framework.Sample(x, y)")
        if labelled and sample.y is None:
            raise InputError(f"{sample_name(listed, row)} has no label; label it, or use it for prediction only")
        if not 0 <= sample.weight < math.inf:
            raise InputError(f"{sample_name(listed, row)} has weight {sample.weight}; give a finite weight from 0 up")
    return listed


def _listed(samples: Iterable[Sample]) -> Sequence[Sample]:
    return samples if isinstance(samples, Spool) else list(samples)


def input_paths(*named: Sequence[str]) -> list[Path]:
    return [_source(item).path for items in named for item in items]


def _sources(item: Named, purpose: Purpose) -> list[Source]:
    """A path that exists wins over the name of a public data set."""
    source = item if isinstance(item, Source) else _source(str(item))
    if _exists(source.path) or is_pipe(source.path):
        return [source]
    advice = "check the path"
    if isinstance(item, str) and "/" not in item and source.label is None:
        from spl_framework.datasets import locate
        from spl_framework.datasets.known import known

        name, _, split = item.partition(":")
        if name.lower() in known():
            return [Source(path) for path in locate(name, split, purpose)]
        if close := difflib.get_close_matches(name.lower(), known(), n=1, cutoff=0.75):
            advice += f", or did you mean the public data set {close[0]}?"
    raise InputError(f"no such file or folder; {advice}", source.path)


def _source(text: str) -> Source:
    label, equals, rest = text.partition("=")
    if equals and label and rest and "/" not in label and not _exists(Path(text)):
        return Source(Path(rest).expanduser(), label)
    if not text:
        raise InputError("the name of the data is empty; name a file or a folder")
    return Source(Path(text).expanduser())


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path", path) from None
