"""The compiled loops that score windows.

Each position of a sequence holds the code of the `WORD` bases that start there, the first in the lowest digit.
A window's score is then a few look-ups, ``Σ tables[strand, piece, words[start + offsets[piece]]]``, in place
of one addition for each base. ``offsets`` is a tuple, so that Numba knows its length and unrolls the sum, which
is three times faster. Unsigned indices spare Numba its test for negative ones.
"""

import numpy as np

from spl_framework import FloatArray, IntArray, compiled
from splf_motif.alphabet import N_CODES, UNKNOWN

WORD = 5
N_WORDS = N_CODES**WORD


@compiled
def words_of(codes: IntArray, bounds: IntArray, firsts: IntArray, total: int) -> IntArray:
    """Each sequence's words, laid from ``firsts[r]`` on, with unknown bases between the sequences."""
    words = np.full(total, UNKNOWN, np.uint16)
    for row in range(len(firsts)):
        for place in range(bounds[row + 1] - bounds[row]):
            words[firsts[row] + place] = codes[bounds[row] + place]
    word = N_WORDS - 1
    for place in range(total - 1, -1, -1):
        word = word % (N_WORDS // N_CODES) * N_CODES + words[place]
        words[place] = word
    return words


@compiled
def fuse(terms: FloatArray, parts: IntArray) -> FloatArray:
    """Add up neighbouring columns' terms into tables."""
    strands, width, _ = terms.shape
    stride = len(parts)
    tables = np.zeros((strands, (width + stride - 1) // stride, N_WORDS))
    for strand in range(strands):
        for column in range(width):
            table, term, part = tables[strand, column // stride], terms[strand, column], parts[column % stride]
            for word in range(N_WORDS):
                table[word] += term[part[word]]
    return tables


@compiled
def best_windows(
    words: IntArray, firsts: IntArray, counts: IntArray, tables: FloatArray, offsets: tuple[int, ...]
) -> tuple[IntArray, FloatArray]:
    """`BestLatents` for sequences whose ``counts[r]`` windows start from ``firsts[r]``."""
    latents, scores = np.zeros((len(firsts), 2), np.int64), np.zeros((len(firsts), 2))
    strands = len(tables)
    for row in range(len(firsts)):
        first, best, highest = firsts[row], 0, -np.inf
        for strand in range(strands):
            for start in range(counts[row]):
                score = 0.0
                for piece in range(len(offsets)):
                    score += tables[strand, piece, words[np.uint64(first + start + offsets[piece])]]
                higher = score > highest
                best = start * strands + strand if higher else best
                highest = score if higher else highest
        latents[row, 0], scores[row, 0] = best, highest
    return latents, scores


@compiled
def all_windows(
    words: IntArray, firsts: IntArray, bounds: IntArray, tables: FloatArray, offsets: tuple[int, ...]
) -> FloatArray:
    """The values of `LatentScores`."""
    values = np.empty((bounds[-1], 2))
    strands = len(tables)
    for row in range(len(firsts)):
        first, own = firsts[row], values[bounds[row] : bounds[row + 1]]
        for strand in range(strands):
            for start in range(len(own) // strands):
                score = 0.0
                for piece in range(len(offsets)):
                    score += tables[strand, piece, words[np.uint64(first + start + offsets[piece])]]
                h = np.uint64(start * strands + strand)
                own[h, 0], own[h, 1] = score, -np.inf
        own[0, 1] = 0.0
    return values


@compiled
def tally_windows(
    words: IntArray,
    firsts: IntArray,
    bounds: IntArray,
    coefficients: FloatArray,
    tables: FloatArray,
    offsets: tuple[int, ...],
) -> None:
    """The transpose of `all_windows`: add each window's coefficient to the entries that it looks up."""
    strands = len(tables)
    for row in range(len(firsts)):
        first, own = firsts[row], coefficients[bounds[row] : bounds[row + 1]]
        for strand in range(strands):
            for start in range(len(own) // strands):
                coefficient = own[np.uint64(start * strands + strand), 0]
                for piece in range(len(offsets)):
                    tables[strand, piece, words[np.uint64(first + start + offsets[piece])]] += coefficient


@compiled
def window_features(
    words: IntArray,
    firsts: IntArray,
    classes: IntArray,
    latents: IntArray,
    strands: int,
    width: int,
    oriented: IntArray,
    known: IntArray,
    spread: FloatArray,
) -> FloatArray:
    """Φ for each (sequence, class, h). `windows.Omers` says what the last three arrays hold."""
    n_background = spread.shape[1]
    features = np.zeros((len(firsts), 4 * width + n_background), np.float32)
    for row in range(len(firsts)):
        if classes[row] == 0:
            start, strand = firsts[row] + latents[row] // strands, latents[row] % strands
            for column in range(width):
                omer = oriented[strand, words[np.uint64(start + (width - 1 - column if strand else column))]]
                base = omer % N_CODES
                if base == UNKNOWN:
                    for k in range(4):
                        features[row, 4 * column + k] = 0.25
                else:
                    features[row, np.uint64(4 * column + base)] = 1.0
                if known[omer] >= 0:
                    features[row, np.uint64(4 * width + known[omer])] -= 1.0
                else:
                    for k in range(n_background):
                        features[row, 4 * width + k] -= spread[omer, k]
    return features
