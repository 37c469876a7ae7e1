"""A tagger of short words, some of whose tags are hidden: as a structured task, and as its per-sample twin.

x is a tuple of words, y has a tag or None for each, and h has every tag.
"""

import itertools

import numpy as np
from scipy.sparse import csr_array

import spl_framework as splf

TAGS, WORDS = 2, 4
WIDTH = (WORDS + TAGS) * TAGS


def sentences(seed=0, n=12, hidden=0.3):
    rng, samples = np.random.default_rng(seed), []
    for _ in range(n):
        words = rng.integers(WORDS, size=rng.integers(1, 5)).tolist()
        tags = [None if rng.random() < hidden else (word + (rng.random() < 0.15)) % TAGS for word in words]
        samples.append(splf.Sample(tuple(words), tuple(tags)))
    return samples


def columns(x, tags):
    """Those of each word with its tag, and then of each transition. A column may come twice."""
    return [above * TAGS + tag for above, tag in [*zip(x, tags, strict=True), *_transitions(tags)]]


def _transitions(tags):
    return [(WORDS + before, tag) for before, tag in itertools.pairwise(tags)]


def completions(y):
    return list(itertools.product(*(range(TAGS) if tag is None else [tag] for tag in y)))


def hamming(y, tags):
    return float(sum(known not in (None, tag) for known, tag in zip(y, tags, strict=True)))


class Model:
    n_features = WIDTH

    def outputs(self, x):
        return completions([None] * len(x))

    def latents(self, x, y):
        return completions(y)

    def loss(self, x, y, y_pred, h_pred):
        return hamming(y, h_pred)

    def initial_latent(self, x, y, rng):
        return completions(y)[0]

    def demo(self, rng):
        return sentences(rng.integers(1000))


class ListedChains(Model, splf.ListedTask):
    def joint_feature(self, x, y, h):
        return np.bincount(columns(x, h), minlength=WIDTH).astype(float)


class Batch:
    """Column c lies at ``c * spread`` of w."""

    def __init__(self, samples, spread):
        self.samples, self.spread = samples, spread

    def score(self, w, row, tags):
        return w[self.spread * np.array(columns(self.samples[row].x, tags))].sum()

    def allowed(self, row, truth_only):
        sample = self.samples[row]
        return completions(sample.y if truth_only else [None] * len(sample.x))

    def best(self, w, rows, truth_only=False, bonus=lambda y, tags: 0):
        found = [
            max(self.allowed(row, truth_only), key=lambda t: self.score(w, row, t) + bonus(self.samples[row].y, t))
            for row in rows
        ]
        return splf.Structures(found, np.array([self.score(w, *pair) for pair in zip(rows, found, strict=True)]))

    def losses(self, rows, rivals):
        return np.array([hamming(self.samples[row].y, t) for row, t in zip(rows, rivals.candidates, strict=True)])

    def scan(self, w, rows):
        rivals = self.best(w, rows, bonus=hamming)
        return splf.StructuredScan(self.best(w, rows, truth_only=True), rivals, self.losses(rows, rivals))

    def predict(self, w, rows):
        return self.best(w, rows)

    def features(self, rows, candidates):
        own = [columns(self.samples[row].x, tags) for row, tags in zip(rows, candidates, strict=True)]
        return self.matrix([[(column, 1.0) for column in each] for each in own])

    def matrix(self, entries):
        indices, values = np.array([entry for each in entries for entry in each]).reshape(-1, 2).T
        bounds = np.cumsum([0, *map(len, entries)])
        return csr_array((values, self.spread * indices.astype(int), bounds), (len(entries), self.spread * WIDTH))


class FullBatch(Batch):
    def differences(self, rows, candidates, anchors):
        entries = []
        for row, *both in zip(rows, candidates, anchors, strict=True):
            pairs = zip(*(columns(self.samples[row].x, tags) for tags in both), strict=True)
            entries.append([entry for a, b in pairs if a != b for entry in ((a, 1.0), (b, -1.0))])
        return self.matrix(entries)

    def sums(self, w, rows, weights, truth_only):
        log_sums, total = np.empty(len(rows)), np.zeros(len(w))
        for place, row in enumerate(rows):
            allowed = self.allowed(row, truth_only)
            phi = self.features([row] * len(allowed), allowed)
            log_sums[place] = np.logaddexp.reduce(phi @ w)
            total += 0 if weights is None else weights[place] * np.exp(phi @ w - log_sums[place]) @ phi
        return splf.Sums(log_sums, None if weights is None else total)

    def posterior(self, w, rows):
        best = self.predict(w, rows)
        shares = np.exp(best.scores - self.sums(w, rows, None, False).log_sums)
        return splf.Posterior([[tags] for tags in best.candidates], best.scores[:, None], shares[:, None])


class Chains(Model, splf.StructuredTask):
    Batch, batch_size, spread = FullBatch, 5, 1

    def batch(self, samples):
        return self.Batch(samples, self.spread)

    def encode(self, x, y, h):
        return h

    def decode(self, x, candidate):
        return candidate, candidate


class PlainChains(Chains):
    Batch = Batch


class DenseChains(Chains):
    class Batch(FullBatch):
        def matrix(self, entries):
            return super().matrix(entries).toarray()


class DenseDifferences(Chains):
    class Batch(FullBatch):
        def differences(self, rows, candidates, anchors):
            return super().differences(rows, candidates, anchors).toarray()


class RivalChains(Chains):
    class Batch(FullBatch):
        def scan(self, w, rows):
            rivals = self.best(w, rows, bonus=lambda y, tags: hamming(y, tags) or -np.inf)
            losses = self.losses(rows, rivals)
            rivals.scores[losses == 0] = -np.inf
            return splf.StructuredScan(self.best(w, rows, truth_only=True), rivals, losses)

    def rival_inference(self, w, x, y):
        scan = self.batch([splf.Sample(x, y)]).scan(w, [0])
        return self.decode(x, scan.rivals.candidates[0]) if scan.losses[0] else None
