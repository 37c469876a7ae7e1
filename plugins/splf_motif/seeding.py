"""A first guess at the motif and its width, grown from the words that are most enriched in bound sequences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spl_framework import AnyArray, FloatArray, IntArray
from splf_motif.alphabet import UNKNOWN, join
from splf_motif.linker import thinned
from splf_motif.scanner import Scanner
from splf_motif.windows import Shape, WindowBatch

NARROWEST, _WIDEST = 6, 30
_WORD_LENGTHS = (5, 6, 8)
_WORDS_PER_LENGTH = 4
_ROUNDS = 6
_MOST_BASES = 300_000
_BITS_PER_COLUMN = 0.06
_SHARE_OFF_THE_END = 0.15


@dataclass(frozen=True)
class _Candidate:
    """A matrix, each position's information above chance, and how well it tells the classes apart."""

    log_odds: FloatArray
    gains: FloatArray
    enrichment: float


def find_seed(scanner: Scanner, bound: Sequence[str], control: Sequence[str], width: int | None) -> FloatArray:
    """A log-odds matrix with a row for each position. Without a width, the data decides it."""
    bound, control = ([scanner.searched(x) for x in _sampled(sequences)] for sequences in (bound, control))
    strands = scanner.shape.strands
    grower = _Grower(bound, control, strands)
    words = [word for length in _WORD_LENGTHS for word in _enriched_words(bound, control, length, strands)]
    best = max(map(grower.grow, words), key=lambda candidate: candidate.enrichment)
    # No flanks are added: they would rule out sites at a sequence's very ends.
    width = width or max(min(len(best.gains), max(map(len, bound))), NARROWEST)
    if (spare := width - len(best.gains)) >= 0:
        return np.pad(best.log_odds, ((spare // 2, spare - spare // 2), (0, 0)))
    start = int(np.convolve(best.gains, np.ones(width), "valid").argmax())
    return best.log_odds[start : start + width]


def _enrichment(bound_hits: AnyArray, control_hits: AnyArray, n_bound: int, n_control: int) -> FloatArray:
    """The z-score of the difference between the shares of bound and of control sequences that have a hit."""
    pooled = (bound_hits + control_hits + 0.5) / (n_bound + n_control + 1)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / n_bound + 1 / n_control))
    return (bound_hits / n_bound - control_hits / n_control) / spread


def _sampled(sequences: Sequence[str]) -> Sequence[str]:
    mean_length = sum(map(len, sequences)) / len(sequences)
    return thinned(sequences, max(int(_MOST_BASES / max(mean_length, 30)), 500))


def _enriched_words(bound: Sequence[str], control: Sequence[str], length: int, strands: int) -> list[IntArray]:
    hits = [_sequences_with_each_word(sequences, length, strands) for sequences in (bound, control)]
    scores = np.where(hits[0] > 0, _enrichment(hits[0], hits[1], len(bound), len(control)), -np.inf)
    return [word // 4 ** np.arange(length) % 4 for word in np.argsort(-scores, kind="stable")[:_WORDS_PER_LENGTH]]


def _sequences_with_each_word(sequences: Sequence[str], length: int, strands: int) -> IntArray:
    codes, bounds = join([sequence + "N" for sequence in sequences] + ["N" * length])
    n = len(codes) - length
    forward, reverse, known = np.zeros(n, np.int64), np.zeros(n, np.int64), np.ones(n, bool)
    for place in range(length):
        bases = codes[place : place + n].astype(np.int64)
        forward += bases * 4**place
        reverse += (3 - bases) * 4 ** (length - 1 - place)
        known &= bases != UNKNOWN
    words = np.minimum(forward, reverse) if strands == 2 else forward
    owners = np.repeat(np.arange(len(sequences)), np.diff(bounds)[:-1])
    pairs = np.sort((owners * 4**length + words)[known])
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % 4**length, minlength=4**length)


class _Grower:
    """Turns a word into a matrix, by aligning the best sites and counting their bases, a few times over."""

    def __init__(self, bound: Sequence[str], control: Sequence[str], strands: int) -> None:
        # The frame may hang over a sequence's ends, since only its middle need be motif.
        margin = "N" * (_WIDEST // 2 - 3)
        self.batch = WindowBatch(Shape(_WIDEST, strands), [margin + x + margin for x in (*bound, *control)])
        self.n_bound, self.n_control = len(bound), len(control)
        counts = np.bincount(join(bound)[0], minlength=4)[:4] + 1.0
        counts = counts + counts[::-1] if strands == 2 else counts
        self.background = counts / counts.sum()

    def grow(self, word: IntArray) -> _Candidate:
        log_odds = np.zeros((_WIDEST, 4))
        log_odds[np.arange(len(word)) + (_WIDEST - len(word)) // 2, word] = 1.0
        rows, latents, _ = self._sites(log_odds)
        for _ in range(_ROUNDS):
            sites = self.batch.class_features(rows, np.zeros_like(rows), latents).reshape(len(rows), _WIDEST, 4)
            shares = (sites.sum(axis=0) + 2 * self.background) / (len(rows) + 2)
            log_odds = np.log2(shares / self.background)
            # Chance alone gives a column about 2.2 / n bits.
            gains = (shares * log_odds).sum(axis=1) - _BITS_PER_COLUMN - 4.4 / len(rows)
            # A column that lies off the end of many sequences would cost the model their sites.
            gains -= 2 * np.maximum((sites[:, :, 0] == 0.25).mean(axis=0) - _SHARE_OFF_THE_END, 0)
            start, end = _best_stretch(gains)
            log_odds[:start] = log_odds[end:] = 0.0
            # Centred again, the motif has room to grow on both sides.
            shift = (_WIDEST - start - end) // 2
            log_odds, gains = np.roll(log_odds, shift, axis=0), gains[start:end]
            rows, latents, score = self._sites(log_odds)
        return _Candidate(log_odds[start + shift : end + shift], gains, score)

    def _sites(self, log_odds: FloatArray) -> tuple[IntArray, IntArray, float]:
        """The bound sequences' sites above the cut that best tells them from controls, and its enrichment."""
        latents, scores = self.batch.best_sites(self.batch.shape.tables(log_odds.ravel()))
        bound, control = np.sort(scores[: self.n_bound]), np.sort(scores[self.n_bound :])
        cuts = bound - 1e-9
        hits = [len(side) - np.searchsorted(side, cuts) for side in (bound, control)]
        enrichments = _enrichment(hits[0], hits[1], self.n_bound, self.n_control)
        rows = np.flatnonzero(scores[: self.n_bound] >= cuts[enrichments.argmax()])
        return rows, latents[rows], float(enrichments.max())


def _best_stretch(gains: FloatArray) -> tuple[int, int]:
    """The run of columns with the highest sum, which may bridge the gap between two half-sites."""
    sums = np.append(0.0, np.cumsum(gains))
    end = 1 + int((sums[1:] - np.minimum.accumulate(sums[:-1])).argmax())
    return int(sums[:end].argmin()), end
