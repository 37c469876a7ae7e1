"""A third-party task in one file: splf train --task examples/tagger.py --data train.conllu --test test.conllu"""

import itertools

import numpy as np
import scipy.sparse

import spl_framework as splf
from spl_framework.files import list_files, read_lines


def attributes(words):
    low = ["", "", *map(str.lower, words), "", ""]
    for word, far_left, left, this, right, far_right in zip(words, *(low[i:] for i in range(5)), strict=False):
        shape = word.istitle() + 2 * word.isupper() + 4 * word.isalpha() + 8 * word[:1].isdigit()
        ends = this[:2], this[-1:], this[-2:], this[-3:], this[-4:], left[-3:], right[-3:]
        yield from enumerate((this, shape, *ends, far_left, left, right, far_right))


def sentences(path):
    rows = []
    for number, line in enumerate(itertools.chain(read_lines(path), [""]), 1):
        cells = line.split("\t")
        if not line.strip() and rows:
            yield splf.Sample(*zip(*rows, strict=True))
            rows = []
        elif line.strip() and not line.startswith("#") and len(cells) != 10:
            raise splf.InputError("the row is not CoNLL-U; give it ten columns, with tabs between them", path, number)
        elif cells[0].isdigit():  # Not a comment, a multiword token or an empty node.
            rows.append((cells[1], cells[3]))


@splf.compiled
def viterbi(table, ids, bounds, rows, gold, cost):
    """The best tags of the rows, end to end, when a wrong tag adds `cost`; and each row's w·Φ and wrong tags."""
    tags, scores, losses = np.empty(len(ids), np.int32), np.zeros(len(rows)), np.zeros(len(rows))
    n_tags, at = table.shape[1], 0
    for place, row in enumerate(rows):
        start, length = bounds[row], bounds[row + 1] - bounds[row]
        best, back = np.full((length, n_tags), -np.inf), np.zeros((length, n_tags), np.int32)
        best[0] = 0
        for i in range(length):
            for before in range(n_tags if i else 0):
                for tag in range(n_tags if best[i - 1, before] > -np.inf else 0):
                    score = best[i - 1, before] + table[before, tag]
                    if score > best[i, tag]:
                        best[i, tag], back[i, tag] = score, before
            for attribute in ids[start + i]:
                for tag in range(n_tags):
                    best[i, tag] += table[attribute, tag]
            for tag in range(n_tags):
                best[i, tag] += cost if tag != gold[start + i] else 0.0
        tag, top = best[-1].argmax(), best[-1].max()
        for i in range(length - 1, -1, -1):
            losses[place] += tag != gold[start + i]
            tags[at + i], tag = tag, back[i, tag]
        scores[place], at = top - max(cost, 0.0) * losses[place], at + length
    return tags, scores, losses


class Sentences:
    """A batch. w is a table with a column for each tag, and a row for each previous tag and then each attribute."""

    def __init__(self, task, samples):
        self.n_tags, self.n_features = len(task.tags), task.n_features
        self.bounds = np.cumsum([0, *(len(sample.x) for sample in samples)])
        found = (task.numbers.get(name, self.n_tags) for sample in samples for name in attributes(sample.x))
        self.ids = np.fromiter(found, np.int32).reshape(self.bounds[-1], -1)
        self.gold = np.concatenate([task.initial_latent(s.x, s.y or [None] * len(s.x), None) for s in samples])

    def _search(self, w, rows, cost):
        tags, scores, losses = viterbi(w.reshape(-1, self.n_tags), self.ids, self.bounds, rows, self.gold, cost)
        ends = np.cumsum([0, *np.diff(self.bounds)[rows].tolist()]).tolist()
        return splf.Structures([tags[start:end] for start, end in itertools.pairwise(ends)], scores), losses

    def predict(self, w, rows):
        return self._search(w, rows, 0.0)[0]

    def scan(self, w, rows):
        return splf.StructuredScan(self._search(w, rows, -np.inf)[0], *self._search(w, rows, 1.0))

    def features(self, rows, candidates):
        lengths, tags = np.diff(self.bounds)[rows], np.concatenate(candidates)
        starts = np.append(0, np.cumsum(lengths))
        tokens = np.arange(len(tags)) + np.repeat(self.bounds[rows] - starts[:-1], lengths)
        columns = np.column_stack([np.roll(tags, 1), self.ids[tokens]]) * self.n_tags + tags[:, None]
        values = np.ones(columns.shape, np.float32)
        values[starts[:-1], 0] = 0  # No tag comes before a sentence's first.
        arrays = values.ravel(), columns.ravel(), (starts * columns.shape[1]).astype(np.int32)
        return scipy.sparse.csr_array(arrays, shape=(len(rows), self.n_features))


class Tagger(splf.StructuredTask):
    """Tag parts of speech. x is the words, y their tags, and h and the candidate are the tags' numbers."""

    state_version = 1

    def read(self, reading):
        files = [list_files(s.path, [".conllu"]) if s.path.is_dir() else [s.path] for s in reading.sources]
        return [sample for path in itertools.chain(*files) for sample in sentences(path)]

    def demo(self, rng):
        tags = {"the": "DET", "old": "ADJ", "dog": "NOUN", "Ada": "PROPN", "sees": "VERB"}
        texts = [rng.choice(list(tags), rng.integers(1, 5)).tolist() for _ in range(100)]
        return [splf.Sample(tuple(words), tuple(map(tags.get, words))) for words in texts]

    def fit(self, samples):
        names = dict.fromkeys(name for sample in samples for name in attributes(sample.x))
        self.restore({"tags": sorted({tag for sample in samples for tag in sample.y}), "names": names}, 1)

    def state(self):
        return {"tags": list(self.tags), "names": list(self.numbers)}

    def restore(self, state, version):
        self.tags = {tag: number for number, tag in enumerate(state["tags"])}
        # One row is left free, for attributes that training never saw.
        self.numbers = {tuple(name): row for row, name in enumerate(state["names"], len(self.tags) + 1)}
        self.n_features = (len(self.tags) + 1 + len(self.numbers)) * len(self.tags)

    def batch(self, samples):
        return Sentences(self, samples)

    def encode(self, x, y, h):
        return h

    def decode(self, x, candidate):
        return tuple(map(list(self.tags).__getitem__, candidate)), candidate

    def loss(self, x, y, y_pred, h_pred):
        return sum(tag != guess for tag, guess in zip(y, y_pred, strict=True))

    def initial_latent(self, x, y, rng):
        return np.array([self.tags.get(tag, -1) for tag in y], np.int32)

    def is_fully_observed(self, x, y):
        return True

    def default_C(self, samples):
        return 0.1 * len(samples)

    def metrics(self, results):
        wrong = sum(self.loss(s.x, s.y, p.y, p.h) for s, p in zip(results.samples, results.predictions, strict=True))
        return {"error": 100 * wrong / sum(len(sample.x) for sample in results.samples)}


@splf.hookimpl
def splf_task():
    return Tagger
