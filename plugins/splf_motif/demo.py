"""Generated DNA with a planted motif."""

import numpy as np

from spl_framework import Sample
from splf_motif.alphabet import BOUND, CONTROL, decode, encode

PLANTED = "TGACGCAATC"
_PER_CLASS = 300
_MUTATION_RATE = 0.08


def planted_samples(rng: np.random.Generator) -> list[Sample]:
    """Sequences of 40 to 80 bases. Every other one holds a mutated copy of the motif, on either strand."""
    samples = []
    for number in range(2 * _PER_CLASS):
        codes = rng.integers(4, size=rng.integers(40, 81), dtype=np.uint8)
        label = CONTROL if number % 2 else BOUND
        if label == BOUND:
            start = rng.integers(len(codes) - len(PLANTED) + 1)
            site = codes[start : start + len(PLANTED)]
            np.copyto(site, encode(PLANTED), where=rng.random(len(site)) >= _MUTATION_RATE)
            codes = 3 - codes[::-1] if rng.random() < 0.5 else codes
        samples.append(Sample(decode(codes), label, name=f"{label}_{number // 2 + 1}"))
    return samples
