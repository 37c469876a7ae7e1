"""Whether a motif is more than chance, judged on sequences that had no part in finding it."""

import math
import zlib
from collections.abc import Hashable, Sequence

import numpy as np

from spl_framework import BoolArray, IntArray

SIGNIFICANT = 0.05
_ONE_IN = 4


def held_out(sequences: Sequence[str], groups: Sequence[Hashable]) -> BoolArray:
    """A quarter of the sequences. Their letters choose, so copies stay together, and a group follows its first."""
    firsts: dict[Hashable, str] = {}
    keys = (x if group is None else firsts.setdefault(group, x) for x, group in zip(sequences, groups, strict=True))
    return np.array([zlib.crc32(key.upper().encode()) % _ONE_IN == 0 for key in keys], np.bool_)


def log10_pvalue(hits: BoolArray, is_bound: BoolArray, windows: IntArray) -> float:
    """The binomial chance that so many of the sequences with a site are bound ones.

    By chance a site falls on the classes by their sequences, if sites are common, or by their windows, if rare.
    The larger share is taken, so that longer bound sequences do not pass for enriched.
    """
    n, k = int(hits.sum()), int((hits & is_bound).sum())
    if not k or is_bound.all():
        return 0.0
    share = max(is_bound.mean(), windows[is_bound].sum() / windows.sum())
    log_factorials = np.append(0, np.log(np.arange(1, n + 1)).cumsum())
    tail = np.arange(k, n + 1)
    log_ways = log_factorials[n] - log_factorials[tail] - log_factorials[n - tail]
    log_p = np.logaddexp.reduce(log_ways + tail * math.log(share) + (n - tail) * math.log1p(-share))
    return min(float(log_p) / math.log(10), 0.0)
