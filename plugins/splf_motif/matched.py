"""Controls cut from the genome: for each peak, a region of its length and GC content that overlaps no peak."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from spl_framework import InputError, IntArray, warn
from splf_motif.alphabet import UNKNOWN, encode, join
from splf_motif.genome import Genome
from splf_motif.regions import Region

_BLOCK = 20_000
# Regions as rich in GC as promoters are rare, so there must be many to choose from.
_CHOICES = 200
_FEWEST_CHOICES = 8
_POOL_BASES = 50_000_000
_TOLERATED_PERCENT = 2


def matched_regions(
    genome: Genome, sequences: Sequence[str], extents: Sequence[Region], rng: np.random.Generator
) -> list[Region]:
    """One region for each sequence. None overlaps an extent, an unknown base or another of them."""
    lengths = [max(len(x), 1) for x in sequences]
    wanted = [_gc_percent(x) for x in sequences]
    blocks = _random_blocks(genome, extents, lengths, rng)
    pool, bounds = _pool(genome, blocks, extents)
    # Lengths within a tenth of each other share one cutting of the pool into tiles.
    by_length = defaultdict(list)
    for row in rng.permutation(len(lengths)).tolist():
        by_length[int(math.log(lengths[row], 1.1))].append(row)
    regions = {}
    for _, rows in sorted(by_length.items(), reverse=True):
        tiles = _free_tiles(pool, max(lengths[row] for row in rows), rng)
        for row in rows:
            if not tiles:
                raise InputError(
                    "the peaks' chromosomes have too little sequence outside the peaks for matched controls; "
                    "use -o controls=shuffled",
                    genome.path,
                )
            nearest = min((abs(percent - wanted[row]), percent) for percent in tiles)[1]
            place = tiles[nearest].pop()
            if not tiles[nearest]:
                del tiles[nearest]
            pool[place : place + lengths[row]] = UNKNOWN
            block = int(np.searchsorted(bounds, place, "right")) - 1
            start = blocks[block].start + place - int(bounds[block])
            regions[row] = Region(blocks[block].chrom, start, start + lengths[row])
    found = [regions[row] for row in range(len(lengths))]
    ours, theirs = np.mean([_gc_percent(genome.sequence(region)) for region in found]), np.mean(wanted)
    if abs(ours - theirs) > _TOLERATED_PERCENT:
        warn(
            f"the genome has too few regions like the peaks: the controls have {ours:.0f}% GC and the peaks "
            f"{theirs:.0f}%, which may pass for a motif; -o controls=shuffled matches exactly"
        )
    return found


def _gc_percent(x: str) -> float:
    _, c, g, _ = counts = np.bincount(encode(x), minlength=4)[:4]
    return float(100 * (c + g) / counts.sum()) if counts.any() else 50.0


def _random_blocks(
    genome: Genome, extents: Sequence[Region], lengths: list[int], rng: np.random.Generator
) -> list[Region]:
    """Only from chromosomes with peaks, which leaves out decoys and other haplotypes of the peaks themselves."""
    size, chroms = max(_BLOCK, 8 * max(lengths)), {extent.chrom for extent in extents}
    blocks = [
        Region(chrom, start, min(start + size, length))
        for chrom, length in genome.lengths.items()
        if chrom in chroms
        for start in range(0, length, size)
    ]
    bases = max(min(_CHOICES * sum(lengths), _POOL_BASES), _FEWEST_CHOICES * sum(lengths), 100 * _BLOCK)
    order = rng.permutation(len(blocks))
    count = np.searchsorted(np.cumsum([blocks[i].end - blocks[i].start for i in order]), bases) + 1
    return [blocks[i] for i in np.sort(order[:count])]


def _pool(genome: Genome, blocks: list[Region], extents: Sequence[Region]) -> tuple[IntArray, IntArray]:
    """The blocks' codes end to end, with unknown bases between blocks and in place of peaks."""
    codes, bounds = join([genome.sequence(block) + "N" for block in blocks])
    pool, spans = codes.copy(), defaultdict(list)
    for extent in extents:
        spans[extent.chrom].append((extent.start, extent.end))
    peaks = {chrom: np.array(listed) for chrom, listed in spans.items()}
    for block, first in zip(blocks, bounds.tolist(), strict=False):
        own = peaks[block.chrom]
        inside = own[(own[:, 0] < block.end) & (own[:, 1] > block.start)]
        for start, end in inside.clip(block.start, block.end) + (first - block.start):
            pool[start:end] = UNKNOWN
    return pool, bounds


def _free_tiles(pool: IntArray, size: int, rng: np.random.Generator) -> dict[int, list[int]]:
    """The starts of the tiles without an unknown base, in random order, by their percentage of GC."""
    tiles = pool[: len(pool) // size * size].reshape(-1, size)
    free = rng.permutation(np.flatnonzero(tiles.max(axis=1) < UNKNOWN))
    percents = np.rint(100 * ((tiles == 1) | (tiles == 2)).sum(axis=1)[free] / size)
    return {int(percent): (size * free[percents == percent]).tolist() for percent in np.unique(percents)}
