"""Whether a motif is more than chance, judged on sequences that had no part in finding it."""

import math
import zlib
from collections.abc import Hashable, Sequence

import numpy as np

from spl_framework import BoolArray, IntArray
from splf_motif.alphabet import decode, encode, reverse_complement

SIGNIFICANT = 0.05
_ONE_IN = 4
_OVERLAP = 20
_SITES_PER_WINDOW = np.geomspace(1e-9, 100, 45)


def held_out(sequences: Sequence[str], groups: Sequence[Hashable]) -> BoolArray:
    """A quarter of the sequences, chosen by their letters. A group follows its first, and so do copies."""
    firsts: dict[Hashable, str] = {}
    keys = [x if group is None else firsts.setdefault(group, x) for x, group in zip(sequences, groups, strict=True)]
    _, first, copies = np.unique([hash(_letters(key)) for key in keys], return_index=True, return_inverse=True)
    return np.array([zlib.crc32(keys[row].upper().encode()) % _ONE_IN == 0 for row in first], np.bool_)[copies]


def independent_rows(
    sequences: Sequence[str], is_bound: BoolArray, groups: Sequence[Hashable], held: BoolArray
) -> list[int]:
    """The held-out rows that are new evidence: no copy in their class came before, nor an overlap in their group."""
    letters = [*map(_letters, sequences)]
    seen = {(letters[row], is_bound[row]) for row in np.flatnonzero(~held)}
    texts: dict[Hashable, str] = {}
    rows = []
    # Longest first, so that of two that overlap, the later has an end within the earlier.
    for row in sorted(np.flatnonzero(held).tolist(), key=lambda row: -len(letters[row])):
        x, kin = letters[row], (groups[row], is_bound[row])
        if (x, is_bound[row]) not in seen and not _ends_within(x, texts.get(kin, "")):
            rows.append(row)
            seen.add((x, is_bound[row]))
            if groups[row] is not None:
                texts[kin] = f"{texts.get(kin, '')} {x} {reverse_complement(x)}"
    return rows


def unmasked_windows(sequences: Sequence[str], width: int) -> IntArray:
    """How many windows of each sequence have no unknown base, and at least 1."""
    runs = (decode(encode(x)).split("N") for x in sequences)
    return np.array([max(sum(max(len(run) - width + 1, 0) for run in own), 1) for own in runs], np.int64)


def log10_pvalue(hits: BoolArray, is_bound: BoolArray, windows: IntArray) -> float:
    """The binomial chance that so many of the sequences with a site are bound ones.

    By chance a site falls on the classes by their sequences, if sites are common, or by their windows, if rare.
    The largest share at any rate of sites is taken, so that longer bound sequences do not pass for enriched.
    """
    n, k = int(hits.sum()), int((hits & is_bound).sum())
    if not k or is_bound.all():
        return 0.0
    chances = -np.expm1(-np.outer(windows, _SITES_PER_WINDOW))
    share = (chances[is_bound].sum(axis=0) / chances.sum(axis=0)).max()
    log_factorials = np.append(0, np.log(np.arange(1, n + 1)).cumsum())
    tail = np.arange(k, n + 1)
    log_ways = log_factorials[n] - log_factorials[tail] - log_factorials[n - tail]
    log_p = np.logaddexp.reduce(log_ways + tail * math.log(share) + (n - tail) * math.log1p(-share))
    return min(float(log_p) / math.log(10), 0.0)


def _letters(x: str) -> str:
    """The same for a sequence's copies, whatever their case and strand, and for U as for T."""
    x = decode(encode(x))
    return min(x, reverse_complement(x))


def _ends_within(x: str, text: str) -> bool:
    """A run of one or two kinds of base is no sign of an overlap, since shuffles share those too."""
    x = x.strip("N")
    return any(len(set(end) - {"N"}) > 2 and end in text for end in (x[:_OVERLAP], x[-_OVERLAP:]))
