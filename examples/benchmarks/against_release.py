"""Results and training time beside another installation's: against_release.py OTHER_PYTHON DATA

The two take turns, and each is given its lowest CPU time for `train`. That includes making the features, but not
reading the files or compiling. The exit status is 1 if a result differs.
"""

import argparse
import json
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import measure, print_table

# For each task: the files, the most samples to take, the preset and the options.
WORKLOADS: dict[str, tuple[str, int | None, str | None, dict[str, Any]]] = {
    "coref": ("coref/litbank/dev", 1000, None, {}),
    "digits": ("digits/mnist/t10k-images-idx3-ubyte.gz", 1500, None, {"classes": ["3", "5", "8"]}),
    "motif": ("motif/paper/train052_1.data.gz", 8000, "paper", {}),
    "objects": ("objects/mammals/train_1.csv", 80, "paper", {}),
}
SOLVERS = ("cccp", "spl", "spl-plus")


def train_once(name: str, solver: str, data: str) -> None:
    """Runs in either installation, so it uses public names only."""
    import spl_framework as splf

    path, most, preset, options = WORKLOADS[name]
    task = splf.make_task(name, preset, **options)
    samples = splf.read_samples(task, Path(data, path))
    samples = samples[:: math.ceil(len(samples) / most) if most else 1]
    # Loads the kernels, or compiles them, outside the timed run.
    splf.train(task, samples[:: math.ceil(len(samples) / 20)], solver, seed=0)
    start = time.process_time()
    model = splf.train(task, samples, solver, seed=0)
    print(json.dumps({"cpu": time.process_time() - start, "objective": model.objective, "passes": model.oracle_passes}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other_python", help="the Python of the other installation")
    parser.add_argument("data", help="the folder of real data")
    parser.add_argument("--tasks", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=SOLVERS)
    parser.add_argument("--repeats", type=int, default=2, help="timed runs of each installation (default: 2)")
    given = parser.parse_args()
    if given.repeats < 1:
        parser.error("--repeats must be at least 1")
    differing = []

    def rows() -> Iterator[list[str]]:
        for task in given.tasks:
            for solver in given.solvers:
                runs: tuple[list[Any], list[Any]] = [], []
                for repeat in range(given.repeats):
                    for side in (1, 0) if repeat % 2 else (0, 1):
                        python = (given.other_python, sys.executable)[side]
                        runs[side].append(measure(python, __file__, "--train", task, solver, given.data).json)
                other, ours = (min(side, key=lambda run: run["cpu"]) for side in runs)
                same = all(math.isclose(other[key], ours[key], rel_tol=1e-9) for key in ("objective", "passes"))
                if not same:
                    differing.append(f"{task} with {solver}")
                pairs = [
                    f"{other[key]:{style}} / {ours[key]:{style}}"
                    for key, style in (("objective", ".8g"), ("passes", ".6g"), ("cpu", ".2f"))
                ]
                yield [task, solver, *pairs, "yes" if same else "NO", f"{ours['cpu'] / other['cpu']:.3f}"]

    print("Each pair is the other installation's figure / this one's.")
    print_table(["Task", "Solver", "Objective", "Passes", "CPU seconds", "Same result", "Time, this ÷ other"], rows())
    if differing:
        raise SystemExit(f"the results differ: {', '.join(differing)}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--train"]:
        train_once(*sys.argv[2:])
    else:
        main()
