"""The words that are most enriched in bound sequences, from which motifs are grown."""

import numpy as np

from spl_framework import AnyArray, FloatArray, IntArray
from spl_framework.linalg import kernel
from splf_motif.alphabet import N_CODES, UNKNOWN
from splf_motif.windows import Track

_LENGTHS = (5, 6, 8)
_WORDS_PER_LENGTH = 4


def enrichment(bound_hits: AnyArray, control_hits: AnyArray, n_bound: int, n_control: int) -> FloatArray:
    """The z-score of the difference between the shares of bound and of control sequences that have a hit."""
    pooled = (bound_hits + control_hits + 0.5) / (n_bound + n_control + 1)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / n_bound + 1 / n_control))
    return (bound_hits / n_bound - control_hits / n_control) / spread


def enriched_words(track: Track, n_bound: int, strands: int) -> list[IntArray]:
    """The track's first `n_bound` sequences are the bound ones."""
    words = []
    for length in _LENGTHS:
        bound, control, _ = holders = np.zeros((3, 4**length), np.int64)
        _count_holders(track.words, track.firsts, track.lengths, n_bound, length, strands, holders)
        scores = np.where(bound > 0, enrichment(bound, control, n_bound, len(track.firsts) - n_bound), -np.inf)
        words += [word // 4 ** np.arange(length) % 4 for word in np.argsort(-scores, kind="stable")[:_WORDS_PER_LENGTH]]
    return words


@kernel
def _count_holders(
    words: IntArray, firsts: IntArray, lengths: IntArray, n_bound: int, length: int, strands: int, holders: IntArray
) -> None:
    """How many bound sequences, and how many controls, hold each word on either strand, and the last to hold it."""
    top = 2 * (length - 1)
    for row in range(len(firsts)):
        forward = reverse = known = 0
        for place in range(firsts[row], firsts[row] + lengths[row]):
            base = words[place] % N_CODES
            known = 0 if base == UNKNOWN else known + 1
            forward = forward >> 2 | (base & 3) << top
            reverse = (reverse << 2 | 3 - (base & 3)) & (4 << top) - 1
            word = reverse if strands == 2 and reverse < forward else forward
            if known >= length and holders[2, word] != row + 1:
                holders[2, word] = row + 1
                holders[0 if row < n_bound else 1, word] += 1
