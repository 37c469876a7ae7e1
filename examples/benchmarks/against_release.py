"""Whole commands beside those of version 0.1: against_release.py ITS_PYTHON DATA [commands | first-runs]"""

import argparse
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from measure import Measured, measure, print_table

DEMOS = "coref", "digits", "motif", "objects"
HEADER = "Objective, 0.1 / now", "CPU, 0.1 / now", "Times faster"


def train(python: object, cache: Path, *arguments: object) -> Measured:
    """Each installation's compiled code goes to a folder of its own, which starts empty."""
    command = python, "-P", "-m", "spl_framework", "train", *arguments, "--json"
    return measure("env", f"NUMBA_CACHE_DIR={cache}", *command)


def figures(old: Measured, new: Measured) -> Sequence[str]:
    objectives = " / ".join(f"{run.json['objective']:.5g}" for run in (old, new))
    return objectives, f"{old.cpu:.1f} / {new.cpu:.1f} s", f"{old.cpu / new.cpu:.2f}"


def commands(pythons: Sequence[object], data: Path, folder: Path) -> Iterator[Sequence[str]]:
    """Version 0.1 has no mention detector, and neither side saves a model."""
    litbank, mnist = data / "coref/litbank", data / "digits/mnist"
    work = {
        "`spl` on LitBank, given mentions": ("coref", "conll", litbank / "train", litbank / "test", "--solver", "spl"),
        "All of MNIST": ("digits", "error", mnist / "train-images-idx3-ubyte.gz", mnist / "t10k-images-idx3-ubyte.gz"),
    }
    for name, (task, metric, training, test, *more) in work.items():
        runs = []
        for side, python in enumerate(pythons):
            train(python, folder / str(side), "--task", task, *more)  # Compiles.
            runs.append(train(python, folder / str(side), "--task", task, "--data", training, "--test", test, *more))
        scores = " / ".join(f"{run.json['metrics']['test'][metric]:.2f}" for run in runs)
        yield name, *figures(*runs), f"{metric} {scores}"


def first_runs(pythons: Sequence[object], _: Path, folder: Path) -> Iterator[Sequence[str]]:
    for task in DEMOS:
        caches = [folder / f"{task}{side}" for side in range(2)]
        runs = [train(python, cache, "--task", task) for python, cache in zip(pythons, caches, strict=True)]
        again = train(pythons[1], caches[1], "--task", task)
        yield f"First run of the `{task}` demo", *figures(*runs), f"The second takes {again.cpu:.1f} s"


if __name__ == "__main__":
    parts = {"commands": commands, "first-runs": first_runs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=parts)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for part in [given.part] if given.part else parts:
            print_table(("Work", *HEADER, ""), parts[part]((given.python, sys.executable), given.data, Path(name)))
