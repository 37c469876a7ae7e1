"""Small tasks for the engine's tests: one model, written per sample, sparsely, and as a batch."""

import numpy as np
from scipy.sparse import csr_array

import spl_framework as splf

CLASSES = ("a", "b", "c")
WIDTH = 4


def bags(seed=0, n=30, noise=1.0, size=3):
    """Each bag holds one vector near its class's centre, among noise."""
    rng = np.random.default_rng(seed)
    samples = []
    for number in range(n):
        x = noise * rng.normal(size=(size, WIDTH))
        x[rng.integers(size), number % 3] += 4
        samples.append(splf.Sample(x, CLASSES[number % 3], name=f"bag{number}"))
    return samples


def block_feature(x, y, h):
    phi = np.zeros((len(CLASSES), WIDTH))
    phi[CLASSES.index(y)] = x[h]
    return phi.ravel()


class Bags(splf.ListedTask):
    n_features = len(CLASSES) * WIDTH

    def joint_feature(self, x, y, h):
        return block_feature(x, y, h)

    def outputs(self, x):
        return CLASSES

    def latents(self, x, y):
        return range(len(x))

    def demo(self, rng):
        return bags(rng.integers(1000))


class SparseBags(Bags):
    def joint_feature(self, x, y, h):
        return csr_array(block_feature(x, y, h)[None])


class FastBags(splf.ClassTask):
    n_features = len(CLASSES) * WIDTH
    batch_size = 8

    def joint_feature(self, x, y, h):
        return block_feature(x, y, h)

    def n_latents(self, x, y):
        return len(x)

    def batch(self, samples):
        vectors = np.concatenate([sample.x for sample in samples])
        return splf.ArrayBatch(vectors, [len(sample.x) for sample in samples], self.labels(samples), len(CLASSES))

    def demo(self, rng):
        return bags(rng.integers(1000))


class Bare:
    """Only the required methods."""

    n_features = Bags.n_features

    def __init__(self):
        for name in ("joint_feature", "latent_inference", "loss_augmented_inference", "loss", "predict"):
            setattr(self, name, getattr(Bags(), name))

    def initial_latent(self, x, y, rng):
        return 0


def true_objective(w, samples, C):
    """F by its definition, with none of the engine's code."""
    total = 0.0
    for sample in samples:
        scores = sample.x @ w.reshape(len(CLASSES), WIDTH).T
        losses = np.array([name != sample.y for name in CLASSES])
        total += sample.weight * ((scores + losses).max() - scores[:, CLASSES.index(sample.y)].max())
    return 0.5 * w @ w + C / len(samples) * total


@splf.hookimpl
def splf_task():
    return FastBags
