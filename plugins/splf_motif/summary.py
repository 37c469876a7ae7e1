"""What a run found: each motif with its sites, and how alike the sites were at each iteration."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from spl_framework import BoolArray, FloatArray, IntArray, Run, Spool, Summary
from splf_motif.alphabet import BASES, BOUND, join
from splf_motif.linker import thinned
from splf_motif.scanner import Scanner
from splf_motif.several import SeveralBatch
from splf_motif.significance import SIGNIFICANT
from splf_motif.windows import Track, WindowBatch

_IUPAC = dict(zip(["A", "C", "G", "T", "AG", "CT", "CG", "AT", "GT", "AC"], "ACGTRYSWKM", strict=True))
_HAMMING_SAMPLES = 1000
_BACKGROUND_SAMPLES = 5000
_SITES_AT_ONCE = 16384
_POSITION_BINS = 20


def summarise_run(
    scanner: Scanner, seed_tables: Sequence[FloatArray], log10_evalues: Sequence[float] | None, run: Run
) -> Summary:
    sequences = Spool.like(run.samples, (sample.x for sample in run.samples))
    is_bound = np.fromiter((sample.y == BOUND for sample in run.samples), np.bool_)
    # Among several, a motif's weights only add to the others', and it was its seed that passed the test.
    latents, scores = scanner.best_sites(seed_tables if scanner.has_several else scanner.tables(run.w), sequences)
    hits, strands = scores > 0, scanner.shape.strands
    for earlier, later in combinations(range(len(hits)), 2):  # A site that an earlier motif explains is no other's.
        ahead = latents[later] // strands - latents[earlier] // strands
        hits[later] &= ~(hits[earlier] & (-scanner.shapes[later].core < ahead) & (ahead < scanner.shapes[earlier].core))
    motifs = [
        {
            **_describe(scanner, motif, sequences, is_bound, latents[motif], hits[motif]),
            **_significance(log10_evalues[motif] if log10_evalues else None),
            "match": None,
        }
        for motif in range(len(scanner.shapes))
    ]
    codes, _ = join([scanner.searched(x) for x in thinned(sequences, _BACKGROUND_SAMPLES)])
    letters = np.bincount(codes, minlength=4)[:4] + 1.0
    if scanner.shape.strands == 2:
        letters = letters + letters[::-1]
    values = {
        **{key: motifs[0][key] for key in ("consensus", "iupac", "width", "sites", "counts")},
        **({"alphabet": "RNA", "strands": "forward"} if scanner.rna else {}),
        "too_short": scanner.count_too_short(sequences),
        "base_frequencies": (letters / letters.sum()).tolist(),
        "motifs": motifs,
    }
    return Summary(values, _distances(scanner, run, np.flatnonzero(is_bound)))


def _describe(
    scanner: Scanner, motif: int, sequences: Sequence[str], is_bound: BoolArray, latents: IntArray, hits: BoolArray
) -> dict[str, Any]:
    """Over the bound sequences' sites or, if none has one, over their best windows."""
    shape, rows = scanner.shapes[motif], np.flatnonzero(is_bound & hits if (is_bound & hits).any() else is_bound)
    counts, lengths = np.zeros((shape.core, 4)), np.empty(len(rows), np.int32)
    for start in range(0, len(rows), _SITES_AT_ONCE):
        part = rows[start : start + _SITES_AT_ONCE]
        track = Track(scanner.all_searched([sequences[row] for row in part.tolist()]), [shape])
        counts += WindowBatch(shape, track).count_bases(np.arange(len(part)), latents[part])
        lengths[start : start + _SITES_AT_ONCE] = track.lengths
    centres = latents[rows] // shape.strands + (shape.core - lengths) / 2
    reach = max(float(np.percentile(lengths, 95)) - shape.core + 1, 1) / 2
    # A bin of whole bases holds as many starts as its neighbours.
    step = math.ceil(2 * reach / _POSITION_BINS)
    edges = step * np.arange(-math.ceil(reach / step), math.ceil(reach / step) + 1)
    return {
        "consensus": "".join(BASES[base] for base in counts.argmax(axis=1)),
        "iupac": "".join(map(_degenerate, counts)),
        "width": shape.core,
        "sites": len(rows),
        "counts": counts.tolist(),
        "bound_share": float(hits[is_bound].mean()),
        "control_share": float(hits[~is_bound].mean()),
        "positions": {"edges": edges.tolist(), "counts": np.histogram(centres, edges)[0].tolist()},
    }


def _significance(log10_evalue: float | None) -> dict[str, Any]:
    # Floats end near 1e-308, and an E-value of 0 would read as certainty.
    evalue = None if log10_evalue is None else 10 ** max(log10_evalue, -300)
    return {"evalue": evalue, "log10_evalue": log10_evalue, "significant": evalue is not None and evalue < SIGNIFICANT}


def _distances(scanner: Scanner, run: Run, bound: IntArray) -> list[dict[str, Any]]:
    """How alike the first motif's sites were at each iteration."""
    rows = np.array(thinned(bound.data, _HAMMING_SAMPLES))
    batch = scanner.batch([run.samples[row].x for row in rows])
    first = batch.motifs[0] if isinstance(batch, SeveralBatch) else batch
    steps = []
    for iteration, step in enumerate(run.history):
        easy = np.flatnonzero(step.easy[rows])
        latents = np.array(run.latents(rows[easy], iteration), object)
        sites = batch.sites(easy, latents)[0] if isinstance(batch, SeveralBatch) else latents.astype(np.int64)
        steps.append({"hamming": mean_hamming(first.count_bases(easy[sites >= 0], sites[sites >= 0]))})
    return steps


def mean_hamming(counts: FloatArray) -> float | None:
    """The share of positions at which two different sites differ, averaged over all pairs."""
    n = counts[0].sum()
    return float((n**2 - (counts**2).sum(axis=1).mean()) / (n * (n - 1))) if n > 1 else None


def _degenerate(counts: FloatArray) -> str:
    """Cavener's rule (1987): one base, a pair or N."""
    first, second = np.argsort(-counts, kind="stable")[:2]
    if counts[first] > counts.sum() / 2 and counts[first] >= 2 * counts[second]:
        return BASES[first]
    if counts[first] + counts[second] > 0.75 * counts.sum():
        return _IUPAC[BASES[min(first, second)] + BASES[max(first, second)]]
    return "N"
