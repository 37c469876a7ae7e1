"""Motifs one after another: find the best, test it on held-out sequences, and erase its sites."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from spl_framework import BoolArray, FloatArray, IntArray
from splf_motif.alphabet import UNKNOWN, decode, encode, join
from splf_motif.linker import thinned
from splf_motif.seeding import Grower, Seed
from splf_motif.significance import SIGNIFICANT, held_out, independent_rows, log10_pvalue, unmasked_windows
from splf_motif.windows import Shape, Track, WindowBatch

_MOST_BASES, _FEWEST_SEQUENCES = 300_000, 500
_MOST_COPIES = 3
_ALIKE, _MOSTLY = 0.8, 0.7


@dataclass(frozen=True)
class Found:
    seed: Seed
    log10_evalue: float

    @property
    def is_significant(self) -> bool:
        return self.log10_evalue < math.log10(SIGNIFICANT)


def discover(
    sequences: Sequence[str],
    is_bound: BoolArray,
    groups: Sequence[Hashable],
    strands: int,
    width: int | None,
    most: int,
) -> list[Found]:
    """The significant motifs or, if there is none, the best one.

    Of too many sequences, the first are searched first, since peaks come strongest first, and then an even sample.
    """
    samples = _samples(sequences, is_bound)
    sampled = sorted({row for rows in samples for row in rows})
    texts, kin = {row: sequences[row] for row in sampled}, {row: groups[row] for row in sampled}
    held = np.zeros(len(sequences), np.bool_)
    held[sampled] = held_out(list(texts.values()), list(kin.values()))
    found: list[Found] = []
    failed: list[Found] = []
    erased: list[Seed] = []
    for rows in samples:
        search = _Search([texts[r] for r in rows], is_bound[rows], [kin[r] for r in rows], held[rows], strands, width)
        for seed in erased:
            search.erase(seed)
        while len(found) < most and len(erased) - len(found) <= _MOST_COPIES:
            seed, log10_p = search.best_motif()
            # Each sample has a test of its own for every motif that has been tried.
            motif = Found(seed, log10_p + math.log10(len(samples) * (len(erased) + 1)))
            if not motif.is_significant:
                failed.append(motif)
                break
            if not any(is_shifted_copy(seed.log_odds, other.seed.log_odds, strands) for other in found):
                found.append(motif)
            erased.append(seed)
            search.erase(seed)
    return found or [min(failed, key=lambda motif: motif.log10_evalue)]


def is_shifted_copy(one: FloatArray, other: FloatArray, strands: int) -> bool:
    """Whether at some offset the two log-odds matrices agree, over most of what one of them says."""
    one, other = (odds / odds.sum(axis=1, keepdims=True) - 0.25 for odds in (2**one, 2**other))
    for turned in (other, other[::-1, ::-1])[:strands]:
        for offset in range(1 - len(other), len(one)):
            a, b = one[max(offset, 0) : offset + len(other)], turned[max(-offset, 0) : len(one) - offset]
            covered = max((a**2).sum() - _MOSTLY * (one**2).sum(), (b**2).sum() - _MOSTLY * (other**2).sum()) >= 0
            if covered and (a * b).sum() > _ALIKE * math.sqrt((a**2).sum() * (b**2).sum()):
                return True
    return False


def _samples(sequences: Sequence[str], is_bound: BoolArray) -> list[list[int]]:
    bound, control = (np.flatnonzero(side).data for side in (is_bound, ~is_bound))
    most = max(int(_MOST_BASES / max(sum(map(len, sequences)) / len(sequences), 30)), _FEWEST_SEQUENCES)
    evenly = [*thinned(bound, most), *thinned(control, most)]
    if len(bound) <= most:
        return [evenly]
    # As many controls as bound sequences are most likely their shuffles or matches, in the same order.
    return [[*bound[:most], *(control[:most] if len(control) == len(bound) else thinned(control, most))], evenly]


class _Search:
    def __init__(
        self,
        sequences: list[str],
        is_bound: BoolArray,
        groups: list[Hashable],
        held: BoolArray,
        strands: int,
        width: int | None,
    ) -> None:
        self.sequences, self.is_bound, self.strands, self.width = sequences, is_bound, strands, width
        self.held = held if len(set(is_bound[~held])) == 2 else np.zeros_like(held)
        self.judges = independent_rows(sequences, is_bound, groups, self.held)
        self.unerased_judges = [sequences[row] for row in self.judges]

    def best_motif(self) -> tuple[Seed, float]:
        """It is tested before the held-out sequences join in to refine it."""
        seed = self._grower(~self.held).find()
        batch, tables = self._batch(seed)
        latents, scores = batch.best_sites(tables)
        hits, width = scores > 0, batch.shape.width
        # An erased base scores above a mismatch, and bound sequences have more of them.
        for row, unerased in zip(self.judges, self.unerased_judges, strict=True):
            site = slice(start := latents[row] // self.strands, start + width)
            hits[row] = hits[row] and np.array_equal(encode(self.sequences[row][site]), encode(unerased[site]))
        windows = unmasked_windows(self.unerased_judges, width)
        log10_p = log10_pvalue(hits[self.judges], self.is_bound[self.judges], windows)
        return self._grower(np.ones_like(self.held)).refine(seed), log10_p

    def erase(self, seed: Seed) -> None:
        batch, _ = self._batch(seed)
        scores = batch.latent_scores(seed.weights.ravel(), np.arange(len(self.sequences)))
        places = np.flatnonzero(scores.values[:, 0] > 0)
        owners = np.searchsorted(scores.bounds, places, "right") - 1
        codes, bounds = join(self.sequences)
        starts = bounds[owners] + (places - scores.bounds[owners]) // self.strands
        covered: IntArray = starts[:, None] + np.arange(batch.shape.width)
        codes = codes.copy()
        codes[covered[covered < bounds[owners + 1, None]]] = UNKNOWN
        text = decode(codes)
        self.sequences = [text[start:end] for start, end in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)]

    def _grower(self, chosen: BoolArray) -> Grower:
        bound, control = (np.flatnonzero(chosen & side).tolist() for side in (self.is_bound, ~self.is_bound))
        return Grower(
            [self.sequences[r] for r in bound], [self.sequences[r] for r in control], self.strands, self.width
        )

    def _batch(self, seed: Seed) -> tuple[WindowBatch, FloatArray]:
        shape = Shape(len(seed.log_odds), self.strands)
        return WindowBatch(shape, Track(self.sequences, [shape])), shape.tables(seed.weights.ravel())
