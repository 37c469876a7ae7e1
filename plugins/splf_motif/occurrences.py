"""Every window that matches a count matrix better than a p-value allows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spl_framework import FloatArray, IntArray, compiled
from splf_motif.alphabet import N_CODES, join

_WORD = 5  # Bases to one look-up.
_STEPS_PER_BIT = 100
_BASES_AT_ONCE = 2**17
_NEVER = -(10**7)  # An unknown base's score. A hundred of them still fit in 32 bits.


class Occurrence(NamedTuple):
    """`start` counts from 0 in sequence `row`, and `bits` is the log-odds."""

    row: int
    start: int
    motif: int
    reverse: bool
    bits: float
    pvalue: float


class LogOdds:
    """A motif's scores in whole steps, which makes their distribution under the background exact."""

    def __init__(self, counts: FloatArray, background: FloatArray) -> None:
        background = background / background.sum()
        shares = (counts + background) / (counts.sum(axis=1, keepdims=True) + 1)
        self.steps = np.rint(_STEPS_PER_BIT * np.log2(shares / background)).astype(np.int64)
        self.width = len(counts)
        self.lowest = int(self.steps.min(axis=1).sum())
        chances = np.ones(1)
        for column in self.steps - self.steps.min(axis=1, keepdims=True):
            longer = np.zeros(len(chances) + column.max())
            for step, share in zip(column, background, strict=True):
                longer[step : step + len(chances)] += share * chances
            chances = longer
        # The chance that a random window scores at least ``lowest + i``.
        self.tail = np.minimum(np.cumsum(chances[::-1])[::-1], 1.0)

    def threshold(self, pvalue: float) -> int:
        return self.lowest + int(np.count_nonzero(self.tail > pvalue))

    def tables(self, reverse: bool) -> IntArray:
        """A window's score is ``Σ tables[piece, words[start + piece × _WORD]]``."""
        columns = np.zeros((-(-self.width // _WORD) * _WORD, N_CODES), np.int64)
        columns[: self.width] = _NEVER
        columns[: self.width, :4] = self.steps[::-1, ::-1] if reverse else self.steps
        words = np.arange(N_CODES**_WORD)
        parts = [columns[place::_WORD, words // N_CODES**place % N_CODES] for place in range(_WORD)]
        return np.ascontiguousarray(np.sum(parts, axis=0), np.int32)


def find_occurrences(
    sequences: Sequence[str], motifs: Sequence[LogOdds], strands: int, pvalue: float
) -> Iterator[Occurrence]:
    """In order of sequence and start."""
    searches = [
        (number, reverse, motif.tables(reverse), motif.threshold(pvalue))
        for number, motif in enumerate(motifs)
        for reverse in (False, True)[:strands]
    ]
    widest = max(motif.width for motif in motifs)
    for pieces in _packed(sequences):
        # An N after each piece keeps a window from running into the next.
        texts = [sequences[row][start : start + _BASES_AT_ONCE + widest - 1] + "N" for row, start in pieces]
        codes, bounds = join([*texts, "N" * (widest + 2 * _WORD)])
        words, scores, found = _words(codes), np.empty(bounds[-2], np.int32), []
        for number, reverse, tables, threshold in searches:
            _score_windows(words, tables, scores)
            places = np.flatnonzero(scores >= threshold)
            owners = np.searchsorted(bounds, places, "right") - 1
            offsets, motif = places - bounds[owners], motifs[number]
            for owner, offset, score in zip(owners.tolist(), offsets.tolist(), scores[places].tolist(), strict=True):
                if offset < _BASES_AT_ONCE:  # Later starts belong to the sequence's next piece.
                    row, start = pieces[owner]
                    chance = float(motif.tail[score - motif.lowest])
                    found.append(Occurrence(row, start + offset, number, reverse, score / _STEPS_PER_BIT, chance))
        yield from sorted(found)


def _packed(sequences: Sequence[str]) -> Iterator[list[tuple[int, int]]]:
    """Pieces as (row, start): long sequences are cut and short ones gathered, so that the work stays in the cache."""
    pieces, size = [], 0
    for row, x in enumerate(sequences):
        for start in range(0, len(x), _BASES_AT_ONCE):
            pieces.append((row, start))
            size += len(x) - start
            if size >= _BASES_AT_ONCE:
                yield pieces
                pieces, size = [], 0
    if pieces:
        yield pieces


def _words(codes: IntArray) -> IntArray:
    """The code of the bases that start at each place, the first in the lowest digit."""
    words = np.zeros(len(codes) - _WORD, np.uint16)
    for place in range(_WORD):
        words += codes[place : place + len(words)] * np.uint16(N_CODES**place)
    return words


@compiled
def _score_windows(words: IntArray, tables: IntArray, scores: IntArray) -> None:
    scores[:] = 0
    for piece in range(len(tables)):
        table, own = tables[piece], words[piece * _WORD :]
        for start in range(len(scores)):
            scores[start] += table[own[start]]
