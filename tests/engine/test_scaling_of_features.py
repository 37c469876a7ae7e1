import numpy as np
import pytest

import spl_framework as splf


class Plain(splf.ClassTask):
    classes = ("a", "b", "c")

    def __init__(self, width):
        self.n_features = 3 * width

    def n_latents(self, x, y):
        return 1

    def joint_feature(self, x, y, h):
        return np.outer(np.eye(3)[self.classes.index(y)], x).ravel()

    def batch(self, samples):
        return splf.ArrayBatch(np.array([s.x for s in samples]), np.ones(len(samples), int), self.labels(samples), 3)


def samples_of(vectors):
    rng = np.random.default_rng(1)
    labels = (vectors[:, :3] / vectors[:, :3].std() + rng.normal(size=(len(vectors), 3))).argmax(axis=1)
    return [splf.Sample(x, "abc"[label]) for x, label in zip(vectors, labels, strict=True)]


@pytest.mark.parametrize("qp", ["dual", "osqp", "dual:shards=2"])
def test_a_timestamp_column_is_refused_by_its_size(qp):
    rng = np.random.default_rng(0)
    vectors = np.column_stack([rng.normal(size=(60, 3)), 1.7e9 + 3e7 * rng.random(60)])
    with pytest.raises(splf.InputError, match=r"as large as 1.7e\+09 \(weight (4|8|12) of 12\); centre and scale"):
        splf.train(Plain(4), samples_of(vectors), "cccp", qp=qp)


def test_shards_that_never_agree_on_huge_features_are_refused():
    vectors = 1e7 * np.random.default_rng(0).normal(size=(24, 14))
    with pytest.raises(splf.InputError, match=r"as large as \d.*e\+07"):
        splf.train(Plain(14), samples_of(np.concatenate([vectors, vectors[::-1]])), "cccp", qp="dual:shards=2")


def test_zeros_of_dense_vectors_are_skipped_and_change_nothing():
    rng = np.random.default_rng(0)
    samples = samples_of(rng.normal(size=(40, 130)) * (rng.random((40, 130)) < 0.2))
    task, rows = Plain(130), np.array([0, 0, 7, 39])
    features = task.batch(samples).features(rows, np.array([0, 2, 1, 2]))
    expected = [task.joint_feature(samples[row].x, y, 0) for row, y in zip(rows, "acbc", strict=True)]
    assert features.nnz == np.count_nonzero(expected) and np.array_equal(features.toarray(), expected)
