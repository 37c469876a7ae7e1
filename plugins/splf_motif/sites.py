"""Sites as tables and as BED."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from spl_framework import FloatArray, Format, IntArray, Results, warn
from spl_framework.files import csv_text
from splf_motif.alphabet import BOUND, is_rna
from splf_motif.linker import thinned
from splf_motif.scanner import Scanner


def site_formats(scanner: Scanner) -> list[Format]:
    table = "Each sequence's class, score and best site, with positions from 1"
    return [
        Format("tsv", f"{table}.", partial(_table, scanner, "\t"), (".tsv", ".txt")),
        Format("csv", f"{table}, with commas.", partial(_table, scanner, ","), (".csv",)),
        Format("bed", "Each sequence's best site, as BED6.", partial(_bed, scanner), (".bed",)),
    ]


def scan_results(scanner: Scanner, results: Results) -> tuple[IntArray, FloatArray]:
    """The best site of every sequence. A prediction of control has none, so they are found afresh."""
    sequences = [sample.x for sample in results.samples]
    if short := scanner.count_too_short(sequences):
        warn(
            f"{short:,} of {len(sequences):,} sequences are too short for the motif of {scanner.shape.width} bases; "
            "they are scored as if filled up with N, and get no site"
        )
    if scanner.shape.strands == 2 and is_rna(thinned(sequences, 1000)):
        warn("the sequences hold U, as RNA does, but this model searches both strands; train one with -o alphabet=rna")
    return scanner.best_sites(results.w, sequences)


def _rows(scanner: Scanner, results: Results) -> Iterator[dict[str, Any]]:
    latents, scores = scan_results(scanner, results)
    columns = zip(results.samples, results.predictions, latents.tolist(), scores.tolist(), strict=True)
    for number, (sample, guess, h, score) in enumerate(columns, 1):
        site = scanner.site(sample.x, h)
        yield {
            "name": sample.name or str(number),
            "class": guess.y,
            "score": score,
            "start": site and site.start + 1,
            "end": site and site.end,
            "strand": site and site.strand,
            "site": site and site.letters,
            **({"p_bound": dict(guess.probabilities)[BOUND]} if guess.probabilities else {}),
        }


def _table(scanner: Scanner, separator: str, results: Results) -> str:
    return csv_text(_rows(scanner, results), separator)


def _bed(scanner: Scanner, results: Results) -> str:
    return "".join(
        f"{'_'.join(row['name'].split())}\t{row['start'] - 1}\t{row['end']}\t{row['site']}\t"
        f"{_bed_score(row['score'])}\t{row['strand']}\n"
        for row in _rows(scanner, results)
        if row["site"]
    )


def _bed_score(score: float) -> int:
    """BED takes whole numbers from 0 to 1000. Rounding up keeps every hit above 0."""
    return math.ceil(min(max(100 * score, 0), 1000))
