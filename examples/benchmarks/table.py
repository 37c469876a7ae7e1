"""The table task: python examples/benchmarks/table.py DATA [accuracy] [million]

DATA holds tables/musk1.csv.gz, musk2.csv.gz and elephant.csv.gz, each as label,bag,f1... With no part named, all run.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measure import print_table, splf

import spl_framework
from spl_framework.experiments.splits import assign_folds, cut

SETS = ("musk1", "musk2", "elephant")
FOLDS, FOLD_SEED = 10, 0


def cross_validated(data: Path, *settings: dict[str, str]) -> None:
    def rows() -> Iterator[list[object]]:
        for options in settings:
            task, start, accuracies = spl_framework.make_task("table", bag="bag", **options), time.process_time(), []
            for name in SETS:
                bags = spl_framework.read_samples(task, data / "tables" / f"{name}.csv.gz")
                folds, wrong = assign_folds(task, bags, FOLDS, FOLD_SEED), 0.0
                for fold in range(FOLDS):
                    train, test = cut(bags, folds == fold)
                    wrong += spl_framework.train(task, train).evaluate(test)["error"] * len(test)
                accuracies.append(100 - wrong / len(bags))
            shown = " ".join(f"{key}={value}" for key, value in options.items())
            figures = (f"{value:.1f}" for value in (*accuracies, np.mean(accuracies)))
            yield [f"`{shown}`", *figures, f"{time.process_time() - start:.0f}"]

    print_table(["Options", *SETS, "Mean", "CPU seconds"], rows())


def million(_: Path) -> None:
    """Gaussian columns, and a linear rule with noise, which no model can get wrong less than 9.3% of the time."""
    rng = np.random.default_rng(0)
    rule = rng.normal(size=50)
    line = "%d" + ",%.4f" * 50 + "\n"
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder) / "million.csv").open("w") as file:
            file.write("label," + ",".join(f"f{n}" for n in range(50)) + "\n")
            for _block in range(100):
                x = rng.normal(size=(10_000, 50))
                y = x @ rule / np.linalg.norm(rule) + 0.3 * rng.normal(size=len(x)) > 0
                file.writelines(line % tuple(row) for row in np.column_stack([y, x]).tolist())
        run = splf("train", "--task", "table", "--data", path)
        figures = [path.stat().st_size // 10**6, f"{run.cpu:.0f}", f"{run.megabytes:.0f}"]
    error = run.json["metrics"]["train"]["error"]
    print_table(["File, MB", "CPU seconds", "Peak memory, MB", "Training error"], [[*figures, f"{error:.1f}%"]])


PARTS = {
    "accuracy": lambda data: cross_validated(data, {"kernel": "rbf"}),
    "million": million,
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(PARTS):
        raise SystemExit(__doc__)
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))
