"""Where a task's samples come from."""

import itertools
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from hypothesis.strategies import SearchStrategy

from spl_framework import HasStrata, PluginError, Sample
from spl_framework.registry.blame import blamed
from spl_framework.tasks.reading import checked_samples
from spl_framework.testing.trial import for_each

_DRAWS_TO_FIT = 100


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
