"""Sites as tables and as BED."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from spl_framework import FloatArray, Format, IntArray, Results, Spool, warn
from spl_framework.files import csv_text
from splf_motif.all_sites import COLUMNS, every_site, regions_of
from splf_motif.alphabet import BOUND, is_rna
from splf_motif.linker import thinned
from splf_motif.options import MotifOptions
from splf_motif.scanner import Scanner
from splf_motif.views import motif_ids, motifs_of

_GENOME_COLUMNS = ("chrom", "genome_start", "genome_end", "genome_strand")


def site_formats(scanner: Scanner, options: MotifOptions) -> list[Format]:
    table = "Each sequence's class, score and best site, or all sites with -o sites=all"
    return [
        Format("tsv", f"{table}. Positions count from 1.", partial(_table, scanner, options, "\t"), (".tsv", ".txt")),
        Format("csv", "The same, with commas.", partial(_table, scanner, options, ","), (".csv",)),
        Format("bed", "The same sites as BED, in genome coordinates.", partial(_bed, scanner, options), (".bed",)),
    ]


def scan_results(scanner: Scanner, results: Results) -> tuple[IntArray, FloatArray]:
    """Each motif's best h in each sequence, and its score. A prediction of control has no site, so it is sought."""
    sequences = Spool.like(results.samples, (sample.x for sample in results.samples))
    if short := scanner.count_too_short(sequences):
        warn(
            f"{short:,} of {len(sequences):,} sequences are too short for the motif of {scanner.shape.core} bases; "
            "they are scored as if filled up with N, and get no site"
        )
    if scanner.shape.strands == 2 and is_rna(thinned(sequences, 1000)):
        warn("the sequences hold U, as RNA does, but this model searches both strands; train one with -o alphabet=rna")
    latents, scores = scanner.best_sites(scanner.tables(results.w), sequences)
    return latents, scores


def _rows(scanner: Scanner, results: Results) -> Iterator[dict[str, Any]]:
    latents, scores = scan_results(scanner, results)
    best = scores.argmax(axis=0)
    found = (
        column.tolist() for column in (best, latents[best, np.arange(len(best))], scanner.total(results.w, scores))
    )
    names = motif_ids(motifs_of(results.summary), scanner.bases) if scanner.has_several else []
    columns = zip(results.samples, results.predictions, *found, strict=True)
    for number, (sample, guess, motif, h, score) in enumerate(columns, 1):
        site = scanner.site(sample.x, h, motif)
        yield {
            "name": sample.name or str(number),
            "class": guess.y,
            "score": score,
            "start": site and site.start + 1,
            "end": site and site.end,
            "strand": site and site.strand,
            "site": site and site.letters,
            **({"p_bound": dict(guess.probabilities)[BOUND]} if guess.probabilities else {}),
            **({"motif": site and names[motif]} if names else {}),
        }


def _placed_rows(scanner: Scanner, results: Results) -> Iterator[dict[str, Any]]:
    """With each best site's place in the genome, if any sequence's name gives one."""
    regions = regions_of(results.samples)
    any_placed = any(regions)
    for row, region in zip(_rows(scanner, results), regions, strict=True):
        if region and row["site"]:
            chrom, start, end, strand = region.part(row["start"] - 1, row["end"], row["strand"])
            row.update(zip(_GENOME_COLUMNS, (chrom, start + 1, end, strand), strict=True))
        elif any_placed:
            row.update(dict.fromkeys(_GENOME_COLUMNS))
        yield row


def _table(scanner: Scanner, options: MotifOptions, separator: str, results: Results) -> str:
    if options.sites == "all":
        return csv_text(every_site(scanner, results, options.pvalue), separator) or separator.join(COLUMNS) + "\n"
    return csv_text(_placed_rows(scanner, results), separator)


def _bed(scanner: Scanner, options: MotifOptions, results: Results) -> str:
    if options.sites == "all":
        # Overlapping peaks hold the same site, which the genome has once.
        return "".join(dict.fromkeys(map(_line_with_motif, every_site(scanner, results, options.pvalue))))
    lines = []
    for row in _placed_rows(scanner, results):
        if row["site"]:
            columns = _GENOME_COLUMNS if row.get("chrom") else ("name", "start", "end", "strand")
            chrom, start, end, strand = (row[column] for column in columns)
            lines.append(_bed_line(chrom, start - 1, end, row["site"], _bed_score(row["score"]), strand))
    return "".join(lines)


def _line_with_motif(row: dict[str, Any]) -> str:
    score = min(round(-10 * math.log10(row["pvalue"])), 1000)
    place = row["chrom"], row["start"] - 1, row["end"]
    return _bed_line(*place, row["site"], score, row["strand"], row["motif"], f"{row['pvalue']:.3g}")


def _bed_line(chrom: str, *cells: object) -> str:
    return "\t".join(["_".join(chrom.split()), *map(str, cells)]) + "\n"


def _bed_score(score: float) -> int:
    """BED takes whole numbers from 0 to 1000. Rounding up keeps every hit above 0."""
    return math.ceil(min(max(100 * score, 0), 1000))
