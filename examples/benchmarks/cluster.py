"""What a Dask cluster and ``compare --jobs`` cost and gain.

    python examples/benchmarks/cluster.py DATA [traffic | compare]

DATA is laid out as `splf data fetch` does. The cluster is two one-thread workers on this machine's loopback.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client, LocalCluster
from measure import print_table, splf

from spl_framework import make_task, read_samples
from spl_framework.datasets import locate
from spl_framework.execution.dataset import Dataset
from spl_framework.training.plan import Plan, fit_task
from spl_framework.training.restarts import Training

SOLVER = "cccp"


def problems(data: Path) -> Iterator[tuple[str, Any, list[Path], float | None]]:
    def files(name: str, split: str) -> list[Path]:
        return locate(name, split, "train", data)

    yield "Digits 1-7", make_task("digits", "paper", classes=(1, 7)), files("mnist", "train"), None
    yield "Protein 052", make_task("motif", "paper"), files("uniprobe-paper", "train052_1"), None
    yield "Mammals, fold 1", make_task("objects", "paper"), files("mammals", "train_1"), None
    yield "LitBank forests", make_task("coref", "paper"), files("litbank", "train"), 0.1


class Clock:
    """Stands between a dataset and its dispatcher, and counts the calls and the CPU time behind them."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher, self.close, self.calls, self.seconds = dispatcher, dispatcher.close, 0, 0.0

    def run(self, calls: Any) -> Any:
        start = time.process_time()
        answers = self.dispatcher.run(calls)
        self.calls, self.seconds = self.calls + 1, self.seconds + time.process_time() - start
        return answers


def size(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def warm_up(dataset: Dataset, C: float | None) -> None:
    Training(dataset, Plan(SOLVER, C=C, epsilon=0.5).checked()).run()


def traffic(data: Path, client: Client) -> None:
    sizes, times = [], []
    for name, unfitted, paths, C in problems(data):
        samples = read_samples(unfitted, paths)
        task, plan = fit_task(unfitted, samples), Plan(SOLVER, C=C).checked()
        with Dataset(task, samples) as dataset:
            warm_up(dataset, C)
            dataset.dispatcher = clock = Clock(dataset.dispatcher)
            start = time.process_time()
            local = Training(dataset, plan).run()
            share = clock.seconds / (time.process_time() - start)
        with Dataset(task, samples, scheduler=client) as dataset:
            pool = dataset.dispatcher.pool
            once = pool.sent
            warm_up(dataset, C)
            sent, received, trips = pool.sent, pool.received, []
            dataset.dispatcher = clock = Clock(dataset.dispatcher)
            spread = Training(dataset, plan).run()
            passes = spread.model.oracle_passes
            each_pass = [size((pool.sent - sent) / passes), size((pool.received - received) / passes)]
            shape = [f"{len(samples):,}", f"{dataset.length:,}", len(dataset.starts) - 1]
            sizes.append([name, *shape, size(once), *each_pass, f"{clock.calls / passes:.1f}"])
            for _ in range(50):
                start = time.perf_counter()
                dataset.sums_fast()
                trips.append(time.perf_counter() - start)
        same = "yes" if np.array_equal(local.model.w, spread.model.w) else "NO"
        seconds = [f"{run.seconds:.2f} s" for run in (local, spread)]
        trip = f"{1000 * statistics.median(trips):.1f} ms"
        times.append([name, f"{share:.0%}", f"{1 / (1 - share):.1f}", *seconds, trip, same])
    print_table(
        [
            "Problem",
            "Samples",
            "Weights",
            "Shards",
            "Sent once",
            "Sent a pass",
            "Received a pass",
            "Round trips a pass",
        ],
        sizes,
    )
    print_table(
        ["Problem", "Work in shards", "Most speed-up", "One core", "Two workers", "Empty round trip", "Same w"], times
    )


def compare(data: Path, client: Client) -> None:
    command = ["compare", "--task", "motif", "--preset", "paper", "--seeds", 8]
    command += ["--data", *locate("uniprobe-paper", "train052_1", "train", data)]
    splf(*command[:5], "--epsilon", 0.1)
    results, rows = [], []
    with tempfile.TemporaryDirectory() as out:
        for name, more in (
            ("`--jobs 1`", ["--out", f"{out}/1"]),
            ("`--jobs 2`", ["--out", f"{out}/2", "--jobs", 2]),
            ("`--scheduler`, two workers", ["--out", f"{out}/3", "--scheduler", client.scheduler.address]),
            ("started again", ["--out", f"{out}/1"]),
        ):
            run = splf(*command, *more)
            results.append((run.wall, [(each["objective"], each["metrics"]) for each in run.json["runs"]]))
            same = "yes" if results[-1][1] == results[0][1] else "NO"
            rows.append([name, len(results[-1][1]), f"{run.wall:.1f} s", f"{results[0][0] / run.wall:.2f}", same])
    print_table(["Where", "Runs", "Wall time", "Speed-up", "Same results"], rows)


PARTS = {"traffic": traffic, "compare": compare}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=PARTS)
    arguments = parser.parse_args()
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        for part in [arguments.part] if arguments.part else PARTS:
            PARTS[part](arguments.data, client)
