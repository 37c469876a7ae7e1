"""Cutting samples into folds."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from spl_framework.core.arrays import BoolArray, IntArray
from spl_framework.core.errors import InputError
from spl_framework.core.samples import Sample
from spl_framework.registry.blame import blamed
from spl_framework.tasks.protocols import HasStrata


@dataclass(frozen=True, eq=False)
class Split:
    """Samples to train on, and named sets of others to score on.

    Attributes
    ----------
    task
        Not fitted, so that nothing of the scored samples can reach the model.
    fitted
        The task fitted on exactly `train`, if that has been done already.
    """

    task: Any
    train: Sequence[Sample]
    scored: Mapping[str, Sequence[Sample]]
    fold: int = 1
    fitted: Any = None


def assign_folds(task: Any, samples: Sequence[Sample], count: int, seed: int) -> IntArray:
    """Each sample's fold, from 0. A group stays whole, and each class is spread as evenly as the groups allow."""
    with blamed("task", task, "stratum"):
        strata = [task.stratum(s.x, s.y) for s in samples] if isinstance(task, HasStrata) else [None] * len(samples)
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for row, sample in enumerate(samples):
        groups[row if sample.group is None else (sample.group,)].append(row)
    if len(groups) < count:
        unit = "samples" if len(groups) == len(samples) else "groups of samples, such as documents,"
        raise InputError(f"{len(groups)} {unit} cannot be cut into {count} parts; give more data, or fewer folds")
    units = list(groups.values())
    shuffled = [units[place] for place in np.random.default_rng(seed).permutation(len(units))]
    by_stratum: dict[Hashable, list[list[int]]] = defaultdict(list)
    for rows in sorted(shuffled, key=len, reverse=True):
        commonest = strata[rows[0]] if len(rows) == 1 else Counter(strata[row] for row in rows).most_common(1)[0][0]
        by_stratum[commonest].append(rows)
    folds, sizes = np.empty(len(samples), np.int64), [0] * count
    for members in by_stratum.values():
        shares = [0] * count
        for rows in members:
            fold = min(zip(shares, sizes, range(count), strict=True))[2]
            folds[rows] = fold
            shares[fold] += len(rows)
            sizes[fold] += len(rows)
    return folds


def cut(samples: Sequence[Sample], held: BoolArray) -> tuple[list[Sample], list[Sample]]:
    """The samples outside a mask, and those inside it."""
    return list(compress(samples, ~held)), list(compress(samples, held))
