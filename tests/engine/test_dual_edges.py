"""The dual where its stores change under it, and what it owes to solvers that are not built in."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from toys import CLASSES, FastBags, SparseBags, bags

import spl_framework as splf
from spl_framework import Blocks, Rows
from spl_framework.execution.dataset import Dataset
from spl_framework.linalg import Pool
from spl_framework.objective.oracle import Oracle
from spl_framework.qp.inner_products import InnerProducts
from spl_framework.registry.catalogue import resolve


class WideBags(FastBags):
    n_features = 3 * 400

    def joint_feature(self, x, y, h):
        return np.outer(np.array(CLASSES) == y, x[h]).ravel()


def problem_of(task, samples, C=1.0, jobs=1):
    task = splf.make_task(task)
    if isinstance(task, FastBags):
        task.fit(samples)
    return splf.Problem(Oracle(Dataset(task, samples, jobs)), C, 0.001, 0)


def test_an_emptied_pool_forgets_its_columns():
    pool = Pool.empty(4)
    pool.append(Rows.of(csr_array([[0.0, 0, 1, 1]], dtype=np.float32), 4))
    pool.retain(np.array([0]))
    pool.append(Rows.of(Blocks(np.float32([[1, 2]]), np.array([0])), 4))
    assert pool.rows.to_sparse().toarray()[1].tolist() == [1, 2, 0, 0]


def test_inner_products_follow_a_change_of_the_blocks_width():
    rng, pool, products = np.random.default_rng(0), Pool.empty(2000), InnerProducts()
    for width in (500, 1000, 400):
        pool.retain(np.array([0]))
        products.retain(np.array([0]))
        pool.append(Rows.of(Blocks(values := rng.normal(size=(3, width)), np.zeros(3, int)), 2000))
        assert products.cover(pool.rows)
        assert products.table[1:4, 1:4] == pytest.approx(values @ values.T)


def test_a_step_with_no_weight_does_not_spoil_the_next():
    problem = problem_of(SparseBags, bags(n=4))
    solve, anchors = resolve("qp", "dual").start(problem), problem.initial_anchors()
    first, _, again = (solve.solve(anchors, np.full(4, weight), 1e-8) for weight in (1.0, 0.0, 1.0))
    assert first.w.any() and again.w == pytest.approx(first.w, abs=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_solve_on_inner_products_is_restored_exactly(dtype):
    rng = np.random.default_rng(0)
    samples = [splf.Sample((0.3 + rng.normal(size=(3, 400))).astype(dtype), "abc"[k % 3]) for k in range(60)]
    problem = problem_of(WideBags, samples, C=0.1)
    whole, resumed = (resolve("qp", "dual").start(problem) for _ in range(2))
    anchors = problem.initial_anchors()
    w = whole.solve(anchors, 1.0 * (np.arange(60) < 40), 1e-5).w
    assert len(whole.cache.sets.products.table)
    resumed.restore(copy.deepcopy(whole.state()))
    for _ in range(3):
        anchors = problem.impute(w + 0.002 * rng.normal(size=len(w)), anchors)
        w, other = (solve.solve(anchors, np.ones(60), 1e-5).w for solve in (whole, resumed))
        assert np.array_equal(w, other)


@pytest.mark.parametrize(
    "copied",
    [
        copy.copy,
        copy.deepcopy,
        dataclasses.replace,
        lambda rows: pickle.loads(pickle.dumps(rows)),
        lambda rows: Rows(**dataclasses.asdict(rows)),
    ],
)
def test_anchors_features_are_copied_as_whole_rows(copied):
    problem = problem_of(FastBags, bags(), jobs=2)
    features, w = problem.initial_anchors().features, np.arange(12.0)
    other = copied(features)
    assert type(other) is Rows and np.array_equal(other.dot(w), features.dot(w))


def test_a_loose_step_does_not_end_a_descent_that_follows_unfinished_pacing():
    problem = problem_of(FastBags, bags(n=60, noise=2, size=1), C=100)
    problem.convex = True
    run = splf.MarginSearch(problem, resolve("qp", "dual"), lambda _: None, splf.Aids(), 50)
    for count in (50, 6):
        run.record("self-paced", run.fit(v := 1.0 * (np.arange(60) < count)), v=v)
    while not run.converged:
        run.record("descent", last := run.fit())
    exact = resolve("qp", "dual").start(problem).solve(problem.initial_anchors(), np.ones(60), 1e-6)
    assert problem.objective(last.model) <= problem.objective(exact.w) + problem.tolerance
    assert run.count("descent") == 2


def test_a_sharded_solve_offers_the_same_for_one_sample():
    problem = problem_of(SparseBags, bags(n=1))
    whole, sharded = (resolve("qp", f"dual:shards={count}").start(problem) for count in (1, 2))
    assert not isinstance(sharded, splf.KeepsState)
    step = problem.initial_anchors(), np.ones(1), 1e-8
    assert sharded.solve(*step).w == pytest.approx(whole.solve(*step).w, abs=1e-3)
