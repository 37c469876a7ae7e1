import os
from collections import Counter

import numpy as np
import pytest
from toys import Bags, SparseBags, bags

import spl_framework as splf
from spl_framework.execution import remembered
from spl_framework.execution.dataset import Dataset


class Counting:
    """Its inference is another task's, so that every call of its joint_feature is the engine's."""

    n_features = Bags.n_features

    def __init__(self, inner, log):
        self.inner, self.log = inner, log
        for name in ("latent_inference", "loss_augmented_inference", "loss", "predict", "initial_latent"):
            setattr(self, name, getattr(inner, name))

    def joint_feature(self, x, y, h):
        with self.log.open("a") as log:
            print(os.getpid(), x[0, 0], y, h, file=log)
        return self.inner.joint_feature(x, y, h)

    def calls(self):
        return Counter(self.log.read_text().splitlines())


@pytest.mark.parametrize("inner", [Bags, SparseBags])
def test_no_vector_is_computed_twice_and_the_result_is_the_same(inner, tmp_path, monkeypatch):
    task, forgetful, samples = Counting(inner(), tmp_path / "a"), Counting(inner(), tmp_path / "b"), bags(n=9, size=2)
    model = splf.train(task, samples, "cccp")
    monkeypatch.setattr(remembered, "_BYTES_PER_SHARD", 0)
    assert np.array_equal(model.w, splf.train(forgetful, samples, "cccp").w)
    assert set(task.calls().values()) == {1}
    assert forgetful.calls().total() > 2 * len(samples) * model.oracle_passes


def test_each_process_remembers_its_own_samples(tmp_path):
    task = Counting(Bags(), tmp_path / "log")
    with Dataset(task, bags(n=8, size=2), jobs=2) as dataset:
        dataset.dispatcher.pool.workers()[1].latest.result()
        splf.train(task, dataset, "cccp", C=1)
    assert set(task.calls().values()) == {1}
    assert len({call.split()[0] for call in task.calls()}) == 2


def test_a_full_store_keeps_the_first_samples_vectors_and_no_more(monkeypatch):
    monkeypatch.setattr(remembered, "_BYTES_PER_SHARD", 30_000)
    store = remembered.RememberedVectors()
    for key in (b"old", b"new"):
        for row in range(10):
            store.add(row, key, np.zeros(1000))
    assert [row for row in range(10) if store.get(row, b"new") is not None] == [0, 1, 2]
    assert all(store.get(row, b"old") is None for row in range(10))


def test_a_latent_value_that_does_not_pickle_is_still_trained_on():
    class Closures(Bags):
        def latents(self, x, y):
            return [lambda h=h: h for h in range(len(x))]

        def joint_feature(self, x, y, h):
            return super().joint_feature(x, y, h())

    assert np.array_equal(*(splf.train(task, bags(n=6), "cccp").w for task in (Closures, Bags)))
