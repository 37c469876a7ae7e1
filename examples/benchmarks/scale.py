"""Measure how training grows with data and cores: python examples/benchmarks/scale.py DATA [PART]..."""

import argparse
import csv
import gzip
import itertools
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measure import Measured, print_table, splf
from peers import workloads
from PIL import Image

import spl_framework
from spl_framework.execution.dataset import Dataset
from spl_framework.files import read_lines
from spl_framework.qp.dual import Dual
from spl_framework.training.train import train

Row = Sequence[object]
# Writes a task's data, at some multiple of its usual size, into a folder. Gives the values of --data.
Maker = Callable[[Path, Path, int], list[object]]

MOTIF = "GCGTGGGCGT"
SHORT = "cccp:max_iterations=2"
JOBS = "Work", "`--jobs 1`", "`--jobs 2`", "Times faster"


def documents(data: Path, folder: Path, times: int) -> list[object]:
    """Copies of LitBank's 80 training documents, each under a name of its own."""
    for path, copy in itertools.product(sorted((data / "coref/litbank/train").iterdir()), range(times)):
        text = "\n".join(read_lines(path)).replace("_brat", f"_{copy}")
        (folder / f"{copy}_{path.stem}.conll").write_text(text, "utf-8")
    return [folder]


def digits(data: Path, folder: Path, times: int) -> list[object]:
    """Copies of MNIST's 60,000 training images, each with its own faint noise."""

    def values(name: str, header: int) -> Any:
        return np.frombuffer(gzip.decompress((data / "digits/mnist" / name).read_bytes()), np.uint8, offset=header)

    images, labels = values("train-images-idx3-ubyte.gz", 16), values("train-labels-idx1-ubyte.gz", 8)
    rng = np.random.default_rng(0)
    copies = [images ^ (images > 0) * rng.integers(32, size=len(images), dtype=np.uint8) for _ in range(times)]
    np.savez(folder / "digits.npz", images=np.reshape(copies, (-1, 28, 28)), labels=np.tile(labels, times))
    return [folder / "digits.npz"]


def sequences(data: Path, folder: Path, times: int) -> list[object]:
    """20,000 random sequences of 60 bases. Half hold the motif, with each base redrawn one time in five."""
    rng, letters = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
    for label in "bound", "control":
        with (folder / f"{label}.fa").open("wb") as file:
            for first in range(0, 10_000 * times, 10_000):
                bases = letters[rng.integers(4, size=(10_000, 60))]
                if label == "bound":
                    sites = np.arange(10_000)[:, None], rng.integers(51, size=(10_000, 1)) + np.arange(len(MOTIF))
                    redrawn = rng.random(sites[1].shape) < 0.2
                    bases[sites] = np.where(redrawn, bases[sites], np.frombuffer(MOTIF.encode(), np.uint8))
                file.writelines(b">s%d\n%s\n" % (number, row.tobytes()) for number, row in enumerate(bases, first))
    return [f"{label}={folder / label}.fa" for label in ("bound", "control")]


def photos(data: Path, folder: Path, times: int) -> list[object]:
    """Crops of the 245 Mammals photos of fold 1, each with up to 15% cut from every side."""
    rng, mammals = np.random.default_rng(0), data / "objects/mammals"
    with (mammals / "train_1.csv").open(newline="") as table:
        for number, row in enumerate(csv.DictReader(table)):
            (folder / row["class"]).mkdir(exist_ok=True)
            with Image.open(mammals / row["image"]) as image:
                for copy in range(times):
                    box = np.tile(image.size, 2) * np.abs(rng.uniform(0, 0.15, 4) - (0, 0, 1, 1))
                    image.crop(tuple(box)).save(folder / row["class"] / f"{number}-{copy}.jpg", quality=90)
    return [folder]


def train_on(data: Path, task: str, make: Maker, times: int) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        # A command's peak memory starts at its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            sources = pool.submit(make, data, Path(folder), times).result()
        return splf("train", "--task", task, *(word for source in sources for word in ("--data", source)))


def figures(run: Measured) -> Row:
    facts = run.json
    return (
        f"{facts['n_train']:,}",
        f"{facts['oracle_passes']:.0f}" + ("" if facts["converged"] else ", unconverged"),
        f"{facts['seconds']['load']:.1f} s",
        f"{facts['seconds']['train']:.1f} s",
        f"{run.cpu:.1f} s",
        f"{run.megabytes:,.0f} MB",
    )


FIGURES = "Samples", "Passes", "Loading", "Training", "Whole command, CPU", "Peak memory"


def growth(data: Path) -> None:
    """Each task with its default model, solver and C, at one size and at ten times that."""

    def rows() -> Iterator[Row]:
        for task, make in {"coref": documents, "digits": digits, "motif": sequences, "objects": photos}.items():
            splf("train", "--task", task)  # Compiles the kernels.
            small, large = (train_on(data, task, make, times) for times in (1, 10))
            yield f"`{task}`", *figures(small), "", ""
            longer = large.json["seconds"]["train"] / small.json["seconds"]["train"]
            yield "", *figures(large), f"{longer:.1f}", f"{large.megabytes / small.megabytes:.1f}"

    print_table(("Task", *FIGURES, "Training grows by", "Memory grows by"), rows())


def million(data: Path) -> None:
    """A million sequences, from FASTA files to a trained model."""
    splf("train", "--task", "motif")
    run = train_on(data, "motif", sequences, 50)
    print_table((*FIGURES, "Planted", "Found"), [(*figures(run), MOTIF, run.json["summary"]["consensus"])])


def speed_up(name: str, run: Callable[[int], tuple[float, object]]) -> Row:
    """`run` gives the wall time and the result for a number of jobs. Each has the better of two turns."""
    times, results = zip(*(run(jobs) for jobs in (1, 2, 1, 2)), strict=True)
    one, two = min(times[::2]), min(times[1::2])
    if any(result != results[0] for result in results):
        raise SystemExit(f"{name}: the result depends on the number of jobs")
    return name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"


def jobs(data: Path) -> None:
    """Two cores against one: in threads for compiled code, and in processes for plain Python and `compare`."""

    def compiled(count: int) -> tuple[float, object]:
        every_window = "--data", data / "objects/mammals/train_1.csv", "-o", "candidates=0", "--solver", SHORT
        with tempfile.TemporaryDirectory() as folder:
            run = splf("train", "--task", "objects", *every_window, "--jobs", count, "--out", Path(folder, "m.splf"))
            return run.json["seconds"]["train"], spl_framework.load_model(Path(folder, "m.splf")).w.tobytes()

    def plain(size: int, count: int) -> tuple[float, object]:
        task = spl_framework.make_task(str(Path(__file__).parents[1] / "splf-bags/first_bags.py"))
        demos = (bag for seed in itertools.count() for bag in task.demo(np.random.default_rng(seed)))
        bags = list(itertools.islice(demos, size))
        started = time.perf_counter()
        model = spl_framework.train(task, bags, "cccp", jobs=count)
        return time.perf_counter() - started, model.w.tobytes()

    protein = "--task", "motif", "--preset", "paper", "--data", data / "motif/paper/train052_1.data.gz"

    def separate(count: int) -> tuple[float, object]:
        started = time.perf_counter()
        with ThreadPoolExecutor(count) as pool:
            runs = list(pool.map(lambda _: splf("train", *protein, "--solver", "spl", "--restarts", 3), range(2)))
        return time.perf_counter() - started, [run.json["objective"] for run in runs]

    def compare(seeds: int, count: int) -> tuple[float, object]:
        run = splf("compare", *protein, "--solver", "cccp", "--solver", "spl", "--seeds", seeds, "--jobs", count)
        return run.wall, [(one["solver"], one["seed"], one["objective"], one["metrics"]) for one in run.json["runs"]]

    work = {
        "Compiled: `objects` on Mammals with every window; two iterations of `cccp`": compiled,
        "Plain Python: `first_bags.py` on 3,600 bags; training, with the workers' start": partial(plain, 3600),
        "The same on 18,000 bags": partial(plain, 18_000),
        "`splf compare`: 12 runs on protein 052; the whole command": partial(compare, 6),
        "The same with 48 runs": partial(compare, 24),
        "The machine's own limit: two separate `splf train` commands, in turn and at once": separate,
    }
    print_table(JOBS, (speed_up(name, run) for name, run in work.items()))


class WatchedDual(Dual):
    """Notes the largest size of its working sets, at every pass."""

    largest = 0

    def start(self, problem: Any) -> Any:
        solve, slacks = super().start(problem), problem.slacks

        def noting(*arguments: Any, **keywords: Any) -> Any:
            self.largest = max(self.largest, solve.sets.nbytes)
            return slacks(*arguments, **keywords)

        problem.slacks = noting
        return solve


def budget(data: Path) -> None:
    """`cccp` on Mammals under falling budgets. tracemalloc gives a second view: all that training allocates."""
    workload = workloads.mammals(data)
    dataset = Dataset(workload.task, workload.samples)

    def row(megabytes: float) -> Row:
        qp = WatchedDual(Dual.Options(memory=megabytes))
        tracemalloc.start()
        try:
            model = train(dataset.task, dataset, "cccp", qp=qp, C=workload.C)
            peak = tracemalloc.get_traced_memory()[1]
        except spl_framework.InputError as refusal:
            return megabytes, "", "", "", "", f"refused: {refusal}"
        finally:
            tracemalloc.stop()
        sizes = (f"{size / 2**20:.1f} MB" for size in (qp.largest, peak))
        return megabytes, *sizes, f"{model.objective:.3f}", f"{model.oracle_passes:.0f}", model.status

    row(1024)  # Loads the compiled code, which tracemalloc would count.
    header = "`memory`", "Largest working sets", "Peak of all allocations", "Objective", "Passes", "Status"
    print_table(header, map(row, (1024, 12, 8, 4)))


if __name__ == "__main__":
    # A child's peak memory counts its parent's, so the parts that train in this process come last.
    parts = {part.__name__: part for part in (growth, million, jobs, budget)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join(parts)}")
    for name in (name for name in parts if name in (arguments.parts or parts)):
        parts[name](arguments.data)
