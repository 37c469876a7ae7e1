"""Time the trainer beside its peers, on one core: python examples/benchmarks/speed.py DATA PEERS [PART]...

PEERS is a folder for the peers' environments, which are installed there on first use.
"""

import argparse
import os
import shutil
import statistics
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from measure import Measured, measure, print_table
from peers import install, workloads
from peers.race import EPSILON, SEED, Race, Trace

from spl_framework import AnyArray, FloatArray
from spl_framework.execution.blas import one_blas_thread
from spl_framework.execution.dataset import Dataset
from spl_framework.qp.dual import DualSolve
from spl_framework.qp.working_sets import WorkingSets
from spl_framework.training.plan import Plan
from spl_framework.training.train import train

Row = Sequence[object]

PUBLISHED = workloads.digits, workloads.protein, workloads.mammals
TASKS = "coref", "digits", "motif", "objects"
ONE_SOLVE = "cccp:max_iterations=1"
DLIB_CACHE = 0
LIBLINEAR_TOLS = 1.5, 1, 0.7, 0.5, 0.4, 0.3, 0.2, 0.1, 0.03, 0.01
RACE = "Objective, ours / peer", "Whole run, ours / peer", "To the same objective, ours / peer", "Times faster"
NOBODY = 65534
COUNTING = """
import pathlib, sys
from numba.core.event import install_recorder
from spl_framework.cli import main
count = pathlib.Path(sys.argv.pop(1))
with install_recorder("numba:compile") as compiles:
    try:
        main()
    finally:
        with count.open("r+") as file:
            print(sum(event.is_end for _, event in compiles.buffer), file=file)
"""


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def verdict(race: Race, objective: Callable[[FloatArray], float], *traces: Trace, target: float = 0) -> Row:
    """Our run and a peer's. By default the same objective is the worse of their results, plus the tolerance."""
    finals = [objective(trace.weights[-1]) for trace in traces]
    ours, theirs = (trace.time_to(max(target or max(finals) + race.tolerance, *finals), objective) for trace in traces)
    return (
        " / ".join(f"{final:.{max(5 - len(str(int(final))), 0)}f}" for final in finals),
        " / ".join(duration(trace.seconds[-1]) for trace in traces),
        f"{duration(ours)} / {duration(theirs)}",
        f"{theirs / ours:.3g}",
    )


def pystruct(data: Path, peers: Path) -> None:
    """CCCP with each back end, against one run of pystruct with batch methods."""
    driver = install.python_driver(peers, "pystruct")

    def rows() -> Iterator[Row]:
        for race in (Race(read(data)) for read in PUBLISHED):
            name = race.workload.name
            theirs = race.theirs(driver, "batch")
            for qp in "dual", "osqp":
                yield name, f"`{qp}`", *verdict(race, race.objective, race.ours("cccp", qp), theirs)

    print_table(("Problem", "Back end", *RACE), rows())


def dlib(data: Path, peers: Path) -> None:
    """The first convex solve. From random motif sites w = 0 already solves it, so those start at enriched words."""
    compiled, binding = install.dlib_driver(peers), install.python_driver(peers, "dlib")

    def rows() -> Iterator[Row]:
        for workload in workloads.digits(data), workloads.protein(data, start="enriched"), workloads.mammals(data):
            race, name = Race(workload), workload.name
            ours = race.ours(ONE_SOLVE)
            runs = sorted((race.theirs(compiled, DLIB_CACHE) for _ in range(3)), key=lambda run: run.seconds[-1])
            yield name, "C++", *verdict(race, race.convex_objective, ours, runs[1])
            yield name, "Python", *verdict(race, race.convex_objective, ours, race.theirs(binding, DLIB_CACHE))

    print_table(("Problem", "dlib from", *RACE), rows())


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


def plain(data: Path, peers: Path) -> None:
    """The task of peers/per_sample.py under both trainers."""
    race = Race(workloads.plain_digits(data))
    theirs = race.theirs(install.python_driver(peers, "pystruct"), "per-sample")
    row = race.workload.name, *verdict(race, race.objective, race.ours("cccp"), theirs)
    print_table(("Problem", *RACE), [row])


def spl(data: Path, _: Path) -> None:
    """Whole runs of `spl` and `cccp`."""

    def row(race: Race) -> Row:
        paced, unpaced = race.ours("spl"), race.ours("cccp")
        return (
            race.workload.name,
            " / ".join(f"{race.objective(run.weights[-1]):.3f}" for run in (paced, unpaced)),
            " / ".join(duration(run.seconds[-1]) for run in (paced, unpaced)),
            f"{paced.seconds[-1] / unpaced.seconds[-1]:.2f}",
        )

    rows = (row(Race(read(data))) for read in PUBLISHED)
    print_table(("Problem", "Objective, `spl` / `cccp`", "Time, `spl` / `cccp`", "Ratio"), rows)


def median_time(work: Callable[[], object]) -> float:
    """CPU seconds, after one call that is not counted."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 22 and sum(times[1:]) < 3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return statistics.median(times[1:])


def arrays_in(holder: Any) -> Iterator[AnyArray]:
    """The arrays that a batch holds, at any depth."""
    if isinstance(holder, np.ndarray):
        yield holder
    elif isinstance(holder, tuple | list):
        for item in holder:
            yield from arrays_in(item)
    elif hasattr(holder, "__dict__"):
        yield from arrays_in(list(vars(holder).values()))


def passes(data: Path, _: Path) -> None:
    """Training against one inference pass, and that pass against reading each byte of the batches once."""

    def row(workload: workloads.Workload) -> Row:
        dataset = Dataset(workload.task, workload.samples)
        plan, runs = Plan("cccp", C=workload.C, epsilon=EPSILON, seed=SEED).checked(), []
        training = median_time(lambda: runs.append(train(dataset.task, dataset, **vars(plan))))
        inference = median_time(lambda: dataset.scan(runs[0].w, dataset.all_rows, False))
        held = {
            id(array): array
            for shard in dataset.dispatcher.pool.caller.state["shards"].values()
            for array in arrays_in(shard.batch)
        }
        stores = [array.ravel("K").view(np.uint8) for array in held.values() if array.size]
        reading = median_time(lambda: [store.max() for store in stores])
        return (
            workload.name,
            duration(training),
            f"{runs[0].oracle_passes:.0f}",
            duration(inference),
            f"{training / inference:.0f}",
            f"{sum(store.size for store in stores) / 2**20:.3g} MB",
            duration(reading),
            f"{inference / reading:.1f}",
        )

    header = "Problem", "`cccp`", "Passes made", "One pass", "Training ÷ pass", "Arrays", "One read", "Pass ÷ read"
    print_table(header, (row(read(data)) for read in (*PUBLISHED, workloads.litbank)))


def profile(data: Path, _: Path) -> None:
    """Where a `cccp` run spends its time."""
    steps = {
        "Inference": (Dataset, "scan"),
        "Fetching Φ": (Dataset, "features"),
        "Sweeps of the dual": (DualSolve, "_ascend"),
        "Rebuilding the working sets": (WorkingSets, "update"),
    }

    def row(workload: workloads.Workload) -> Row:
        dataset, spent = Dataset(workload.task, workload.samples), dict.fromkeys(steps, 0.0)
        plan = Plan("cccp", C=workload.C, epsilon=EPSILON, seed=SEED).checked()
        train(dataset.task, dataset, **vars(plan))

        def timed(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any) -> Any:
                started = time.perf_counter()
                answer = method(*arguments)
                spent[name] += time.perf_counter() - started
                return answer

            return call

        with ExitStack() as patches:
            for name, (owner, method) in steps.items():
                patches.enter_context(patch.object(owner, method, timed(name, getattr(owner, method))))
            total = train(dataset.task, dataset, **vars(plan)).history[-1].seconds
        return workload.name, *(f"{part / total:.0%}" for part in (*spent.values(), total - sum(spent.values())))

    print_table(("Problem", *steps, "The rest"), (row(read(data)) for read in PUBLISHED))


def fresh_install(folder: Path) -> list[str]:
    """Copy the packages without their caches. The answer is an ``env`` command under which Python uses the copy."""
    for name in "spl_framework", *(f"splf_{task}" for task in TASKS):
        source = Path(str(import_module(name).__file__)).parent
        shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    unset = "PYTHONDONTWRITEBYTECODE", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"
    path = os.pathsep.join([str(folder), sysconfig.get_path("purelib")])
    return ["env", *(f"--unset={name}" for name in unset), f"--chdir={folder}", f"PYTHONPATH={path}"]


def start_up(_: Path, __: Path) -> None:
    """`splf --help` against a typer program with one command, in turns."""
    bare = "import typer; app = typer.Typer({}); app.command()(lambda: None); app()"
    programs = {
        "`splf --help`": "from spl_framework.cli import main; main()",
        "A bare typer program": bare.format(""),
        "The same with plain help text, as `splf` has": bare.format("rich_markup_mode=None, add_completion=False"),
    }
    with tempfile.TemporaryDirectory() as folder:
        python = *fresh_install(Path(folder)), sys.executable, "-c"
        turns = [[measure(*python, code, "--help").cpu for code in programs.values()] for _ in range(22)]
    times = np.median(turns[1:], axis=0)
    rows = ((name, duration(own), f"{times[0] / own:.2f}") for name, own in zip(programs, times, strict=True))
    print_table(("Program", "Time", "`splf --help` ÷ it"), rows)


def demo(python: Sequence[object], task: str) -> tuple[Measured, int]:
    """Train on a task's demo in a new process, and count the functions that Numba compiles."""
    with tempfile.NamedTemporaryFile("r") as count:
        Path(count.name).chmod(0o666)
        return measure(*python, "-c", COUNTING, count.name, "train", "--task", task, "--json"), int(count.read())


def first_run(_: Path, __: Path) -> None:
    """Each task's demo, twice from a fresh install."""

    def row(task: str) -> Row:
        with tempfile.TemporaryDirectory() as folder:
            python = *fresh_install(Path(folder)), sys.executable
            (first, compiled), (second, again) = demo(python, task), demo(python, task)
        times = (duration(seconds) for seconds in (first.cpu, second.cpu, first.cpu - second.cpu))
        return f"`{task}`", *times, f"{compiled} / {again}"

    header = "Demo", "First run", "Second run", "Compile time", "Functions compiled, first / second"
    print_table(header, map(row, TASKS))


def read_only(_: Path, peers: Path) -> None:
    """The motif demo, twice, by a user who cannot write to the install. Root runs it as `nobody`."""
    user: list[object] = [sys.executable]
    if os.getuid() == 0:
        # Root's own Python may lie in a home that nobody else can enter.
        user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", install.own_python(peers)]

    def row(name: str, home_mode: int) -> Row:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
            python = *fresh_install(Path(folder)), f"HOME={home}", *user
            for path in Path(folder), *Path(folder).rglob("*"):
                path.chmod(0o555)
            Path(home).chmod(home_mode)
            (first, compiled), (second, again) = demo(python, "motif"), demo(python, "motif")
            if any(Path(folder).rglob("__pycache__")):
                raise SystemExit("the install was not read-only")
        objectives = " / ".join(f"{run.json['objective']:.4f}" for run in (first, second))
        return name, duration(first.cpu), duration(second.cpu), f"{compiled} / {again}", objectives

    header = "Home folder", "First run", "Second run", "Functions compiled, first / second", "Objective"
    print_table(header, (row(name, mode) for name, mode in (("Writable", 0o777), ("Read-only", 0o555))))


if __name__ == "__main__":
    every = pystruct, dlib, liblinear, plain, spl, passes, profile, start_up, first_run, read_only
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
