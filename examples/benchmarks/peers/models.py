"""The three published models in whole-array NumPy, for the peers that call Python.

Each scores in float32, as the project's own batches do. `best(w)` gives arrays of shape (classes, samples): the
best h and its score. `total` sums Φ over the samples, and `vector` is one sample's non-zero block with its offset.
"""

# ruff: noqa: B905  Python 3.6 has no strict zip.
import numpy as np
from numpy.lib.stride_tricks import as_strided


class Model:
    def __init__(self, arrays):
        self.labels, self.first_latents = arrays["labels"], arrays["first_latents"]
        self.C, self.epsilon = float(arrays["C"]), float(arrays["epsilon"])
        self.n, self.n_classes = len(self.labels), int(self.labels.max()) + 1
        self.rows = np.arange(self.n)
        self.losses = (np.arange(self.n_classes)[:, None] != self.labels).astype(np.float32)

    def impute(self, w):
        return self.best(w)[0][self.labels, self.rows]

    def most_violated(self, w):
        latents, scores = self.best(w)
        scores = scores + self.losses
        classes = (scores[1] > scores[0]).astype(np.intp) if self.n_classes == 2 else scores.argmax(axis=0)
        return classes, latents.take(classes * self.n + self.rows)

    def objective(self, w):
        scores = self.best(w)[1].astype(np.float64)
        slacks = (scores + self.losses).max(axis=0) - scores[self.labels, self.rows]
        return 0.5 * w @ w + self.C * slacks.mean()

    def _by_class(self, classes, vectors):
        return ((np.arange(self.n_classes)[:, None] == classes).astype(np.float64) @ vectors).ravel()


class Stacks(Model):
    """Digits: one vector for each sample and angle."""

    def __init__(self, arrays):
        super().__init__(arrays)
        _, self.depth, self.width = arrays["vectors"].shape
        self.n_features = self.n_classes * self.width
        self.vectors = arrays["vectors"].reshape(-1, self.width).astype(np.float64)
        self.columns = np.ascontiguousarray(arrays["vectors"].transpose(2, 1, 0)).reshape(self.width, -1)
        self.scores = np.empty((self.n_classes, self.depth, self.n), np.float32)
        self.numbers = np.arange(self.depth, dtype=np.uint8)[:, None]

    def best(self, w):
        weights = w.reshape(self.n_classes, -1).astype(np.float32)
        np.dot(weights, self.columns, out=self.scores.reshape(self.n_classes, -1))
        highest = self.scores.max(axis=1)
        # NumPy's argmax is slow over a short axis.
        return ((self.scores == highest[:, None]).view(np.uint8) * self.numbers).max(axis=1), highest

    def total(self, classes, latents):
        return self._by_class(classes, self.vectors.take(self.rows * self.depth + latents, axis=0))

    def vector(self, row, label, latent):
        return label * self.width, self.vectors[row * self.depth + latent]


class Sequences(Model):
    """Motifs: a window's Φ is the sum of two table rows, one for each of the two 6-mers that cover it."""

    def __init__(self, arrays):
        super().__init__(arrays)
        self.tables, self.words = arrays["tables"].astype(np.float64), arrays["words"].astype(np.intp)
        self.n_features, self.depth = self.tables.shape[2], self.words.shape[2]
        self.terms = np.empty(self.words.shape, np.float32)

    def best(self, w):
        for table, words, terms in zip((self.tables @ w).astype(np.float32), self.words, self.terms):
            table.take(words, out=terms, mode="wrap")
        windows = np.add(*self.terms, out=self.terms[0])
        latents, scores = np.zeros((2, self.n), np.intp), np.zeros((2, self.n), np.float32)
        latents[0] = windows.argmax(axis=1)
        scores[0] = windows.take(self.rows * self.depth + latents[0])
        return latents, scores

    def total(self, classes, latents):
        sites = (self.rows * self.depth + latents)[classes == 0]
        pairs = zip(self.words, self.tables)
        return sum(np.bincount(words.take(sites), minlength=len(table)) @ table for words, table in pairs)

    def vector(self, row, label, latent):
        first, second = self.words[:, row, latent]
        return 0, (self.tables[0, first] + self.tables[1, second]) * (label == 0)


class Windows(Model):
    """Objects: one product scores every row of the templates at every cell, and a window adds up its rows."""

    def __init__(self, arrays):
        super().__init__(arrays)
        cells, self.bounds, (self.height, width) = arrays["cells"], arrays["bounds"], arrays["shape"]
        self.n_features = self.n_classes * self.height * width
        starts = arrays["starts"][:, None] + arrays["strides"][:, None] * np.arange(self.height)
        used, places = np.unique(starts, return_inverse=True)
        self.strips = as_strided(cells, (len(cells) - width + 1, width), cells.strides * 2)[used]
        self.places = places.reshape(starts.shape)
        self.products = np.empty((len(used), self.height * self.n_classes), np.float32)
        self.terms = (self.places * self.height + np.arange(self.height)).T.copy()
        counts = np.diff(self.bounds)
        self.padded = self.bounds[:-1, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)

    def best(self, w):
        rows = w.reshape(self.n_classes, self.height, -1).transpose(2, 1, 0).astype(np.float32, order="C")
        products = np.dot(self.strips, rows.reshape(len(rows), -1), out=self.products).reshape(-1, self.n_classes)
        scores = products.take(self.terms[0], axis=0)
        for terms in self.terms[1:]:
            scores += products.take(terms, axis=0)
        scores = scores.T.take(self.padded, axis=1)
        return scores.argmax(axis=2), scores.max(axis=2)

    def total(self, classes, latents):
        return self._by_class(classes, self.strips[self.places[self.bounds[:-1] + latents]].reshape(self.n, -1))

    def vector(self, row, label, latent):
        block = self.strips[self.places[self.bounds[row] + latent]].ravel()
        return label * len(block), block


def model_of(arrays):
    return (Stacks if "vectors" in arrays else Sequences if "words" in arrays else Windows)(arrays)
