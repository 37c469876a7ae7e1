"""A first guess at one motif and its width, grown from the words that are most enriched in bound sequences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spl_framework import FloatArray, IntArray
from splf_motif.alphabet import join
from splf_motif.windows import Shape, Track, WindowBatch
from splf_motif.words import enriched_words, enrichment

NARROWEST, _WIDEST = 6, 30
# All words get the first rounds, and the best few the rest.
_FIRST_ROUNDS, _FINALISTS, _LAST_ROUNDS = 2, 3, 4
_BITS_PER_COLUMN = 0.06
_SHARE_OFF_THE_END = 0.15
# Two sets of sites are two motifs if, in so many columns, each is this sure of a different base.
_CLASHES, _SURE, _FEWEST_SITES = 3, 0.8, 10


@dataclass(frozen=True)
class Seed:
    """A log-odds matrix, and the score from which a window is a site."""

    log_odds: FloatArray
    cut: float

    @property
    def weights(self) -> FloatArray:
        """The matrix under which sites score above 0."""
        return self.log_odds - self.cut / len(self.log_odds)


@dataclass(frozen=True)
class _Candidate:
    """A matrix, each position's information above chance, its sites, and how well they tell the classes apart."""

    log_odds: FloatArray
    gains: FloatArray
    rows: IntArray
    centres: IntArray
    enrichment: float


def best_cut(bound: FloatArray, control: FloatArray) -> tuple[float, float]:
    """The score above which bound sequences' best sites most outnumber controls', and that enrichment."""
    bound, control = np.sort(bound), np.sort(control)
    cuts = bound - 1e-9
    hits = [len(side) - np.searchsorted(side, cuts) for side in (bound, control)]
    enrichments = enrichment(hits[0], hits[1], len(bound), len(control))
    return float(cuts[enrichments.argmax()]), float(enrichments.max())


class Grower:
    """Turns words into a matrix, by aligning the best sites and counting their bases, a few times over."""

    def __init__(self, bound: Sequence[str], control: Sequence[str], strands: int, width: int | None) -> None:
        # The frame may hang over a sequence's ends, since only its middle need be motif.
        self.frame = Shape(_WIDEST, strands, flank=(_WIDEST - NARROWEST) // 2)
        self.track = Track([*bound, *control], [self.frame, Shape(max(width or 0, _WIDEST), strands)])
        self.batch = WindowBatch(self.frame, self.track)
        self.n_bound, self.width = len(bound), width
        counts = np.bincount(join(bound)[0], minlength=4)[:4] + 1.0
        counts = counts + counts[::-1] if strands == 2 else counts
        self.background = counts / counts.sum()

    def find(self) -> Seed:
        words = enriched_words(self.track, self.n_bound, self.frame.strands)
        grown = [self._grown(self._placed(np.eye(4)[word], np.ones(len(word))), _FIRST_ROUNDS) for word in words]
        finalists = sorted(grown, key=lambda candidate: -candidate.enrichment)[:_FINALISTS]
        return self._seed(max((self._grown(each, _LAST_ROUNDS) for each in finalists), key=lambda c: c.enrichment))

    def refine(self, seed: Seed) -> Seed:
        matrix = seed.log_odds[max(len(seed.log_odds) - _WIDEST, 0) // 2 :][:_WIDEST]
        return self._seed(self._grown(self._placed(matrix, np.ones(len(matrix))), _FIRST_ROUNDS))

    def _grown(self, candidate: _Candidate, rounds: int) -> _Candidate:
        for _ in range(rounds):
            rows, sites = candidate.rows, self._sites(candidate)
            shares = (sites.sum(axis=0) + 2 * self.background) / (len(rows) + 2)
            log_odds = np.log2(shares / self.background)
            # Chance alone gives a column about 2.2 / n bits.
            gains = (shares * log_odds).sum(axis=1) - _BITS_PER_COLUMN - 4.4 / len(rows)
            # A column that lies off the end of many sequences would cost the model their sites.
            gains -= 2 * np.maximum((sites[:, :, 0] == 0.25).mean(axis=0) - _SHARE_OFF_THE_END, 0)
            start, end = _best_stretch(gains)
            candidate = self._placed(log_odds[start:end], gains[start:end])
        return candidate

    def _placed(self, log_odds: FloatArray, gains: FloatArray) -> _Candidate:
        """Centred in the frame, the motif has room to grow on both sides."""
        # An even width has the frame's centre on either strand, so its h is the frame's.
        width = max(len(log_odds) + len(log_odds) % 2, NARROWEST)
        latents, scores = self._scan(_widened(log_odds, width), (width - NARROWEST) // 2)
        cut, score = best_cut(scores[: self.n_bound], scores[self.n_bound :])
        rows = np.flatnonzero(scores[: self.n_bound] >= cut)
        return _Candidate(log_odds, gains, rows, latents[rows], score)

    def _unblended(self, candidate: _Candidate) -> _Candidate:
        """Two motifs with a few bases in common are most enriched as one blur. Of those, the commoner is taken."""
        sites = self._sites(candidate)
        spread = (sites - sites.mean(axis=0)).reshape(len(sites), -1)
        side = spread @ np.linalg.eigh(spread.T @ spread)[1][:, -1] > 0
        side = side if 2 * side.sum() >= len(side) else ~side
        if (~side).sum() < _FEWEST_SITES:
            return candidate
        one, other = sites[side].mean(axis=0), sites[~side].mean(axis=0)
        clash = (one.argmax(axis=1) != other.argmax(axis=1)) & (np.minimum(one.max(axis=1), other.max(axis=1)) > _SURE)
        if clash.sum() < _CLASHES:
            return candidate
        return self._grown(replace(candidate, rows=candidate.rows[side], centres=candidate.centres[side]), 1)

    def _sites(self, candidate: _Candidate) -> FloatArray:
        """The whole frame round each site, one-hot."""
        rows = candidate.rows
        return self.batch.class_features(rows, np.zeros_like(rows), candidate.centres).reshape(len(rows), -1, 4)

    def _seed(self, best: _Candidate) -> Seed:
        best = self._unblended(best)
        width = self.width or max(min(len(best.gains), int(self.track.lengths[: self.n_bound].max())), NARROWEST)
        start = int(np.convolve(best.gains, np.ones(width), "valid").argmax()) if width < len(best.gains) else 0
        log_odds = _widened(best.log_odds[start : start + width], width)
        _, scores = self._scan(log_odds, 0)
        return Seed(log_odds, best_cut(scores[: self.n_bound], scores[self.n_bound :])[0])

    def _scan(self, log_odds: FloatArray, flank: int) -> tuple[IntArray, FloatArray]:
        shape = Shape(len(log_odds), self.frame.strands, flank=flank)
        return WindowBatch(shape, self.track).best_sites(shape.tables(log_odds.ravel()))


def _widened(matrix: FloatArray, width: int) -> FloatArray:
    spare = width - len(matrix)
    return np.pad(matrix, ((spare // 2, spare - spare // 2), (0, 0)))


def _best_stretch(gains: FloatArray) -> tuple[int, int]:
    """The run of columns with the highest sum, which may bridge the gap between two half-sites."""
    sums = np.append(0.0, np.cumsum(gains))
    end = 1 + int((sums[1:] - np.minimum.accumulate(sums[:-1])).argmax())
    return int(sums[:end].argmin()), end
