"""The compiled loops that score windows.

Each position of a sequence holds the code of the `WORD` bases that start there, the first in the lowest digit.
A window's score is then a few look-ups, ``Σ tables[strand, piece, words[start + offsets[piece]]]``, in place
of one addition for each base. ``offsets`` is a tuple, so that Numba knows its length and unrolls the sum, which
is three times faster. Unsigned indices spare Numba its test for negative ones.
"""

import numpy as np

from spl_framework import FloatArray, IntArray
from spl_framework.linalg import kernel
from splf_motif.alphabet import ENCODING, INVALID, N_CODES, UNKNOWN

WORD = 5
N_WORDS = N_CODES**WORD


@kernel
def lay_words(letters: IntArray, lengths: IntArray, firsts: IntArray, words: IntArray) -> bool:
    """Lay each sequence's words from ``firsts[r]`` on, over unknown bases. False if a letter is no nucleotide."""
    source, all_bits = np.uint64(0), 0
    for row in range(len(firsts)):
        for place in range(np.uint64(firsts[row]), np.uint64(firsts[row] + lengths[row])):
            words[place] = code = ENCODING[letters[source]]
            source, all_bits = source + np.uint64(1), all_bits | code
    for place in range(len(words) - WORD + 1):
        word = 0
        for digit in range(WORD):
            word += words[place + digit] * N_CODES**digit
        words[place] = word
    return all_bits != INVALID


@kernel
def best_windows(
    words: IntArray,
    firsts: IntArray,
    counts: IntArray,
    tables: FloatArray,
    offsets: tuple[int, ...],
    latents: IntArray,
    scores: FloatArray,
) -> None:
    """Fill in the bound class of `BestLatents`, for sequences whose ``counts[r]`` windows start from ``firsts[r]``."""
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


@kernel
def all_windows(
    words: IntArray,
    firsts: IntArray,
    bounds: IntArray,
    tables: FloatArray,
    offsets: tuple[int, ...],
    values: FloatArray,
) -> None:
    """Fill in the bound class of `LatentScores`."""
    strands = len(tables)
    for row in range(len(firsts)):
        for strand in range(strands):
            for start in range((bounds[row + 1] - bounds[row]) // strands):
                score = 0.0
                for piece in range(len(offsets)):
                    score += tables[strand, piece, words[np.uint64(firsts[row] + start + offsets[piece])]]
                values[np.uint64(bounds[row] + start * strands + strand), 0] = score


@kernel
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


@kernel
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
    features: FloatArray,
) -> None:
    """Add Φ for each (sequence, class, h) to zeros. `windows.Omers` says what the three arrays before those hold."""
    n_background = spread.shape[1]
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
