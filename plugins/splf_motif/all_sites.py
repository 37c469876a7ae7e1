"""The rows of ``-o sites=all``: every site of every motif, placed on the genome."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from spl_framework import InputError, Results, Sample, warn
from splf_motif.alphabet import reverse_complement
from splf_motif.occurrences import LogOdds, find_occurrences
from splf_motif.regions import Region, names_a_region, region_named
from splf_motif.scanner import Scanner
from splf_motif.views import motif_ids, motifs_of

COLUMNS = ("name", "motif", "chrom", "start", "end", "strand", "site", "score", "pvalue")
_MOST_SITES = 10_000_000


def regions_of(samples: Sequence[Sample]) -> list[Region | None]:
    """Where each sequence lies in the genome, if its name says."""
    regions = [region_named(sample.name, len(sample.x)) for sample in samples]
    unplaced = (sample for sample, region in zip(samples, regions, strict=True) if not region)
    if misfits := [sample for sample in unplaced if names_a_region(sample.name)]:
        warn(
            f"{len(misfits):,} sequences are not as long as the coordinates in their names, such as {misfits[0].name} "
            f"with {len(misfits[0].x):,} bases; their sites' positions are within the sequence"
        )
    return regions


def every_site(scanner: Scanner, results: Results, pvalue: float) -> Iterator[dict[str, Any]]:
    """Rows of `COLUMNS`, with positions from 1."""
    samples, strands = results.samples, scanner.shape.strands
    described = motifs_of(results.summary)
    background = np.array(results.summary["base_frequencies"])
    motifs = [LogOdds(np.array(motif["counts"]), background) for motif in described]
    names = motif_ids(described, scanner.bases)
    for name, motif in zip(names, motifs, strict=True):
        if motif.tail[-1] > pvalue:
            warn(
                f"the motif {name} gets no site, as even a perfect match of its {motif.width} bases has a p-value of "
                f"{motif.tail[-1]:.2g}; raise -o pvalue"
            )
    if (expected := pvalue * strands * len(motifs) * sum(len(sample.x) for sample in samples)) > _MOST_SITES:
        raise InputError(
            f"chance alone would give about {expected:,.0f} sites, over the limit of {_MOST_SITES:,}; "
            "lower -o pvalue, or scan less sequence at a time"
        )
    regions = regions_of(samples)
    inserts = [scanner.linker.insert(sample.x) for sample in samples]
    for hit in find_occurrences([sample.x for sample in samples], motifs, strands, pvalue):
        sample, end = samples[hit.row], hit.start + motifs[hit.motif].width
        if hit.start < inserts[hit.row][0] or end > inserts[hit.row][1]:
            continue
        name, letters = sample.name or str(hit.row + 1), sample.x[hit.start : end]
        place = (regions[hit.row] or Region(name, 0, len(sample.x))).part(hit.start, end, "+-"[hit.reverse])
        site = reverse_complement(letters) if hit.reverse else letters
        cells = name, names[hit.motif], place.chrom, place.start + 1, place.end, place.strand, site, hit.bits
        yield dict(zip(COLUMNS, (*cells, hit.pvalue), strict=True))
