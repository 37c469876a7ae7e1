"""Time the trainer beside its peers, on one core: python examples/benchmarks/speed.py DATA PEERS [PART]...

PEERS is a folder for the peers' environments, which are installed there on first use.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from measure import print_table
from peers import install, workloads
from peers.race import EPSILON, SEED, Race, Trace

import spl_framework
from spl_framework import FloatArray
from spl_framework.execution.blas import one_blas_thread
from spl_framework.execution.dataset import Dataset
from spl_framework.qp.cache import Cache
from spl_framework.training.plan import Plan
from spl_framework.training.train import train

Row = Sequence[object]

PUBLISHED = workloads.digits, workloads.protein, workloads.mammals
ONE_SOLVE = "cccp:max_iterations=1"
DLIB_CACHE, SEEDS = 0, 10
LIBLINEAR_TOLS = 1.5, 1, 0.7, 0.5, 0.4, 0.3, 0.2, 0.1, 0.03, 0.01
RACE = "Objective, ours / peer", "Whole run, ours / peer", "To the same objective, ours / peer", "Times faster"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def outcome(race: Race, objective: Callable[[FloatArray], float], *traces: Trace, target: float = 0) -> Sequence[Any]:
    """Each side's final objective, whole time, and time to the same objective.

    By default that is the worse of their results, plus the tolerance.
    """
    finals = [objective(trace.weights[-1]) for trace in traces]
    same = max(target or max(finals) + race.tolerance, *finals)
    return finals, [trace.seconds[-1] for trace in traces], [trace.time_to(same, objective) for trace in traces]


def verdict(race: Race, objective: Callable[[FloatArray], float], *traces: Trace, target: float = 0) -> Row:
    finals, wholes, (ours, theirs) = outcome(race, objective, *traces, target=target)
    return (
        " / ".join(f"{final:.{max(5 - len(str(int(final))), 0)}f}" for final in finals),
        " / ".join(map(duration, wholes)),
        f"{duration(ours)} / {duration(theirs)}",
        f"{theirs / ours:.3g}",
    )


def pystruct(data: Path, peers: Path) -> None:
    """CCCP against pystruct with batch methods, from several draws of the first latent values where they are random."""
    driver = install.python_driver(peers, "pystruct")

    def run(workload: workloads.Workload, seed: int) -> Sequence[float]:
        race = Race(workload, seed)
        finals, wholes, (ours, theirs) = outcome(race, race.objective, race.ours("cccp"), race.theirs(driver))
        return *finals, *wholes, theirs / ours

    def row(workload: workloads.Workload, seeds: int) -> Row:
        runs = np.array([run(workload, seed) for seed in range(seeds)])
        means, ratios = runs.mean(axis=0), runs[:, 4]
        return (
            workload.name,
            f"{means[0]:.5g} / {means[1]:.5g}",
            f"{np.count_nonzero(runs[:, 0] < runs[:, 1])} of {seeds}",
            f"{duration(means[2])} / {duration(means[3])}",
            f"{np.median(ratios):.3g}" + f" ({ratios.min():.3g} to {ratios.max():.3g})" * (seeds > 1),
        )

    header = "Problem", "Mean objective, ours / peer", "Seeds where ours is lower", "Mean run, ours / peer"
    rows = (row(read(data), 1 if read is workloads.digits else SEEDS) for read in PUBLISHED)
    print_table((*header, "Times faster, median (range)"), rows)


def dlib(data: Path, peers: Path) -> None:
    """The first convex solve. From random motif sites w = 0 already solves it, so those start at enriched words."""
    compiled = install.dlib_driver(peers)

    def rows() -> Iterator[Row]:
        for workload in workloads.digits(data), workloads.protein(data, start="enriched"), workloads.mammals(data):
            race, name = Race(workload), workload.name
            ours = race.ours(ONE_SOLVE)
            runs = sorted((race.theirs(compiled, DLIB_CACHE) for _ in range(3)), key=lambda run: run.seconds[-1])
            yield name, *verdict(race, race.convex_objective, ours, runs[1])

    print_table(("Problem", *RACE), rows())


def liblinear(data: Path, peers: Path) -> None:
    """liblinear shows only its last w, so it gets the loosest tol that comes within the tolerance of our result."""
    driver = install.python_driver(peers, "liblinear")

    def row(name: str, **options: Any) -> Row:
        race = Race(workloads.mnist(data, name, angles=1, **options))
        ours = race.ours("cccp")
        target = race.objective(ours.weights[-1]) + race.tolerance
        for tol in LIBLINEAR_TOLS:
            theirs = race.theirs(driver, tol)
            if race.objective(theirs.weights[-1]) <= target:
                break
        else:
            raise SystemExit(f"{name}: liblinear does not reach {target} at any tol")
        return name, f"{race.workload.C:g}", tol, *verdict(race, race.objective, ours, theirs, target=target)

    models = {"Default features": {}, "Raw pixels": {"features": "pixels", "components": 0, "C": 600.0}}
    print_table(("Ten-class MNIST", "C", "Its `tol`", *RACE), (row(name, **model) for name, model in models.items()))


def classes(data: Path, _: Path) -> None:
    """2,000 MNIST images, with each digit split at random into several classes."""
    images = spl_framework.read_samples("digits", data / "digits/mnist/t10k-images-idx3-ubyte.gz")[:2000]

    def row(count: int) -> Row:
        rng = np.random.default_rng(0)
        samples = [replace(sample, y=f"{sample.y}-{rng.integers(count // 10)}") for sample in images]
        started = time.process_time()
        model = spl_framework.train("digits", samples)
        return count, f"{model.oracle_passes:.0f}", duration(time.process_time() - started)

    row(10)  # Loads the compiled code.
    print_table(("Classes", "Passes", "Time"), map(row, (10, 30, 100)))


def profile(data: Path, _: Path) -> None:
    """Where a `cccp` run spends its time."""
    steps = {
        "Inference": (Dataset, "scan"),
        "Fetching and storing new candidates": (Cache, "extend"),
        "Sweeps of the dual": (Cache, "ascend"),
    }

    def row(workload: workloads.Workload) -> Row:
        dataset, spent = Dataset(workload.task, workload.samples), dict.fromkeys(steps, 0.0)
        plan = Plan("cccp", C=workload.C, epsilon=EPSILON, seed=SEED).checked()
        train(dataset.task, dataset, **vars(plan))

        def timed(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **named: Any) -> Any:
                started, inner = time.perf_counter(), sum(spent.values())
                answer = method(*arguments, **named)
                spent[name] += time.perf_counter() - started - (sum(spent.values()) - inner)
                return answer

            return call

        with ExitStack() as patches:
            for name, (owner, method) in steps.items():
                patches.enter_context(patch.object(owner, method, timed(name, getattr(owner, method))))
            total = train(dataset.task, dataset, **vars(plan)).history[-1].seconds
        return workload.name, *(f"{part / total:.0%}" for part in (*spent.values(), total - sum(spent.values())))

    print_table(("Problem", *steps, "The rest"), (row(read(data)) for read in PUBLISHED))


if __name__ == "__main__":
    every = pystruct, dlib, liblinear, classes, profile
    parts = {part.__name__.replace("_", "-"): part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join(parts)}")
    with one_blas_thread():
        for name in arguments.parts or parts:
            parts[name](arguments.data, arguments.peers.resolve())
