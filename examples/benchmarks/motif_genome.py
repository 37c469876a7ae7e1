"""Measure a scan of one long chromosome for five motifs: python examples/benchmarks/motif_genome.py [MEGABASES]"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from measure import print_table, splf

MOTIFS = ("TTGCATGACGTA", "CCTAAGGTCAAC", "GGGCTTTACACA", "ACGGTATCTGCC", "TCAGCGAATGGT")
PEAKS = 2000
LINE = 50


def write_study(folder: Path, length: int) -> list[int]:
    """Write a random chromosome and its peaks, each of which holds two of the motifs. Gives the sites' middles."""
    rng = np.random.default_rng(0)
    bases = np.frombuffer(b"ACGT", np.uint8)[rng.integers(4, size=length, dtype=np.uint8)]
    summits, middles = np.linspace(1000, length - 1000, PEAKS).astype(int).tolist(), []
    for summit in summits:
        starts = summit - rng.integers(12, 45), summit + rng.integers(0, 33)
        for motif, start in zip(rng.choice(MOTIFS, 2, replace=False), starts, strict=True):
            bases[start : start + len(motif)] = list(motif.encode())
            middles.append(int(start) + len(motif) // 2)
    with (folder / "genome.fa").open("wb") as file:
        file.write(b">chr1\n")
        np.pad(bases.reshape(-1, LINE), ((0, 0), (0, 1)), constant_values=ord("\n")).tofile(file)
    lines = (f"chr1\t{summit - 150}\t{summit + 150}\t.\t0\t.\t{rng.random()}\t-1\t-1\t150\n" for summit in summits)
    (folder / "peaks.narrowPeak").write_text("".join(lines))
    return middles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabases", type=int, nargs="?", default=250)
    megabases = parser.parse_args().megabases
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        middles = write_study(folder, megabases * 10**6)
        genome, model, sites = folder / "genome.fa", folder / "m.splf", folder / "sites.bed"
        # The genome is short-lived, so its index stays out of the user's cache.
        os.environ["SPLF_DATA_CACHE"] = name
        data = "--data", folder / "peaks.narrowPeak", "-o", f"genome={genome}", "-o", "controls=matched"
        training = splf("train", "--task", "motif", *data, "--out", model)
        scan = splf("predict", model, "--data", genome, "-o", "sites=all", "--out", sites)
        rows = [line.split("\t") for line in sites.read_text().splitlines()]
    covered = {place for row in rows for place in range(int(row[1]), int(row[2]))}
    found = f"{len(rows):,} sites of {len({row[6] for row in rows})} motifs"
    print_table(
        ("Command", "CPU", "Memory", "Result"),
        (
            (name, f"{run.cpu:.0f} s", f"{run.megabytes:,.0f} MB", result)
            for name, run, result in (
                (f"Index {megabases} Mb, match controls and train on {PEAKS:,} peaks", training, ""),
                (
                    f"Scan {megabases} Mb",
                    scan,
                    f"{found}, with {len(covered & set(middles)):,} of {len(middles):,} planted",
                ),
            )
        ),
    )


if __name__ == "__main__":
    main()
