"""The size of each task's report on the largest public data.

python examples/benchmarks/reports.py DATA [TASK] [--out FOLDER]
"""

import argparse
import tempfile
from pathlib import Path

from measure import print_table, splf

from spl_framework.datasets import locate

RUNS = {
    "digits": ("mnist", "train"),
    "coref": ("litbank", "train"),
    "motif": ("uniprobe-paper", "train052_1"),
    "objects": ("mammals", "train_1"),
}
# The page's size hardly depends on the model, so these runs are made short.
QUICK = ("--preset", "paper", "--solver", "spl:mu=2,alternations=1", "--epsilon", "0.01")


def row(task: str, root: Path, out: Path) -> list[object]:
    name, split = RUNS[task]
    data = [argument for path in locate(name, split, "train", root) for argument in ("--data", path)]
    quick = QUICK[2:] if task == "coref" else QUICK  # Its default model has a sample for each mention.
    facts = splf("train", "--task", task, *data, *quick, "--report", out / f"{task}.html").json
    megabytes = (out / f"{task}.html").stat().st_size / 1e6
    return [task, f"`{name}:{split}`", f"{facts['n_train']:,}", facts["iterations"], f"{megabytes:.1f} MB"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("task", nargs="?", choices=RUNS)
    parser.add_argument("--out", type=Path, help="Keep the reports in this folder.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [arguments.task] if arguments.task else RUNS
        rows = (row(task, arguments.data, arguments.out or Path(scratch)) for task in tasks)
        print_table(["Task", "Data", "Samples", "Iterations", "Page"], rows)
