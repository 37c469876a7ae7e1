from dataclasses import replace

import pytest
from scipy.sparse import csr_array
from toys import Bags, FastBags, bags, block_feature

import spl_framework as splf
from spl_framework.registry.catalogue import resolve


class Watched:
    def __init__(self, memory):
        self.qp, self.peak = resolve("qp", f"dual:memory={memory}"), 0

    def start(self, problem):
        solve = self.qp.start(problem)
        update = solve.cache.extend

        def watched(*arguments):
            update(*arguments)
            self.peak = max(self.peak, solve.cache.sets.nbytes / 2**20)

        solve.cache.extend = watched
        return solve


class Lopsided(Bags):
    """Class "a" has Φ = 0, so its samples' anchors take no room, and their rivals a lot."""

    n_features = 20 * Bags.n_features

    def joint_feature(self, x, y, h):
        return block_feature(x, y, h).repeat(20) * (y != "a") / 5


class SparseLopsided(Lopsided):
    def joint_feature(self, x, y, h):
        return csr_array(super().joint_feature(x, y, h)[None])


def test_the_working_sets_keep_to_their_memory_budget_and_reach_the_same_optimum():
    samples, free = bags(n=300, noise=4, size=1), Watched(100)
    reference = splf.train(FastBags, samples, "cccp", qp=free, C=100)
    tight = Watched(0.9 * free.peak)
    model = splf.train(FastBags, samples, "cccp", qp=tight, C=100)
    assert model.converged and model.objective == pytest.approx(reference.objective, abs=0.1)
    assert tight.peak <= 0.9 * free.peak
    with pytest.raises(splf.InputError, match="dual:memory="):
        splf.train(FastBags, samples, "cccp", qp="dual:memory=0.001")


@pytest.mark.parametrize(("task", "share"), [(Lopsided, 0.35), (SparseLopsided, 0.6)])
def test_the_budget_holds_where_rivals_are_far_larger_than_anchors(task, share):
    samples = [replace(s, x=s.x + 2) for number, s in enumerate(bags(n=90, size=1)) if s.y == "a" or number < 9]
    free = Watched(100)
    reference = splf.train(task, samples, "cccp", qp=free, C=100)
    tight = Watched(share * free.peak)
    model = splf.train(task, samples, "cccp", qp=tight, C=100)
    assert tight.peak <= share * free.peak
    assert model.converged and model.objective == pytest.approx(reference.objective, abs=0.1)
