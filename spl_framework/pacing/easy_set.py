"""Which samples are easy at a value of K: the v step of self-paced learning."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from spl_framework.core.arrays import FloatArray, IntArray
from spl_framework.core.errors import PluginError
from spl_framework.core.options import option
from spl_framework.pacing.search import Search
from spl_framework.registry.catalogue import load_plugin

# Most slacks are often 0 after the warm-up, and a threshold of 0 would never grow. So it starts at this share of
# the mean loss of a model that has learnt nothing, at least.
_LEAST_THRESHOLD = 0.01
# Near w = 0 the easy half can be exactly one class. A class with less than this part of its share gets all of it.
_SHUT_OUT = 0.1
# A pace that still leaves samples out at this many times the highest loss never lets them in.
_HIGHEST_THRESHOLD = 1e12
# Lifts a threshold clear of rounding, so that the loss which set it counts as easy.
_JUST_OVER = 1 + 1e-9


@dataclass(frozen=True, eq=False)
class Pacing:
    """What a pace function sees.

    Attributes
    ----------
    thresholds
        λ > 0 for each sample. It differs between classes when the easy set is balanced.
    strata
        Each sample's class as a number; all 0 if there are no classes.
    rng
        Gives the same draws at every call within a run.
    """

    losses: FloatArray
    thresholds: FloatArray
    strata: IntArray
    rng: np.random.Generator


Pace: TypeAlias = Callable[[Pacing], FloatArray]
"""Gives each sample a weight from 0 to 1. All must be above 0 once the thresholds are high enough."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How the easy set grows. These are the options of ``spl``."""

    mu: float = option(1.3, "The factor by which K falls at each iteration.", minimum=1.001)
    pace: str = option("hard", "The pace function, which turns losses into sample weights.")
    warm_up: int = option(2, "Iterations on all samples before self-pacing starts.", minimum=1)
    start: float = option(0.5, "The share of samples that are easy at first.", minimum=0.001, maximum=1)
    balance: bool = option(False, "Take the same share of every class.")
    rescale: bool = option(True, "Divide by the number of easy samples, and not by n, when fitting.")
    alternations: int = option(5, "The most rounds of alternate search at one value of K.", minimum=1)
    max_iterations: int = option(500, "Iterations after which the run stops unconverged.", minimum=1)


class EasySet:
    """Sample i is easy when its loss is at most 1/K. The schedule's pace may soften that rule."""

    def __init__(self, run: Search, schedule: Schedule) -> None:
        self._run, self._schedule, self._pace = run, schedule, load_plugin("pace", schedule.pace)
        self._counted = run.sample_weights > 0
        strata = run.strata(required=bool(schedule.balance))
        self._strata = np.zeros(len(self._counted), np.int64) if strata is None else strata
        self._sizes = np.bincount(self._strata[self._counted], minlength=self._strata.max() + 1)
        by_stratum = np.flatnonzero(self._counted)[self._strata[self._counted].argsort(kind="stable")]
        self._members = np.split(by_stratum, self._sizes.cumsum()[:-1])

    def first_K(self) -> float:
        """The K at which just over the schedule's `start` of the samples are easy."""
        return 1 / self._admitting(self._run.losses[self._counted], self._schedule.start)

    def skip_idle(self, K: float) -> float:
        """Lower K by factors of μ, past the values at which no sample is easy or nothing would change."""
        run = self._run
        settled = run.easy is not None and abs(run.fall) <= run.tolerance
        ceiling = _HIGHEST_THRESHOLD * max(run.losses.max(), 1 / K)
        while ceiling > 1 / K:
            easy = self.select(run.losses, K) > 0
            if easy[self._counted].all() or (easy[self._counted].any() and not (settled and (easy == run.easy).all())):
                return K
            K /= self._schedule.mu
        raise PluginError(f"pace {self._schedule.pace} leaves samples out however high the threshold is")

    def select(self, losses: FloatArray, K: float) -> FloatArray:
        """v: each sample's weight, from 0 to 1."""
        pacing = Pacing(losses, self._thresholds(losses, 1 / K), self._strata, np.random.default_rng(self._run.seed))
        try:
            v = np.asarray(self._pace(pacing), np.float64)
        except Exception as error:
            raise PluginError(f"pace {self._schedule.pace} failed: {type(error).__name__}: {error}") from error
        if v.shape != losses.shape or not 0 <= v.min() <= v.max() <= 1:
            raise PluginError(f"pace {self._schedule.pace} must give one weight from 0 to 1 for each sample")
        return v

    def _thresholds(self, losses: FloatArray, threshold: float) -> FloatArray:
        """Give every class the same share if `balance` is on or auto, and otherwise only one that is shut out."""
        sizes, easy = self._sizes, np.bincount(self._strata, self._counted & (losses <= threshold))
        share, balance = easy.sum() / sizes.sum(), self._schedule.balance in (True, None)
        thresholds = np.full(len(sizes), threshold)
        if len(sizes) > 1 and 0 < share < 1:
            for stratum in np.flatnonzero((sizes > 0) & (balance | (easy < _SHUT_OUT * share * sizes))):
                thresholds[stratum] = self._admitting(losses[self._members[stratum]], share)
        return thresholds[self._strata]

    def _admitting(self, losses: FloatArray, share: float) -> float:
        """A threshold that just over this share of the losses are under."""
        rank = min(int(share * len(losses)), len(losses) - 1)
        floor = _LEAST_THRESHOLD * self._run.scale / self._run.sample_weights.sum()
        return float(max(np.partition(losses, rank)[rank] * _JUST_OVER, floor, sys.float_info.min))
