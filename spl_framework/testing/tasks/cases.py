"""Samples with weights, and how weights are made and shrunk.

Weights come from a recipe of a few numbers, since w may have millions of entries. Random ones seldom make any
given candidate win, so many are aimed at one: most often the first or the last, where searches go wrong.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from hypothesis import strategies

from spl_framework import FloatArray, IntArray, Sample
from spl_framework.testing.laws import Case
from spl_framework.testing.tasks.candidates import Candidate, ends
from spl_framework.testing.tasks.task_bench import SHIFTS, TaskBench
from spl_framework.testing.values import brief, brief_weights

_SHRINK_TRIES = 150
# Scores are about this many times the loss. A loss that is handled wrongly shows only while they are comparable.
_SCALES = (1.0, 0.3, 3.0, 0.03, 30.0, 0.0)
# Added to every weight, so that all scores can have one sign.
_OFFSETS = (0.0, 0.0, 0.0, -2.0, 2.0)
_PULL = 100.0
_WEIGHTS_PER_CASE = 4
# An entry of Φ is small if the largest is this many times its size. Past the second ratio it is lost in rounding.
_SMALL, _LOST = 30.0, 1e4


@dataclass(frozen=True)
class TaskCase(Case):
    """`rows` are the samples that a batch is asked about. w is made on first use, inside the law."""

    samples: Sequence[Sample]
    rows: IntArray
    shift: int
    make_w: Callable[[int], FloatArray]

    @property
    def sample(self) -> Sample:
        return self.samples[self.rows[-1]]

    @functools.cached_property
    def w(self) -> FloatArray:
        return self.make_w(0)

    def turns(self) -> Iterator[FloatArray]:
        """Several weights for the one sample, which costs more to make than they do. Each becomes `w` in turn."""
        for turn in range(_WEIGHTS_PER_CASE):
            vars(self)["w"] = self.make_w(turn)
            yield self.w

    def shown(self) -> dict[str, str]:
        if len(self.samples) == 1:
            parts = {"sample": self.sample.name, "x": brief(self.sample.x), "true y": brief(self.sample.y)}
        else:
            parts = {f"row {row}": f"x = {brief(s.x)}, y = {brief(s.y)}" for row, s in enumerate(self.samples)}
            parts["rows"] = brief(self.rows)
        parts = {name: text for name, text in parts.items() if text}
        return parts | ({"w": brief_weights(self.w)} if "w" in vars(self) else {})

    def simplified(self, fails: Callable[["TaskCase"], bool]) -> "TaskCase":
        """Set as many weights to 0 as will leave the law broken, in ever smaller runs, and round the rest."""
        if "w" not in vars(self):
            return self
        case = self

        def adopt(w: FloatArray) -> bool:
            nonlocal case
            trial = replace(self, make_w=lambda _: w)
            case = trial if fails(trial) else case
            return case is trial

        runs = [np.flatnonzero(self.w)]
        for _ in range(_SHRINK_TRIES):
            if not runs:
                break
            run, w = runs.pop(0), case.w.copy()
            w[run] = 0
            if not adopt(w) and len(run) > 1:
                runs += np.array_split(run, 2)
        if len(left := np.flatnonzero(case.w)) <= 8:
            for index in left:
                for rounded in (np.sign(case.w[index]), *(float(f"{case.w[index]:.{n}g}") for n in (1, 2, 3))):
                    w = case.w.copy()
                    w[index] = rounded
                    if adopt(w):
                        break
        return case


def plain_cases(bench: TaskBench) -> strategies.SearchStrategy[TaskCase]:
    """For the laws that run before Φ and the loss can be trusted to scale the weights."""

    def case(sample: Sample, shift: int, scale: float) -> TaskCase:
        return TaskCase([sample], np.zeros(1, np.int64), shift, lambda _: scale * bench.noise(shift))

    return strategies.builds(case, bench.samples, strategies.integers(0, SHIFTS), strategies.sampled_from(_SCALES))


@strategies.composite
def _cases(draw: strategies.DrawFn, bench: TaskBench, most: int, truth_only: bool) -> TaskCase:
    count = draw(strategies.sampled_from(range(1, most + 1)))
    asked = draw(strategies.sampled_from(range(2**count - 1, 0, -1)))
    rows = np.array([row for row in range(count) if asked >> row & 1], np.int64)
    samples = [draw(bench.samples) for _ in range(count)]
    # One draw decides the whole recipe, so that Hypothesis's liking for small values cannot skew it.
    shift = draw(strategies.integers(0, 2**32))
    return TaskCase(samples, rows, shift, lambda turn: _weights(bench, samples[rows[-1]], shift, turn, truth_only))


sample_cases = functools.partial(_cases, most=1, truth_only=False)
truth_cases = functools.partial(_cases, most=1, truth_only=True)
batch_cases = functools.partial(_cases, most=4, truth_only=False)


def _weights(bench: TaskBench, sample: Sample, shift: int, turn: int, truth_only: bool) -> FloatArray:
    recipe = shift + 1009 * turn
    rng = np.random.default_rng([bench.seed, recipe])
    known = (bench.truths(sample) if truth_only else bench.everything(sample)).candidates
    few = ends(known, 8)
    size, loss = max(each.phi.norm for each in few) or 1.0, max(each.loss for each in few) or 1.0
    if turn == _WEIGHTS_PER_CASE - 1 and (gains := _gains(known)) is not None:
        return bench.noise(recipe) * gains * (3 * loss / size)
    w = bench.noise(recipe) + rng.choice(_OFFSETS)
    truth = bench.truths(sample).candidates[0]
    aims = (None, None, known[0], known[-1], known[int(rng.integers(len(known)))], truth)
    if target := aims[rng.integers(len(aims))]:
        w[target.phi.indices] += _PULL * target.phi.values / size
        for other in few:
            w[other.phi.indices] -= _PULL * other.phi.values / size / len(few)
        size *= _PULL / 2
    factor = rng.choice(_SCALES, p=(0.3, 0.2, 0.2, 0.1, 0.15, 0.05)) * loss / size
    if target is truth and (rivals := [each for each in known if each.loss > 0]):
        # The truth leads by about the loss, so the answer turns on just how much loss is added.
        rival = max(rivals, key=lambda each: each.score(w))
        if (lead := truth.score(w) - rival.score(w)) > 0.01 * size:
            factor = rival.loss * rng.uniform(0.4, 1.6) / lead
    w *= factor
    return w


def _gains(known: Sequence[Candidate]) -> FloatArray | None:
    """Factors for w that let Φ's small entries, such as counts beside raw measurements, decide; None if it has none."""
    sizes = np.zeros(known[0].task.n_features)
    for each in (*ends(known, 8), *known[:: len(known) // 16 + 1]):
        sizes[each.phi.indices] = np.maximum(sizes[each.phi.indices], np.abs(each.phi.values))
    largest = sizes.max()
    if not len(small := np.flatnonzero((sizes > 0) & (sizes < largest / _SMALL))):
        return None
    gains = np.ones(len(sizes))
    gains[small] = largest / np.maximum(sizes[small], largest / _LOST)
    return gains
