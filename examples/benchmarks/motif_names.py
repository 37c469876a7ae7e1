"""Measure the naming of motifs: python examples/benchmarks/motif_names.py COLLECTION [--memelite]"""

import argparse
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
from measure import print_table

from spl_framework import FloatArray
from splf_motif.collection import KnownMotif, read_collection
from splf_motif.logo import base_shares
from splf_motif.matching import compare, match_known

QUERIES = 100
SITES = 50
FLANK = np.full((3, 4), 0.25)


def as_found(shares: FloatArray, rng: np.random.Generator) -> FloatArray:
    """The counts of a few sites, with flat ends, on either strand."""
    step = rng.choice([1, -1])
    return rng.multinomial(SITES, np.vstack([FLANK, shares, FLANK]))[::step, ::step].astype(np.float64)


def naming(collection: Sequence[KnownMotif], rng: np.random.Generator) -> list[FloatArray]:
    sources = [collection[index] for index in rng.integers(len(collection), size=QUERIES)]
    columns = base_shares(np.concatenate([known.counts for known in collection]))
    real = [as_found(base_shares(known.counts), rng) for known in sources]
    random = [as_found(rng.choice(columns, len(known.counts)), rng) for known in sources]
    start = time.process_time()
    matches = [match_known(counts, collection) for counts in real]
    seconds = time.process_time() - start
    names = [[match["name"], *match["runners_up"]] if match else [] for match in matches]
    pairs = list(zip(sources, names, strict=True))
    rows = [
        ("Known motifs that get a name", sum(map(bool, names))),
        ("Their own name", sum(known.name in found[:1] for known, found in pairs)),
        ("Their own name, or it is a runner-up", sum(known.name in found for known, found in pairs)),
        ("Random motifs that get a name", sum(match_known(counts, collection) is not None for counts in random)),
        ("CPU seconds for ten motifs", f"{10 * seconds / QUERIES:.2f}"),
    ]
    print_table(("Measure", f"Of {QUERIES}"), rows)
    return real + random


def beside_memelite(collection: Sequence[KnownMotif], queries: Sequence[FloatArray]) -> None:
    cores = [base_shares(counts[len(FLANK) : -len(FLANK)]) for counts in queries]
    targets = [base_shares(known.counts).T for known in collection]
    theirs = import_module("memelite").tomtom([core.T for core in cores], targets, n_target_bins=None, n_jobs=1)[0]
    ours = np.array([compare(core, collection, True)[0] for core in cores])
    resolved = theirs > 1e-12  # memelite's tails end near a float's precision.
    factors = np.exp(np.abs(np.log(ours[resolved] / theirs[resolved])))
    print("Factor between the p-values: median, 99th percentile, most:", np.quantile(factors, [0.5, 0.99, 1]).round(2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path, help="such as JASPAR's vertebrate core")
    parser.add_argument("--memelite", action="store_true", help="also compare the p-values with memelite's")
    arguments = parser.parse_args()
    known_motifs = read_collection(arguments.collection)
    asked = naming(known_motifs, np.random.default_rng(0))
    if arguments.memelite:
        beside_memelite(known_motifs, asked)
