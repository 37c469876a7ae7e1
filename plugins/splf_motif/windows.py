"""The motif model: where a site may lie, its features, and batch inference.

Φ(x, bound, h) is the window's bases, one-hot, followed by minus the counts of the o-mers that start in it.
Φ(x, control) is 0. The published Φ adds the whole sequence's o-mer counts to both, and they cancel.
An unknown base counts as a quarter of each base, so a masked stretch scores as an average one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, reduce

import numpy as np

from spl_framework import BestLatents, ClassBatch, FloatArray, IntArray, LatentScores
from splf_motif import kernels
from splf_motif.alphabet import N_CODES, UNKNOWN, encode

_BASE_SHARES = np.vstack([np.eye(4), np.full(4, 0.25)])
_COMPLEMENT = np.array([3, 2, 1, 0, 4])


@dataclass(frozen=True)
class Omers:
    """Look-up arrays for the o-mers of one length.

    Attributes
    ----------
    parts
        ``parts[i, word]`` is the o-mer at a word's place i.
    oriented
        ``oriented[strand, word]`` is a word's first o-mer as that strand reads it.
    spread, known
        Each o-mer's background counts; and the place of its one count, or −1 if they are spread out or none.
    """

    parts: IntArray
    oriented: IntArray
    spread: FloatArray
    known: IntArray
    first_base: IntArray


@cache
def _omers(background: int) -> Omers:
    length = max(background, 1)
    words, places = np.arange(kernels.N_WORDS), N_CODES ** np.arange(length)
    parts = [words // N_CODES**i % N_CODES**length for i in range(kernels.WORD - length + 1)]
    other_strand = _COMPLEMENT[words[:, None] // places % N_CODES] @ places[::-1]
    spread = reduce(np.kron, [_BASE_SHARES] * length) if background else np.zeros((N_CODES, 0))
    oriented = np.array([parts[0], other_strand], np.uint16)
    known = (spread == 1) @ np.arange(1, spread.shape[1] + 1) - 1
    return Omers(np.array(parts, np.uint16), oriented, spread, known, np.arange(len(spread)) % N_CODES)


@dataclass(frozen=True)
class Shape:
    """The form of one motif. h is ``start × strands + strand``, where strand 1 is the reverse.

    `width` includes a `flank` on each side, which is scored but is no part of the site, and may pass a sequence's end.
    """

    width: int
    strands: int
    background: int = 0
    tail: int = 0
    flank: int = 0

    @property
    def core(self) -> int:
        return self.width - 2 * self.flank

    @property
    def n_features(self) -> int:
        return 4 * self.width + (4**self.background if self.background else 0)

    @property
    def overrun(self) -> int:
        """How far a window's last o-mer reaches past the motif."""
        return max(self.background - 1, 0)

    @property
    def shortest(self) -> int:
        """The length that holds one window. Shorter sequences are filled up with N."""
        return self.core + self.overrun + self.tail

    def n_latents(self, length: int) -> int:
        return self.strands * max(length - self.shortest + 1, 1)

    def locate(self, h: int) -> tuple[int, bool]:
        """Where the motif's leftmost base lies, and whether it is on the reverse strand."""
        start, strand = divmod(h, self.strands)
        return start + strand * self.overrun, bool(strand)

    def matrix(self, vector: FloatArray) -> FloatArray:
        """The motif's part of w or Φ, with a row for each position."""
        return vector[: 4 * self.width].reshape(self.width, 4)

    def tables(self, w: FloatArray) -> FloatArray:
        """Every batch of a pass asks for the same ones, so they are shared, and must not be changed."""
        return _tables(self, np.asarray(w, np.float64).tobytes())

    def _fused(self, w: FloatArray) -> FloatArray:
        omers = _omers(self.background)
        forward = (self.matrix(w) @ _BASE_SHARES.T)[:, omers.first_base] - omers.spread @ w[4 * self.width :]
        terms, stride = np.array([forward, self._mirrored(forward)][: self.strands]), len(omers.parts)
        # Neighbouring columns' terms add up to one table.
        tables = np.zeros((self.strands, -(-self.width // stride), kernels.N_WORDS))
        for place, part in enumerate(omers.parts):
            tables[:, : len(range(place, self.width, stride))] += terms[:, place::stride].take(part, axis=2)
        return tables

    def untabled(self, tallies: FloatArray) -> FloatArray:
        """The transpose of `tables`: the features that these counts of table entries add up to."""
        omers = _omers(self.background)
        terms = np.zeros((2, self.width, len(omers.spread)))
        for strand, column in np.ndindex(self.strands, self.width):
            piece, place = divmod(column, len(omers.parts))
            terms[strand, column] = np.bincount(omers.parts[place], tallies[strand, piece])
        forward = terms[0] + self._mirrored(terms[1])
        return np.append(forward @ _BASE_SHARES[omers.first_base], -forward.sum(axis=0) @ omers.spread)

    def _mirrored(self, terms: FloatArray) -> FloatArray:
        return terms[::-1, _omers(self.background).oriented[1, : terms.shape[1]]]


@lru_cache(maxsize=32)
def _tables(shape: Shape, w: bytes) -> FloatArray:
    return shape._fused(np.frombuffer(w))


class Track:
    """Sequences laid end to end as overlapping words, with room between them for any of these motifs."""

    def __init__(self, sequences: Sequence[str], shapes: Sequence[Shape]) -> None:
        text, gap = "".join(sequences), max(shape.flank for shape in shapes)
        self.lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        room = np.maximum(self.lengths, max(shape.shortest for shape in shapes)) + gap
        self.firsts = room.cumsum() - room + gap
        words = np.full(int(room.sum()) + gap + kernels.WORD - 1, UNKNOWN, np.uint16)
        letters = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
        if not kernels.lay_words(letters, self.lengths, self.firsts, words):
            encode(text)  # It names the letter.
        self.words = words[: 1 - kernels.WORD]


class WindowBatch(ClassBatch):
    """The windows of one motif. Class 0 is bound and class 1 is control."""

    def __init__(self, shape: Shape, track: Track, labels: IntArray | None = None) -> None:
        super().__init__(np.full(len(track.firsts), -1) if labels is None else labels, 2)
        self.shape, self.words = shape, track.words
        self.firsts = track.firsts - shape.flank
        self.counts = np.maximum(track.lengths - (shape.shortest - 1), 1)
        self.offsets = tuple(range(0, shape.width, kernels.WORD - shape.overrun))

    def best_latents(self, w: FloatArray, rows: IntArray) -> BestLatents:
        return BestLatents(*self._best(self.shape.tables(w), self.firsts[rows], self.counts[rows]))

    def best_sites(self, tables: FloatArray) -> tuple[IntArray, FloatArray]:
        """Every sequence's best h for the bound class, and its score."""
        latents, scores = self._best(tables, self.firsts, self.counts)
        return latents[:, 0], scores[:, 0]

    def _best(self, tables: FloatArray, firsts: IntArray, counts: IntArray) -> tuple[IntArray, FloatArray]:
        latents, scores = np.zeros((len(firsts), 2), np.int64), np.zeros((len(firsts), 2))
        kernels.best_windows(self.words, firsts, counts, tables, self.offsets, latents, scores)
        return latents, scores

    def latent_scores(self, w: FloatArray, rows: IntArray) -> LatentScores:
        bounds = np.append(0, np.cumsum(self.counts[rows] * self.shape.strands))
        values = np.full((bounds[-1], 2), -np.inf)
        values[bounds[:-1], 1] = 0
        kernels.all_windows(self.words, self.firsts[rows], bounds, self.shape.tables(w), self.offsets, values)
        return LatentScores(values, bounds)

    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> FloatArray:
        shape, omers = self.shape, _omers(self.shape.background)
        classes, latents = np.ascontiguousarray(classes, np.int64), np.ascontiguousarray(latents, np.int64)
        lookups = omers.oriented, omers.known, omers.spread
        features, firsts = np.zeros((len(rows), shape.n_features), np.float32), self.firsts[rows]
        kernels.window_features(self.words, firsts, classes, latents, shape.strands, shape.width, *lookups, features)
        return features

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        tallies = np.zeros((self.shape.strands, len(self.offsets), kernels.N_WORDS))
        kernels.tally_windows(self.words, self.firsts[rows], bounds, coefficients, tallies, self.offsets)
        return self.shape.untabled(tallies)

    def count_bases(self, rows: IntArray, latents: IntArray) -> FloatArray:
        """The count matrix of these sites, without the flanks."""
        features = self.class_features(rows, np.zeros_like(rows), latents)
        return self.shape.matrix(features.sum(axis=0, dtype=np.float64))[self.shape.flank :][: self.shape.core]
