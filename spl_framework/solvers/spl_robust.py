"""Self-paced learning that never admits the samples whose labels look wrong.

A sample's doubt is its slack over its worst rival's loss: 0 with a full margin, 1 at a tie, and more when the model
prefers the rival.
"""

import math
from dataclasses import dataclass

import numpy as np

from spl_framework import (
    BoolArray,
    Emit,
    FloatArray,
    IntArray,
    Problem,
    QPBackEnd,
    Solution,
    TrimmedSearch,
    hookimpl,
    option,
)

_WARM_UP = 2
# At this share of C, a model is too simple to learn wrong labels by heart.
_FIRST_SHARE_OF_C = 0.05
# A suspect's doubt also passes its class's median by this much. A class that is hard as a whole then has none.
_ABOVE_MEDIAN = 0.5
# The fewer samples are doubted, the likelier each is only hard. Below this share, the threshold rises with its log.
_NOISY = 0.1
_CAUTION = 0.3
_APPEALS = 2


@dataclass(frozen=True)
class Trimming:
    keep: float | None = option(
        None, "The share of samples to keep. Auto: all but the suspects.", minimum=0.01, maximum=1
    )
    doubt: float = option(
        1.25, "The doubt above which a sample is a suspect. At 1 its label ties with a rival.", minimum=1
    )
    rounds: int = option(6, "Iterations over which C rises to its value.", minimum=1)
    tight: bool | None = option(None, "Use the tight bound. Auto: where it is supported.")
    max_iterations: int = option(500, "Iterations after which the run stops unconverged.", minimum=1)


def robust_learning(run: TrimmedSearch, options: Trimming) -> None:
    classes = _members(run.strata(), run.sample_weights > 0)

    # 1. Warm up on all samples, at a small C.
    while run.count("cautious") < _WARM_UP:
        run.impute()
        run.record("cautious", run.fit(_FIRST_SHARE_OF_C))

    # 2. Raise C to its value. Each round judges all samples anew, and trains on those that pass.
    while (done := run.count("self-paced")) < options.rounds:
        run.impute()
        run.kept = trusted(run.doubts(), classes, options)
        v = run.kept * _FIRST_SHARE_OF_C ** (1 - (done + 1) / options.rounds)
        run.record("self-paced", run.fit(v), v=v)

    # 3. Hard samples of one kind vouch for each other, and wrong labels do not. So train with half the suspects, clear
    #    those of the other half that now pass, and swap the halves.
    while options.keep is None and run.count("appeal") < _APPEALS and not run.kept.all():
        run.impute()
        assert run.easy is not None
        heard = ~run.kept & (run.easy if run.count("appeal") else _every_other(~run.kept, run.doubts(), classes))
        v = 1.0 * ~heard
        fit = run.fit(v)
        run.kept = run.kept | (heard & (run.doubts(fit) <= options.doubt))
        run.record("appeal", fit, v=v)

    # 4. CCCP on the samples kept. The first fit changes the set, so its fall says nothing of convergence.
    while not run.converged:
        run.impute()
        v = 1.0 * run.kept
        run.record("descent" if run.count("refit") else "refit", run.fit(v), v=v)


def trusted(doubts: FloatArray, classes: list[IntArray], options: Trimming) -> BoolArray:
    """The samples to train on. They hold half of each class at least, or the share `keep` if that is less."""
    excess, counted = np.full(len(doubts), -np.inf), np.concatenate(classes)
    doubted = max(int((doubts[counted] > options.doubt).sum()), 1) / len(counted)
    threshold = options.doubt + _CAUTION * max(math.log(_NOISY / doubted), 0)
    for rows in classes:
        excess[rows] = doubts[rows] - max(threshold, float(np.median(doubts[rows])) + _ABOVE_MEDIAN)
    if options.keep is None:
        return excess <= 0
    for rows in classes:
        safe = math.ceil(min(options.keep, 0.5) * len(rows))
        excess[rows[np.argsort(doubts[rows], kind="stable")[:safe]]] = -np.inf
    kept = np.ones(len(doubts), np.bool_)
    worst = np.argsort(-excess, kind="stable")[: round((1 - options.keep) * len(counted))]
    kept[worst] = excess[worst] == -np.inf
    return kept


def _members(strata: IntArray | None, counted: BoolArray) -> list[IntArray]:
    if strata is None:
        return [np.flatnonzero(counted)]
    return [np.flatnonzero(counted & (strata == stratum)) for stratum in np.unique(strata[counted])]


def _every_other(suspects: BoolArray, doubts: FloatArray, classes: list[IntArray]) -> BoolArray:
    """Half the suspects, taken in turn by class and by doubt, so that a group falls into both halves."""
    ranked = np.concatenate([rows[np.argsort(doubts[rows], kind="stable")] for rows in classes])
    half = np.zeros(len(suspects), np.bool_)
    half[ranked[suspects[ranked]][::2]] = True
    return half


class SPLRobust:
    """Self-paced learning that leaves out the samples whose labels look wrong."""

    minimises = "trimmed"
    Options = Trimming

    def __init__(self, options: Trimming) -> None:
        self.options = options

    def fit(self, problem: Problem, qp: QPBackEnd, emit: Emit) -> Solution:
        options = self.options
        search = TrimmedSearch(problem, qp, emit, options.tight, options.max_iterations)
        return search.solve(lambda run: robust_learning(run, options))


@hookimpl
def splf_solver() -> type[SPLRobust]:
    return SPLRobust
