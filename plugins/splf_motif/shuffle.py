"""Controls that keep each sequence's counts of neighbouring pairs (Altschul and Erickson, 1985)."""

from collections.abc import Sequence

import numpy as np

from spl_framework import IntArray, compiled
from splf_motif.alphabet import N_CODES, decode, join
from splf_motif.linker import Linker


def shuffled(sequences: Sequence[str], linker: Linker, rng: np.random.Generator) -> list[str]:
    """One dinucleotide shuffle of each sequence. The linker stays in place."""
    codes, bounds = join(sequences)
    codes = codes.copy()
    _shuffle_stretches(codes, np.array([linker.insert(sequence) for sequence in sequences]) + bounds[:-1, None], rng)
    text, places = decode(codes), bounds.tolist()
    return [text[places[i] : places[i + 1]] for i in range(len(sequences))]


@compiled
def _shuffle_stretches(codes: IntArray, stretches: IntArray, rng: np.random.Generator) -> None:
    """Each pair is an edge between two bases, and a shuffle is a random path over all the edges.

    The path cannot get stuck if the edges by which it last leaves each base form a tree to the final base.
    """
    for row in range(len(stretches)):
        own = codes[stretches[row, 0] : stretches[row, 1]]
        if len(own) < 4:
            continue
        edges, degrees = np.empty((N_CODES, len(own)), np.uint8), np.zeros(N_CODES, np.int64)
        for place in range(len(own) - 1):
            edges[own[place], degrees[own[place]]] = own[place + 1]
            degrees[own[place]] += 1

        # Wilson's algorithm draws that tree uniformly.
        last_exits, in_tree = np.zeros(N_CODES, np.int64), np.zeros(N_CODES, np.int64)
        in_tree[own[-1]] = 1
        for first in range(N_CODES):
            base = first
            while degrees[base] and not in_tree[base]:
                last_exits[base] = int(rng.random() * degrees[base])
                base = edges[base, last_exits[base]]
            base = first
            while degrees[base] and not in_tree[base]:
                in_tree[base] = 1
                base = edges[base, last_exits[base]]

        # Edges are drawn from the end of a base's list, and the one at place 0 is kept for last.
        for base in range(N_CODES):
            edges[base, 0], edges[base, last_exits[base]] = edges[base, last_exits[base]], edges[base, 0]
        final = own[-1]
        for place in range(1, len(own)):
            base = own[place - 1]
            kept = 0 if base == final or degrees[base] == 1 else 1
            drawn = kept + int(rng.random() * (degrees[base] - kept))
            own[place] = edges[base, drawn]
            degrees[base] -= 1
            edges[base, drawn] = edges[base, degrees[base]]
