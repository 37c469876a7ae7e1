"""Naming a motif after the known one that is most like it, by Tomtom's statistic.

Two columns score minus their Euclidean distance, less the median over the collection's columns, so that a column
which overhangs scores 0. The null hypothesis draws each column of a known motif from all those of the collection.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from spl_framework import FloatArray, IntArray
from splf_motif.collection import KnownMotif
from splf_motif.logo import base_shares, letter_heights

MOST_EVALUE = 0.1
_LEAST_BITS = 0.2
_SCORE_BINS = 100
_RUNNERS_UP = 3


def with_matches(summary: Mapping[str, Any], collection: Sequence[KnownMotif]) -> dict[str, Any]:
    """The summary with a `match` for each motif. Without a collection, motifs keep the match that they have."""
    if not collection:
        return {
            **summary,
            **({"motifs": [{"match": None} | m for m in summary["motifs"]]} if "motifs" in summary else {}),
        }
    both_strands = summary.get("alphabet") != "RNA"
    motifs = [
        {**motif, "match": match_known(np.array(motif["counts"]), collection, both_strands)}
        for motif in summary.get("motifs") or [summary]
    ]
    return {**summary, "motifs": motifs, "known_motifs": len(collection)}


def match_known(
    counts: FloatArray, collection: Sequence[KnownMotif], both_strands: bool = True
) -> dict[str, Any] | None:
    """The best match, unless its E-value is over `MOST_EVALUE`.

    Its `counts` are the collection's. Turned to `strand`, their first row lies at the motif's row `offset`.
    """
    # Flat columns are rare in a collection, so flat ends would match any motif with a spacer, and convincingly.
    informative = np.flatnonzero(letter_heights(counts).sum(axis=1) >= _LEAST_BITS)
    if not informative.size:
        return None
    pvalues, offsets, reverse = compare(counts[informative[0] : informative[-1] + 1], collection, both_strands)
    ranked = [index for index in np.argsort(pvalues, kind="stable") if pvalues[index] * len(collection) <= MOST_EVALUE]
    if not ranked:
        return None
    best = collection[first := ranked[0]]
    names = dict.fromkeys(collection[index].name for index in ranked)
    return {
        "id": best.id,
        "name": best.name,
        "pvalue": float(pvalues[first]),
        "evalue": float(pvalues[first] * len(collection)),
        "offset": int(informative[0] + offsets[first]),
        "strand": "-" if reverse[first] else "+",
        "counts": best.counts.tolist(),
        "runners_up": list(names)[1 : 1 + _RUNNERS_UP],
    }


def compare(
    counts: FloatArray, collection: Sequence[KnownMotif], both_strands: bool
) -> tuple[FloatArray, IntArray, IntArray]:
    """For each known motif: the p-value of its best alignment, the offset, and 1 if it is on the reverse strand."""
    strands = 2 if both_strands else 1
    targets = [known.counts[::step, ::step] for step in (1, -1)[:strands] for known in collection]
    widths = np.array([len(target) for target in targets])
    scores = _column_scores(base_shares(counts), base_shares(np.concatenate(targets)))
    totals, offsets = (values.reshape(strands, -1) for values in _best_alignments(scores, widths))
    reverse = totals.argmax(axis=0)
    log_none_as_good = strands * _log_chance_of_less(scores, totals.max(axis=0), widths[: len(collection)])
    return -np.expm1(log_none_as_good), offsets[reverse, np.arange(len(collection))], reverse


def _column_scores(query: FloatArray, columns: FloatArray) -> IntArray:
    """Each query column against each known column, in whole numbers so that sums have exact distributions."""
    squares = (query**2).sum(axis=1)[:, None] + (columns**2).sum(axis=1) - 2 * query @ columns.T
    distances = np.sqrt(np.maximum(squares, 0))
    scores = np.median(distances, axis=1, keepdims=True) - distances
    return np.asarray(np.rint(scores * _SCORE_BINS / max(np.ptp(scores), 1e-3)), np.int64)


def _best_alignments(scores: IntArray, widths: IntArray) -> tuple[IntArray, IntArray]:
    """Each target's highest total, and its offset. A target has one total for each overlap of a column or more."""
    last = len(scores) - 1
    starts = np.cumsum(widths + last) - (widths + last)
    places = np.arange(widths.sum()) + last * np.repeat(np.arange(len(widths)), widths)
    totals = np.zeros((widths + last).sum(), np.int64)
    for position, row in enumerate(scores):
        totals[places + last - position] += row
    best = np.maximum.reduceat(totals, starts)
    winners = np.flatnonzero(totals == np.repeat(best, widths + last))
    return best, last - (winners[np.searchsorted(winners, starts)] - starts)


def _log_chance_of_less(scores: IntArray, totals: IntArray, widths: IntArray) -> FloatArray:
    """That a random target of each width stays under its total at every offset, taking offsets as independent."""
    width, lowest = len(scores), scores.min(axis=1)
    chances = [np.bincount(row - low) / len(row) for row, low in zip(scores, lowest, strict=True)]
    logs = np.zeros(len(totals))
    for start in range(width):
        distribution = np.ones(1)
        for end in range(start + 1, width + 1):
            distribution = np.convolve(distribution, chances[end - 1])
            # Summed from the top, so that small tails keep their digits.
            tail = np.append(np.cumsum(distribution[::-1])[::-1], 0)
            as_good = tail[np.clip(totals - lowest[start:end].sum(), 0, len(distribution))]
            # The number of offsets at which a target covers just these columns: it can only overhang the query's ends.
            spare, open_ends = widths - (end - start), (start == 0) + (end == width)
            n_offsets = (spare == 0, spare >= 0, np.maximum(spare + 1, 0))[open_ends]
            logs += n_offsets * np.log1p(-np.minimum(as_good, 1 - 1e-16))
    return logs
