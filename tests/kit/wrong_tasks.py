"""Sound tasks, and tasks with one fault each. `EXPECTED` names the law that must catch each, and what it must say."""

import itertools
import threading
from dataclasses import replace

import numpy as np
from hypothesis import strategies
from scipy.sparse import csr_array

from spl_framework import ArrayBatch, ClassTask, Sample

EXPECTED = {}


def caught_by(law, saying=""):
    def note(plugin):
        EXPECTED[plugin] = law, saying
        return plugin

    return note


class Unlisted:
    """x is a series, y is 0, 1 or 2, and h is a window's start. It lists no candidates."""

    n_features = 9

    def joint_feature(self, x, y, h):
        blocks = np.zeros((3, 3))
        blocks[y] = [x[h], x[h + 1], 1]
        return blocks.ravel()

    def scores(self, w, x):
        return w.reshape(3, 3) @ np.array([x[:-1], x[1:], np.ones(len(x) - 1)])

    def best(self, scores):
        return divmod(int(scores.argmax()), scores.shape[1])

    def losses(self, y):
        return (np.arange(3) != y)[:, None] * 1.0

    def loss(self, x, y, y_pred, h_pred):
        return float(y != y_pred)

    def latent_inference(self, w, x, y):
        return int(self.scores(w, x)[y].argmax())

    def predict(self, w, x):
        return self.best(self.scores(w, x))

    def loss_augmented_inference(self, w, x, y):
        return self.best(self.scores(w, x) + self.losses(y))

    def initial_latent(self, x, y, rng):
        return int(rng.integers(len(x) - 1))

    def demo(self, rng):
        return [Sample(rng.normal(size=rng.integers(3, 9)), n % 3, name=f"series {n}") for n in range(30)]


class Listed(Unlisted):
    def outputs(self, x):
        return range(3)

    def latents(self, x, y):
        return range(len(x) - 1)

    def is_valid(self, x, y, h):
        return 0 <= y < 3 and 0 <= h < len(x) - 1

    def rival_inference(self, w, x, y):
        return self.best(np.where(self.losses(y), self.scores(w, x), -np.inf))

    def sample_strategy(self):
        series = strategies.lists(strategies.integers(-3, 3).map(float), min_size=2, max_size=6).map(np.array)
        return strategies.builds(Sample, series, strategies.integers(0, 2))


class OtherTies(Listed):
    """Sound: it breaks ties the other way, and scores in float32."""

    def scores(self, w, x):
        return super().scores(w, x).astype(np.float32)

    def best(self, scores):
        return divmod(scores.size - 1 - int(scores.ravel()[::-1].argmax()), scores.shape[1])


class Endless(Unlisted):
    """Sound: its lists never end."""

    def outputs(self, x):
        return itertools.cycle(range(3))

    def latents(self, x, y):
        return itertools.cycle(range(len(x) - 1))


class Forest:
    """x holds a feature pair for each pair of nodes, y is each node's component, and h is a list of edges."""

    n_features = 2

    def joint_feature(self, x, y, h):
        return csr_array(sum((x[edge] for edge in h), np.zeros(2))[None])

    def forest(self, gains, allowed):
        components, edges = list(range(len(gains))), []
        pairs = [pair for pair in itertools.combinations(range(len(gains)), 2) if allowed(*pair)]
        for i, j in self.order(pairs, gains):
            if components[i] != components[j]:
                low, high = sorted((components[i], components[j]))
                components = [low if each == high else each for each in components]
                edges.append((i, j))
        return components, edges

    def order(self, pairs, gains):
        return sorted(pairs, key=lambda pair: -gains[pair])

    def loss(self, x, y, y_pred, h_pred):
        return len(y) - len(set(y)) - sum(1 if y[i] == y[j] else -1 for i, j in h_pred)

    def latent_inference(self, w, x, y):
        return self.forest(x @ w, lambda i, j: y[i] == y[j])[1]

    def predict(self, w, x):
        return self.forest(gains := x @ w, lambda i, j: gains[i, j] > 0)

    def loss_augmented_inference(self, w, x, y):
        gains = x @ w + np.where(np.equal.outer(y, y), -1, 1)
        return self.forest(gains, lambda i, j: gains[i, j] > 0)

    def initial_latent(self, x, y, rng):
        return self.forest(np.zeros((len(y), len(y))), lambda i, j: y[i] == y[j])[1]

    def demo(self, rng):
        return [Sample(rng.normal(size=(6, 6, 2)), [0, 0, 2, 0, 2, 0]) for _ in range(10)]


class Bags(ClassTask):
    """On the fast path, with a fitted mean."""

    mean = np.zeros(2)
    n_features = 6

    def n_latents(self, x, y):
        return len(x)

    def vectors(self, x):
        return np.column_stack([x - self.mean, np.ones(len(x))])

    def joint_feature(self, x, y, h):
        blocks = np.zeros((2, 3))
        blocks[self.classes.index(y)] = self.vectors(x)[h]
        return blocks.ravel()

    def batch(self, samples):
        vectors = np.vstack([self.vectors(sample.x) for sample in samples]).astype(np.float32)
        return self.Batch(vectors, np.array([len(sample.x) for sample in samples]), self.labels(samples), 2)

    Batch = ArrayBatch

    def fit(self, samples):
        super().fit(samples)
        self.mean = np.vstack([sample.x for sample in samples]).mean(axis=0)

    def state(self):
        return {**super().state(), "mean": self.mean}

    def restore(self, state, version):
        super().restore(state, version)
        self.mean = state["mean"]

    def demo(self, rng):
        return [Sample(rng.normal(1, size=(rng.integers(1, 5), 2)), "ab"[n % 2]) for n in range(20)]


class LongBatch(Bags):
    """Sound: too many candidates to list, so its sums are checked against their gradient."""

    def demo(self, rng):
        return [Sample(rng.normal(size=(1600, 2)), "ab"[n % 2]) for n in range(4)]


SOUND = [Unlisted, Listed, OtherTies, Endless, Forest, Bags, LongBatch]


@caught_by("loss-augmented", "the loss is left out")
class LossLeftOut(Listed):
    def loss_augmented_inference(self, w, x, y):
        return self.predict(w, x)


@caught_by("loss-augmented", "the loss is left out")
class UnlistedLossLeftOut(Unlisted):
    def loss_augmented_inference(self, w, x, y):
        return self.predict(w, x)


@caught_by("loss-augmented", "the loss has the wrong sign")
class LossSubtracted(Listed):
    def loss_augmented_inference(self, w, x, y):
        return self.best(self.scores(w, x) - self.losses(y))


@caught_by("loss-augmented", "too much loss")
class LossDoubled(Listed):
    def loss_augmented_inference(self, w, x, y):
        return self.best(self.scores(w, x) + 2 * self.losses(y))


@caught_by("latent-inference", "argmin stands for argmax")
class WorstLatent(Listed):
    def latent_inference(self, w, x, y):
        return int(self.scores(w, x)[y].argmin())


@caught_by("prediction", "stops one short")
class LastPositionMissed(Listed):
    def predict(self, w, x):
        return self.best(self.scores(w, x)[:, : max(len(x) - 2, 1)])


@caught_by("latent-inference", "from initial_latent")
class UnlistedLastPositionMissed(Unlisted):
    def scores(self, w, x):
        return super().scores(w, x)[:, :-1]


@caught_by("latent-inference", "stops one short")
class LastOfManyMissed(Unlisted):
    """Random weights make the last of 400 candidates win once in 400 cases."""

    n_features = 64

    def joint_feature(self, x, y, h):
        return x[h] * (y == 0)

    def scores(self, w, x):
        return np.outer([1, 0, 0], x[:-1] @ w)

    def outputs(self, x):
        return range(3)

    def latents(self, x, y):
        return range(len(x))

    def demo(self, rng):
        return [Sample(rng.normal(size=(400, 64)), 0) for _ in range(4)]


@caught_by("latent-inference", "starts from a best score of 0")
class StartsFromZero(Unlisted):
    def latent_inference(self, w, x, y):
        scores = self.scores(w, x)[y]
        return int(scores.argmax()) if scores.max() > 0 else 0


@caught_by("prediction")
class BiasForgotten(Listed):
    def predict(self, w, x):
        return self.best(self.scores(w * np.tile([1, 1, 0], 3), x))


@caught_by("prediction", "under other weights")
class GreedyForest(Forest):
    """Each node in turn takes its best edge to an earlier one."""

    def order(self, pairs, gains):
        return sorted(pairs, key=lambda pair: (pair[1], -gains[pair]))


@caught_by("latent-inference", "beats every listed candidate")
class ListTooShort(Listed):
    def latents(self, x, y):
        return range(max(len(x) - 2, 1))

    def initial_latent(self, x, y, rng):
        return 0


@caught_by("rival", "no loss")
class TruthAsRival(Listed):
    def rival_inference(self, w, x, y):
        return self.loss_augmented_inference(w, x, y)


@caught_by("no-memory", "after a call with −w")
class StaleCache(Unlisted):
    def __init__(self):
        self.cache = {}

    def scores(self, w, x):
        return self.cache.setdefault(x.tobytes(), super().scores(w, x))


@caught_by("no-memory")
class CacheByIdentity(Listed):
    last = None, None, None

    def scores(self, w, x):
        if self.last[0] is not w or self.last[1] is not x:
            self.last = w, x, super().scores(w, x)
        return self.last[2]


@caught_by("no-mutation", "loss_augmented_inference changed w[")
class MutatesW(Unlisted):
    def loss_augmented_inference(self, w, x, y):
        w.reshape(3, 3)[:, 2] += self.losses(y)[:, 0]
        return self.predict(w, x)


@caught_by("no-mutation", "joint_feature changed x[")
class SortsX(Unlisted):
    def joint_feature(self, x, y, h):
        x.sort()
        return super().joint_feature(x, y, h)


@caught_by("no-mutation", "fit changed samples[0].x[")
class FitCentresInPlace(Bags):
    def fit(self, samples):
        super().fit(samples)
        for sample in samples:
            sample.x -= self.mean


@caught_by("features", "wrong shape")
class BiasNotCounted(Listed):
    n_features = 6


@caught_by("features", "not finite")
class DividesByZero(Listed):
    def joint_feature(self, x, y, h):
        with np.errstate(all="ignore"):
            return super().joint_feature(x, y, h) / np.abs(x).max()


@caught_by("features", "overwrote")
class ReusesItsBuffer(Listed):
    buffer = np.zeros(9)

    def joint_feature(self, x, y, h):
        self.buffer[:] = super().joint_feature(x, y, h)
        return self.buffer


@caught_by("features", "IndexError")
class ListTooLong(Listed):
    def latents(self, x, y):
        return range(len(x))


@caught_by("loss", "negative")
class SignedLoss(Listed):
    def loss(self, x, y, y_pred, h_pred):
        return float(y - y_pred)


@caught_by("loss", "The true y has a loss")
class Accuracy(Unlisted):
    def loss(self, x, y, y_pred, h_pred):
        return float(y == y_pred)


@caught_by("answers", "must return the tuple")
class PredictsYAlone(Unlisted):
    def predict(self, w, x):
        return super().predict(w, x)[0]


@caught_by("answers", "is_valid rejects")
class SwapsYAndH(Listed):
    def predict(self, w, x):
        return super().predict(w, x)[::-1]


@caught_by("truth", "The true y has a loss")
class ImputesAcrossComponents(Forest):
    def latent_inference(self, w, x, y):
        return self.forest(x @ w, lambda i, j: True)[1]


@caught_by("slack-bound")
class TruthCannotBePredicted(Listed):
    def outputs(self, x):
        return range(2)

    def best(self, scores):
        return super().best(scores[:2])


@caught_by("batch-features", "joint_feature")
class BatchNotCentred(Bags):
    def batch(self, samples):
        return super().batch([replace(sample, x=sample.x + self.mean) for sample in samples])


@caught_by("batch-scores", "is not w·joint_feature")
class ReshapesWrongly(Bags):
    class Batch(ArrayBatch):
        def latent_scores(self, w, rows):
            return super().latent_scores(w.reshape(3, 2).T.ravel(), rows)


@caught_by("batch-features", "differs in row")
class PlacesForRows(Bags):
    class Batch(ArrayBatch):
        def class_features(self, rows, classes, latents):
            places = np.unique(rows, return_inverse=True)[1]
            return super().class_features(places, classes, latents)


@caught_by("batch-inference", "predict disagree")
class BatchPredictsTheFirst(Bags):
    class Batch(ArrayBatch):
        def predict(self, w, rows):
            scores = self.latent_scores(w, rows)
            first = scores.values[scores.bounds[:-1]]
            return replace(super().predict(w, rows), codes=first.argmax(axis=1), scores=first.max(axis=1))


class UnweightedBatch(ArrayBatch):
    def sums(self, w, rows, weights, truth_only):
        return super().sums(w, rows, None if weights is None else np.ones(len(rows)), truth_only)


@caught_by("batch-sums", "expected Φ")
class SumsUnweighted(Bags):
    Batch = UnweightedBatch


@caught_by("batch-sums", "gradient")
class LongSumsUnweighted(LongBatch):
    Batch = UnweightedBatch


@caught_by("batch-posterior", "probability")
class PosteriorOfTheBest(Bags):
    class Batch(ArrayBatch):
        def posterior(self, w, rows):
            right = super().posterior(w, rows)
            shares = np.exp(right.scores - right.scores.max(axis=1, keepdims=True))
            return replace(right, probabilities=shares / shares.sum(axis=1, keepdims=True))


@caught_by("saving", "loaded task")
class MeanNotRestored(Bags):
    def restore(self, state, version):
        ClassTask.restore(self, state, version)


@caught_by("pickling", "cannot pickle")
class HoldsALock(Listed):
    def __init__(self):
        self.lock = threading.Lock()
