"""A fitted task with its samples, and all the candidates that can be found for each."""

import copy
import functools
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Protocol, runtime_checkable

import numpy as np
from hypothesis import strategies
from hypothesis.strategies import SearchStrategy

from spl_framework import (
    FloatArray,
    HasDemo,
    HasStrata,
    InputError,
    ListsCandidates,
    PluginError,
    Sample,
    StructuredTask,
)
from spl_framework.execution.shard import Shard
from spl_framework.registry.blame import blamed, sample_name
from spl_framework.registry.catalogue import origin_of
from spl_framework.tasks.reading import checked_samples, demo_samples, read_samples
from spl_framework.testing.laws import Broken, Law
from spl_framework.testing.tasks.candidates import Candidate, listing
from spl_framework.testing.trial import for_each, is_authors
from spl_framework.testing.values import brief, first_change, same, snapshot
from spl_framework.training.plan import fit_task

SHIFTS = 4096
_DRAWS_TO_FIT = 100
_FIRST_LATENTS = 12
_CANDIDATES_PER_EXAMPLE = 60
_FEWEST_SAMPLES = 4
_LISTED = "listed by outputs and latents"
# What a base class derives its inference from.
_UNDERLYING = ("batch.best_latents", "batch.latent_scores", "batch", "outputs", "latents", "n_latents")
_STRUCTURED_SOURCES = {"joint_feature": "batch.features", "predict": "batch.predict"} | dict.fromkeys(
    ("latent_inference", "loss_augmented_inference"), "batch.scan"
)


@dataclass(frozen=True)
class Known:
    """Candidates of one sample. `complete` says that there are no others."""

    candidates: Sequence[Candidate]
    complete: bool


@dataclass(frozen=True)
class _Identity:
    """A key for a sample, which cannot be hashed or compared."""

    address: int
    sample: Sample = field(compare=False)


@runtime_checkable
class HasSampleStrategy(Protocol):
    def sample_strategy(self) -> SearchStrategy[Sample]:
        """Small labelled samples. With them, checks reach odd cases, and failures shrink to a few values.

        A task that has a demo is fitted to it first. One that has none is fitted to samples from this strategy.
        """


def own_strategy(task: Any) -> SearchStrategy[Sample]:
    with blamed("task", task, "sample_strategy"):
        return labelled(task.sample_strategy())


def labelled(strategy: Any) -> SearchStrategy[Sample]:
    if not isinstance(strategy, SearchStrategy):
        raise PluginError(f"the strategy for samples must be one of Hypothesis's, not a {type(strategy).__name__}")
    return strategy.map(lambda sample: checked_samples([sample], labelled=True)[0])


def drawn(strategy: SearchStrategy[Sample], seed: int, count: int = _DRAWS_TO_FIT) -> list[Sample]:
    samples: list[Sample] = []
    for_each(strategy, samples.append, seed, count)
    return samples


def spread(task: Any, samples: Sequence[Sample], seed: int, count: int) -> list[int]:
    """Rows in random order, with each class taking its turn."""
    classes: dict[Any, list[int]] = {}
    has_strata = isinstance(task, HasStrata)
    with blamed("task", task, "stratum"):
        for row in np.random.default_rng(seed).permutation(len(samples)).tolist():
            classes.setdefault(task.stratum(samples[row].x, samples[row].y) if has_strata else 0, []).append(row)
    return [row for turn in itertools.zip_longest(*classes.values()) for row in turn if row is not None][:count]


class TaskBench:
    """`plugin` is the name, file or class that the unfitted `task` was made from."""

    def __init__(
        self, task: Any, plugin: Any, data: Sequence[str | PathLike[str]], strategy: Any, seed: int, examples: int
    ) -> None:
        self.plugin, self.seed = plugin, seed
        generates = not data and (strategy is not None or isinstance(task, HasSampleStrategy))
        if data:
            training = read_samples(task, data, "train", seed)
        elif strategy is not None:
            training = drawn(labelled(strategy), seed)
        elif isinstance(task, HasDemo):
            training = demo_samples(task, seed, 0)
        elif generates:
            training = drawn(own_strategy(task), seed)
        else:
            raise InputError(
                f"task {origin_of('task', task).name} has no samples to be checked on; "
                "add --data PATH, or give it a method demo or sample_strategy"
            )
        before = snapshot({"samples": training[:8]})
        self.task = fit_task(task, training)
        self.changed_by_fit = first_change(before, snapshot({"samples": training[:8]}))
        self.unused = twin(self.task)
        self.lists = isinstance(self.task, ListsCandidates)
        self.structured = isinstance(self.task, StructuredTask)
        self.last_batch: Any = None
        # Set by a law that tries many methods in turn, to name the one that failed.
        self.culprit = "fit"
        self._known = functools.lru_cache(maxsize=4 * examples + 16)(self._find)
        if generates:
            self.source = "samples from its strategy"
            self.samples = own_strategy(self.task) if strategy is None else labelled(strategy)
        else:
            pool = self._pool(training, examples)
            self.source = f"{len(pool)} of the {len(training):,} samples in {'the data' if data else 'its demo'}"
            self.samples = strategies.sampled_from(pool)

    def noise(self, shift: int) -> FloatArray:
        """Standard normal weights. They are cut from one long draw, because w may have millions of entries."""
        return self._noise[shift % SHIFTS :][: self.task.n_features]

    def truths(self, sample: Sample) -> Known:
        """The true y with each h that the task lists or, failing that, starts from."""
        return self._known(_Identity(id(sample), sample), True)

    def everything(self, sample: Sample) -> Known:
        return self._known(_Identity(id(sample), sample), False)

    def first(self, sample: Sample, draw: int = 0) -> Candidate:
        h = self.task.initial_latent(sample.x, sample.y, np.random.default_rng([self.seed, draw]))
        return Candidate(self.task, sample, sample.y, h, "from initial_latent")

    def ask(self, method: str, w: FloatArray, sample: Sample, remark: str = "") -> Candidate | None:
        """One inference's answer. Only ``rival_inference`` may have none."""
        return ask(self.task, method, w, sample, remark)

    def answer(self, method: str, w: FloatArray, sample: Sample) -> Candidate:
        found = self.ask(method, w, sample)
        assert found
        return found

    @functools.cached_property
    def inferences(self) -> list[str]:
        names = ("latent_inference", "predict", "loss_augmented_inference", "rival_inference")
        return [name for name in names if hasattr(self.task, name)]

    def shard(self, samples: Sequence[Sample]) -> Shard:
        """The task's batch, behind the engine's own checks of shape."""
        shard = Shard(self.task, samples, 0)
        self.last_batch = shard.own
        return shard

    @contextmanager
    def suspecting(self, method: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.culprit = method
            raise

    def suspects(self, law: Law) -> list[Any]:
        methods = law.methods or [self.culprit]
        sources = [_STRUCTURED_SOURCES.get(name, name) for name in methods] if self.structured else []
        return self._written(methods) or self._written(sources) or self._written(_UNDERLYING)

    def _written(self, names: Sequence[str]) -> list[Any]:
        found = (
            getattr(type(self.last_batch if "." in name else self.task), name.rpartition(".")[2], None)
            for name in names
        )
        return [function for function in found if is_authors(function)]

    @functools.cached_property
    def _noise(self) -> FloatArray:
        return np.random.default_rng(self.seed).standard_normal(self.task.n_features + SHIFTS)

    def _find(self, key: _Identity, truth_only: bool) -> Known:
        sample, task = key.sample, self.task
        pairs, complete = list[tuple[Any, Any]](), False
        if self.lists:
            pairs, complete = listing(task, sample.x, [sample.y] if truth_only else task.outputs(sample.x))
        found = [Candidate(task, sample, y, h, _LISTED) for y, h in pairs]
        if complete and not found:
            raise Broken("outputs and latents list no candidate" + " for the true y" * truth_only + ".", {})
        if complete:
            return Known(found, True)
        if not truth_only:
            return Known([*found, *self.truths(sample).candidates], False)
        for first in (self.first(sample, draw) for draw in range(_FIRST_LATENTS)):
            if not any(same(first.h, other.h) for other in found[len(pairs) :]):
                found.append(first)
        return Known(found, False)

    def _pool(self, samples: Sequence[Sample], examples: int) -> list[Sample]:
        """As many samples as brute force can afford, those with the fewest candidates first."""
        sized: list[tuple[int, Sample]] = []
        for row in spread(self.task, samples, self.seed, max(examples, _FEWEST_SAMPLES)):
            sample, size = samples[row], 0
            with suppress(Exception):  # A law will meet the same exception, and report it with its case.
                pairs, complete = listing(self.task, sample.x, self.task.outputs(sample.x))
                size = len(pairs) * (1 if complete else 4)
            sized.append((size, replace(sample, name=sample_name(samples, row).removeprefix("sample "))))
            if len(sized) >= _FEWEST_SAMPLES and sum(size for size, _ in sized) > _CANDIDATES_PER_EXAMPLE * examples:
                break
        return [sample for _, sample in sorted(sized, key=lambda entry: entry[0])]


def twin(value: Any) -> Any:
    """A deep copy. What cannot be copied is shared, and the law of pickling reports it."""
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


def ask(task: Any, method: str, w: FloatArray, sample: Sample, remark: str = "") -> Candidate | None:
    arguments = (w, sample.x) if method == "predict" else (w, sample.x, sample.y)
    answer = getattr(task, method)(*arguments)
    if method == "latent_inference":
        answer = sample.y, answer
    elif answer is None and method == "rival_inference":
        return None
    elif not (isinstance(answer, tuple) and len(answer) == 2):
        raise Broken(f"{method} must return the tuple (y, h).", {"it returned": brief(answer)})
    return Candidate(task, sample, answer[0], answer[1], f"from {method}{remark}")
