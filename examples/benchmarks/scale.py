"""Millions of sequences, on two cores and on Dask: python examples/benchmarks/scale.py [cores | client]"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from measure import print_table, splf

MOTIF, MILLION = "GCGTGGGCGT", 10**6
SHARDED = "--qp", "dual:shards=2"


def sequences(folder: Path, count: int) -> list[object]:
    """Random sequences of 60 bases. Half hold the motif, with each base redrawn one time in five."""
    rng, letters = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
    for label in "bound", "control":
        with (folder / f"{label}.fa").open("wb") as file:
            for first in range(0, count // 2, 10_000):
                bases = letters[rng.integers(4, size=(10_000, 60))]
                if label == "bound":
                    sites = np.arange(10_000)[:, None], rng.integers(51, size=(10_000, 1)) + np.arange(len(MOTIF))
                    redrawn = rng.random(sites[1].shape) < 0.2
                    bases[sites] = np.where(redrawn, bases[sites], np.frombuffer(MOTIF.encode(), np.uint8))
                file.writelines(b">s%d\n%s\n" % (number, row.tobytes()) for number, row in enumerate(bases, first))
    return [f"{label}={folder / label}.fa" for label in ("bound", "control")]


@contextmanager
def training_on(count: int) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        # A command's peak memory starts at its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            sources = pool.submit(sequences, Path(folder), count).result()
        yield ["train", "--task", "motif", *(word for source in sources for word in ("--data", source))]


def cores() -> None:
    """Wall times, so the machine must be idle."""

    def row(command: list[object], jobs: int, *qp: str) -> Sequence[object]:
        run = splf(*command, "--jobs", jobs, *qp)
        facts, times = run.json, (*run.json["seconds"].values(), run.wall)
        result = facts["summary"]["consensus"], f"{facts['objective']:.4f}", f"{facts['oracle_passes']:.0f}"
        return 2 if qp else 1, jobs, *result, *(f"{seconds:.1f} s" for seconds in times), f"{run.megabytes:,.0f} MB"

    header = "Shards", "`--jobs`", "Motif", "Objective", "Passes", "Loading", "Training", "Whole command", "Memory"
    splf("train", "--task", "motif", *SHARDED)  # Compiles.
    with training_on(MILLION) as command:
        print_table(header, (row(command, *how) for how in ((1,), (1, *SHARDED), (2, *SHARDED))))


def client() -> None:
    """The peak memory of the command that two one-thread workers on loopback train for."""
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    peaks = []
    for count in MILLION, 4 * MILLION:
        with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, training_on(count) as command:
            peaks.append(splf(*command, *SHARDED, "--scheduler", cluster.scheduler_address).megabytes)
    growth = (peaks[1] - peaks[0]) * 2**20 / (3 * MILLION)
    print_table(("One million", "Four million", "Bytes a sample"), [(*(f"{p:,.0f} MB" for p in peaks), round(growth))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("cores", "client"))
    chosen = parser.parse_args().part
    for part in cores, client:
        if chosen in (None, part.__name__):
            part()
