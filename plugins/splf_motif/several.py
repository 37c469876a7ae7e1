"""The model of several motifs: a bound sequence has a site of each, or none.

Φ(x, bound, h) is each motif's window, or zeros, and then a 1. So the score is a bias plus each motif's best score
above 0. h has a digit for each motif, the first motif's lowest: 0 for no site, or else 1 + that motif's own h.
"""

from collections.abc import Sequence

import numpy as np

from spl_framework import AnyArray, BestLatents, Choices, FloatArray, IntArray, Posterior, Scan, Sums
from splf_motif.windows import Shape, Track, WindowBatch


def parts_of(shapes: Sequence[Shape], w: FloatArray) -> list[FloatArray]:
    """Each motif's weights."""
    return np.split(w, np.cumsum([shape.n_features for shape in shapes]))[:-1]


class SeveralBatch:
    """Codes are ``2 × h + class``. They soon pass 64 bits, so they are Python's integers."""

    def __init__(self, shapes: Sequence[Shape], track: Track, labels: IntArray | None = None) -> None:
        self.shapes = shapes
        self.motifs = [WindowBatch(shape, track, labels) for shape in shapes]
        self.labels = self.motifs[0].labels
        self.radixes = [(motif.counts * motif.shape.strands + 1).astype(object) for motif in self.motifs]

    def best_latents(self, w: FloatArray, rows: IntArray) -> BestLatents:
        latents, scores = np.zeros((len(rows), 2), object), np.zeros((len(rows), 2))
        scores[:, 0] = w[-1]
        for motif, part, radix in reversed([*zip(self.motifs, parts_of(self.shapes, w), self.radixes, strict=True)]):
            best = motif.best_latents(part, rows)
            gains = np.maximum(best.scores[:, 0], 0)
            latents[:, 0] = latents[:, 0] * radix[rows] + (best.latents[:, 0] + 1) * (gains > 0)
            scores[:, 0] += gains
        return BestLatents(latents, scores)

    def sites(self, rows: IntArray, latents: AnyArray) -> list[IntArray]:
        """For each motif, its own h in each row, or −1 for none."""
        digits = []
        for radix in self.radixes:
            digits.append((latents % radix[rows]).astype(np.int64) - 1)
            latents = latents // radix[rows]
        return digits

    def features(self, rows: IntArray, codes: AnyArray) -> FloatArray:
        codes = np.asarray(codes, object)
        bound = codes % 2 == 0
        pairs = zip(self.motifs, self.sites(rows, codes // 2), strict=True)
        return np.hstack([*(motif.class_features(rows, 1 * (h < 0), h) for motif, h in pairs), bound[:, None]])

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        codes, scores = self._best(w, rows)
        truths = np.arange(len(rows)), self.labels[rows]
        rivals = truths[0][:, None], 1 - truths[1][:, None]
        return Scan(Choices(codes[truths], scores[truths]), codes[rivals], scores[rivals], np.ones((len(rows), 1)))

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        codes, scores = self._best(w, rows)
        winners = np.arange(len(rows)), scores.argmax(axis=1)
        return Choices(codes[winners], scores[winners])

    def sums(self, w: FloatArray, rows: IntArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        """Given the class, the motifs' sites are independent."""
        pairs = list(zip(self.motifs, parts_of(self.shapes, w), strict=True))
        log_bound = w[-1] + sum(motif.sums(part, rows, None, False).log_sums for motif, part in pairs)
        is_bound = self.labels[rows] == 0
        log_sums = np.where(is_bound, log_bound, 0) if truth_only else np.logaddexp(log_bound, 0)
        if weights is None:
            return Sums(log_sums, None)
        shares = weights * (is_bound if truth_only else np.exp(log_bound - log_sums))
        expected = [np.asarray(motif.sums(part, rows, shares, False).features) for motif, part in pairs]
        return Sums(log_sums, np.append(np.concatenate(expected), shares.sum()))

    def posterior(self, w: FloatArray, rows: IntArray) -> Posterior:
        control = np.exp(-self.sums(w, rows, None, False).log_sums)
        return Posterior(*self._best(w, rows), np.column_stack([1 - control, control]))

    def _best(self, w: FloatArray, rows: IntArray) -> tuple[AnyArray, FloatArray]:
        best = self.best_latents(w, rows)
        return 2 * best.latents + np.arange(2), best.scores
