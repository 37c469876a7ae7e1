"""A pace function gives weights that self-paced learning can use, and lets it end."""

from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies

from spl_framework import FloatArray, IntArray, Pacing
from spl_framework.testing.laws import Broken, Case, law
from spl_framework.testing.solving.tables import SolvingBench
from spl_framework.testing.values import brief, first_change, snapshot

_SIZES = (1.0, 0.5, 2.0, 10.0, 1e-9, 1e6)
_HIGH_ENOUGH = 1e9


@dataclass(frozen=True)
class Losses(Case):
    losses: FloatArray
    thresholds: FloatArray
    strata: IntArray

    def shown(self) -> dict[str, str]:
        return {name: brief(values) for name, values in vars(self).items()}

    def pacing(self) -> Pacing:
        return Pacing(self.losses.copy(), self.thresholds.copy(), self.strata.copy(), np.random.default_rng(0))


@strategies.composite
def _losses(draw: strategies.DrawFn) -> Losses:
    """Losses are often 0, and often equal to each other or to a threshold."""
    sizes = strategies.sampled_from(_SIZES) | strategies.floats(1e-6, 100)
    rows = draw(
        strategies.lists(strategies.tuples(strategies.just(0.0) | sizes, strategies.integers(0, 2)), min_size=1)
    )
    losses, strata = (np.array(column) for column in zip(*rows, strict=True))
    return Losses(losses, np.array(draw(strategies.tuples(sizes, sizes, sizes)))[strata], strata)


def _raised(case: Losses) -> Losses:
    return replace(case, thresholds=np.full(len(case.losses), _HIGH_ENOUGH * (case.losses.max() or 1.0)))


@law("weights", lambda _: _losses(), share=2.0)
def weights(bench: SolvingBench, case: Losses) -> None:
    """Each sample gets a weight from 0 to 1.

    Usual cause: A formula that is not clipped above the threshold; a division by a loss of 0; an assumption that λ < 1.
    """
    v = np.asarray(bench.plugin(case.pacing()), np.float64)
    if v.shape != case.losses.shape or not 0 <= v.min() <= v.max() <= 1:
        raise Broken("The weights are not one number from 0 to 1 for each sample.", {"weights": brief(v)})


@law("no-mutation", lambda _: _losses(), needs=("weights",))
def no_mutation(bench: SolvingBench, case: Losses) -> None:
    """The losses, thresholds and strata are not changed.

    Usual cause: An in-place operation, such as /= or sort.
    """
    bench.plugin(pacing := case.pacing())
    if change := first_change(vars(case), snapshot(vars(pacing))):
        raise Broken(f"The pace changed {change[0]}.", {"before": change[1], "after": change[2]})


@law("repeatable", lambda _: _losses(), needs=("weights",))
def repeatable(bench: SolvingBench, case: Losses) -> None:
    """The same losses and generator give the same weights.

    Usual cause: A random choice that does not come from pacing.rng.
    """
    first, second = (np.array(bench.plugin(case.pacing())) for _ in range(2))
    if not np.array_equal(first, second):
        raise Broken("Two calls gave different weights.", {"first": brief(first), "second": brief(second)})


@law("all-samples", lambda _: _losses().map(_raised), needs=("weights",))
def all_samples(bench: SolvingBench, case: Losses) -> None:
    """Every sample is in once the thresholds are high enough.

    Usual cause: A fixed share of the samples is dropped, or a loss of 0 gets no weight. Such a run could never end.
    """
    if not (v := np.asarray(bench.plugin(case.pacing()))).min() > 0:
        raise Broken("A sample is left out, far below its threshold.", {"weights": brief(v)})


LAWS = (weights, no_mutation, repeatable, all_samples)
