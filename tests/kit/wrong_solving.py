"""Solvers, back ends and paces with one fault each."""

from dataclasses import replace

import numpy as np

from kit.wrong_tasks import caught_by
from spl_framework import Iteration, Solution
from spl_framework.registry.catalogue import resolve


class Forwarding:
    """A sound back end, which is its own solve."""

    def start(self, problem):
        solve = type(self)()
        solve.problem, solve.inner = problem, resolve("qp", "dual").start(problem)
        return solve

    def solve(self, anchors, sample_weights, tolerance):
        return self.inner.solve(anchors, sample_weights, tolerance)


@caught_by("feasibility", "slacks are not those of w")
class ShrinksW(Forwarding):
    def solve(self, anchors, sample_weights, tolerance):
        answer = super().solve(anchors, sample_weights, tolerance)
        return replace(answer, w=0.9 * answer.w)


@caught_by("weak-duality", "several samples")
class SumsTheSlacks(Forwarding):
    def solve(self, anchors, sample_weights, tolerance):
        return super().solve(anchors, self.problem.n * sample_weights, tolerance)


@caught_by("optimum", "further from the minimum")
class StopsEarly(Forwarding):
    def solve(self, anchors, sample_weights, tolerance):
        w = np.zeros(self.problem.n_features)
        slacks = self.problem.slacks(w, anchors)
        return replace(super().solve(anchors, sample_weights, tolerance), w=w, slacks=slacks, gap=np.inf)


@caught_by("zero-weights", "weight 0")
class ZeroMeansOne(Forwarding):
    def solve(self, anchors, sample_weights, tolerance):
        return super().solve(anchors, np.where(sample_weights > 0, sample_weights, 1), tolerance)


@caught_by("warm-start", "an anchor had moved")
class KeepsTheFirstAnchors(Forwarding):
    def solve(self, anchors, sample_weights, tolerance):
        return super().solve(vars(self).setdefault("anchors", anchors), sample_weights, tolerance)


@caught_by("tight-bound")
class NeverTight(Forwarding):
    supports_tight_bound = True

    def solve(self, anchors, sample_weights, tolerance):
        return super().solve(replace(anchors, tight=False), sample_weights, tolerance)


@caught_by("shares", "do not add up")
class EqualShares(Forwarding):
    def share(self, row):
        return self.inner.share(0)


@caught_by("resuming", "another w")
class SavesNothing(Forwarding):
    def state(self):
        return {}

    def restore(self, state):
        pass


class Descending:
    """A sound solver, with a hook for each fault."""

    def weights(self, problem):
        return problem.sample_weights

    def iteration(self, problem, step):
        return Iteration(step.w, problem.objective(step.w))

    def anchors(self, problem, w):
        return problem.impute(w)

    def chosen(self, iterations):
        return min(iterations, key=lambda each: each.objective)

    def fit(self, problem, qp, emit):
        solve, anchors, iterations = qp.start(problem), problem.initial_anchors(), []
        for _ in range(3):
            step = solve.solve(anchors, self.weights(problem), problem.tolerance)
            iterations.append(self.iteration(problem, step))
            emit(iterations[-1])
            anchors = self.anchors(problem, step.w)
        return Solution(self.chosen(iterations).w, self.chosen(iterations).objective)


@caught_by("objective", "not that of its w")
class ReportsTheBound(Descending):
    def iteration(self, problem, step):
        return Iteration(step.w, 0.5 * step.w @ step.w + problem.C / problem.n * problem.sample_weights @ step.slacks)


@caught_by("best-iterate")
class ReturnsTheFirst(Descending):
    def chosen(self, iterations):
        return iterations[0]


@caught_by("descent", "raised the objective")
class ImputesTheWorst(Descending):
    def anchors(self, problem, w):
        return problem.impute(-w)


@caught_by("all-samples", "left out")
class EndsOnTheEasyHalf(Descending):
    def iteration(self, problem, step):
        return replace(super().iteration(problem, step), easy=step.slacks <= np.median(step.slacks))


@caught_by("optimum", "sample_weights is ignored")
class Unweighted(Descending):
    def weights(self, problem):
        return np.ones(problem.n)


@caught_by("repeatable")
class Unseeded(Descending):
    def iteration(self, problem, step):
        return super().iteration(problem, replace(step, w=step.w + np.random.default_rng().normal(scale=1e-6)))


@caught_by("weights")
def unclipped(pacing):
    return 1 - pacing.losses / pacing.thresholds


@caught_by("no-mutation", "losses[")
def scales_in_place(pacing):
    losses = pacing.losses
    losses /= pacing.thresholds
    return 1.0 * (losses <= 1)


@caught_by("all-samples")
def drops_the_hardest(pacing):
    return 1.0 * (pacing.losses < pacing.losses.max())


SOUND = [Forwarding, Descending]
