"""What a run found: the count matrix, its consensus, and how alike the sites were at each iteration."""

import numpy as np

from spl_framework import FloatArray, Run, Summary
from splf_motif.alphabet import BASES, BOUND, join
from splf_motif.linker import thinned
from splf_motif.scanner import Scanner

_IUPAC = dict(zip(["A", "C", "G", "T", "AG", "CT", "CG", "AT", "GT", "AC"], "ACGTRYSWKM", strict=True))
_HAMMING_SAMPLES = 1000
_BACKGROUND_SAMPLES = 5000


def summarise_run(scanner: Scanner, run: Run) -> Summary:
    bound = [row for row, sample in enumerate(run.samples) if sample.y == BOUND]
    sequences = [sample.x for sample in run.samples]
    counts = _count_matrix(scanner, run.w, [sequences[row] for row in bound])
    codes, _ = join([scanner.searched(x) for x in thinned(sequences, _BACKGROUND_SAMPLES)])
    letters = np.bincount(codes, minlength=4)[:4] + 1.0
    if scanner.shape.strands == 2:
        letters = letters + letters[::-1]
    values = {
        "consensus": "".join(BASES[base] for base in counts.argmax(axis=1)),
        "iupac": "".join(map(_degenerate, counts)),
        "width": scanner.shape.width,
        **({"alphabet": "RNA", "strands": "forward"} if scanner.rna else {}),
        "sites": round(counts[0].sum()),
        "too_short": scanner.count_too_short(sequences),
        "counts": counts.tolist(),
        "base_frequencies": (letters / letters.sum()).tolist(),
    }
    rows = np.array(thinned(bound, _HAMMING_SAMPLES))
    batch = scanner.batch([sequences[row] for row in rows])
    steps = []
    for iteration, step in enumerate(run.history):
        easy = np.flatnonzero(step.easy[rows])
        latents = np.array(run.latents(rows[easy], iteration), np.int64)
        steps.append({"hamming": mean_hamming(batch.count_bases(easy, latents))})
    return Summary(values, steps)


def mean_hamming(counts: FloatArray) -> float | None:
    """The share of positions at which two different sites differ, averaged over all pairs."""
    n = counts[0].sum()
    return float((n**2 - (counts**2).sum(axis=1).mean()) / (n * (n - 1))) if n > 1 else None


def _count_matrix(scanner: Scanner, w: FloatArray, bound: list[str]) -> FloatArray:
    """Over the sites that the model calls bound or, if it calls none so, over every sequence's best."""
    tables = scanner.shape.tables(w)
    called, others = np.zeros((2, scanner.shape.width, 4))
    for batch in scanner.batches(bound):
        latents, scores = batch.best_sites(tables)
        for counts, chosen in ((called, scores > 0), (others, scores <= 0)):
            counts += batch.count_bases(np.flatnonzero(chosen), latents[chosen])
    return called if called.any() else others


def _degenerate(counts: FloatArray) -> str:
    """Cavener's rule (1987): one base, a pair or N."""
    first, second = np.argsort(-counts, kind="stable")[:2]
    if counts[first] > counts.sum() / 2 and counts[first] >= 2 * counts[second]:
        return BASES[first]
    if counts[first] + counts[second] > 0.75 * counts.sum():
        return _IUPAC[BASES[min(first, second)] + BASES[max(first, second)]]
    return "N"
