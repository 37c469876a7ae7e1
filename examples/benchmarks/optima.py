"""How low each solver gets, and what each part of spl-plus adds. All runs use --preset paper and seed 0.

python optima.py DATA [mammals] [digits] [motif] [coref] [em]
"""

import itertools
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from measure import print_table

import spl_framework as splf

# Not public: they let many runs share one computation of the features.
from spl_framework.execution.dataset import Dataset
from spl_framework.tasks.outputs import metrics_of
from spl_framework.training.listeners import RunKeeper
from spl_framework.training.plan import fit_task
from spl_framework.training.train import train

RESTARTS = "cccp, restarts of equal cost"
BEST_OF_FOUR = "spl, best of 4 seeds"
ABLATION = {
    "cccp": "cccp",
    "spl": "spl",
    "spl-plus": "spl-plus",
    "without the tight bound": "spl-plus:tight=false",
    "without balance": "spl-plus:balance=false",
    "without leave-one-out": "spl-plus:explore=0",
    "without moves": "spl-plus:moves=false",
    "without self-pacing": "spl-plus:start=1",
    "with the random pace": "spl-plus:pace=random",
}


@dataclass(frozen=True)
class Case:
    train: Dataset
    test: Dataset | None
    C: float | None = None


@dataclass(frozen=True)
class Outcome:
    objective: float
    seconds: float
    figure: float | None
    tolerance: float


def load(task: object, train: object, test: object) -> Case:
    samples = splf.read_samples(task, train)
    fitted = fit_task(task, samples)
    return Case(Dataset(fitted, samples), test and Dataset(fitted, splf.read_samples(fitted, test, "evaluate")))


def mammals(data: Path) -> Iterator[Case]:
    folder = data / "objects/mammals"
    task = splf.make_task("objects", preset="paper", features=str(folder / "authors_hog_cells.npz"))
    for fold in range(1, 6):
        yield load(task, folder / f"train_{fold}.csv", folder / f"test_{fold}.csv")


def digits(data: Path, Cs: tuple[int, ...] = (25, 50, 100, 150, 200, 250, 300)) -> Iterator[Case]:
    train, test = (data / f"digits/mnist/{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
    for pair in ("1,7", "2,7", "3,8", "8,9"):
        case = load(splf.make_task("digits", preset="paper", classes=pair), train, test)
        yield from (Case(case.train, case.test, C) for C in Cs)


def motif(data: Path) -> Iterator[Case]:
    for protein in ("052", "074", "108", "131", "146"):
        yield load(splf.make_task("motif", preset="paper"), data / f"motif/paper/train{protein}_1.data.gz", None)


def coref(data: Path) -> Iterator[Case]:
    folder = data / "coref/litbank"
    yield load(splf.make_task("coref", preset="paper"), folder / "dev", folder / "test")


def run(case: Case, solver: str, seed: int = 0) -> Outcome:
    start = time.process_time()
    ended = RunKeeper()
    model = train(case.train.task, case.train, solver, C=case.C, seed=seed, listeners=[ended])
    seconds, figure = time.process_time() - start, None
    if case.test:
        results = splf.Results(model.w, case.test.samples, case.test.predict(model.w, model.probabilistic))
        figure = next(iter(metrics_of(model.task, results).values()))
    return Outcome(
        model.objective, seconds, figure, 0 if model.probabilistic else model.settings["epsilon"] * ended.run.baseline
    )


def best(outcomes: list[Outcome]) -> Outcome:
    winner = min(outcomes, key=lambda outcome: outcome.objective)
    return Outcome(winner.objective, sum(outcome.seconds for outcome in outcomes), winner.figure, winner.tolerance)


def restarts_within(case: Case, first: Outcome, seconds: float) -> Outcome:
    outcomes = [first]
    while best(outcomes).seconds < seconds:
        outcomes.append(run(case, "cccp", len(outcomes)))
    return best(outcomes)


def compare(cases: Iterator[Case], solvers: dict[str, str], controls: tuple[str, ...], figure: str) -> None:
    runs: dict[str, list[Outcome]] = defaultdict(list)
    first = next(cases)
    for solver in list(solvers.values())[:3]:  # Loads the compiled code.
        run(first, solver)
    for case in itertools.chain([first], cases):
        for name, solver in solvers.items():
            runs[name].append(run(case, solver))
        if RESTARTS in controls:
            runs[RESTARTS].append(restarts_within(case, runs["cccp"][-1], runs["spl-plus"][-1].seconds))
        if BEST_OF_FOUR in controls:
            runs[BEST_OF_FOUR].append(best([runs["spl"][-1], *(run(case, "spl", seed) for seed in (1, 2, 3))]))
    base, paced = list(solvers)[:2]
    print_table(
        ["Solver", "Mean objective", f"Mean change from `{base}`", figure, f"Time ÷ `{paced}`"],
        (
            (
                name,
                f"{mean(one.objective for one in outcomes):.3f}",
                f"{mean(a.objective / b.objective - 1 for a, b in zip(outcomes, runs[base], strict=True)):+.1%}",
                f"{mean(one.figure for one in outcomes):.2f}" if first.test else "",
                f"{sum(one.seconds for one in outcomes) / sum(one.seconds for one in runs[paced]):.2f}",
            )
            for name, outcomes in runs.items()
        ),
    )
    if "spl-plus" in runs:
        triples = list(zip(runs["spl-plus"], runs["cccp"], runs["spl"], strict=True))
        count = sum(plus.objective <= min(a.objective, b.objective) + plus.tolerance for plus, a, b in triples)
        print(f"\nspl-plus is no worse than the better of cccp and spl in {count} of {len(triples)} runs.")


def ablation(*idle: str) -> dict[str, str]:
    """The variants, less those that change nothing for a task."""
    return {name: solver for name, solver in ABLATION.items() if not name.endswith(idle)}


def main(data: Path, parts: list[str]) -> None:
    em = {"em": "em", "spl-em": "spl-em"}
    tables = {
        "mammals": [(mammals(data), ablation("moves"), (RESTARTS,), "Test error %")],
        "digits": [(digits(data), ablation("moves", "leave-one-out"), (), "Test error %")],
        "motif": [(motif(data), ablation("leave-one-out"), (RESTARTS, BEST_OF_FOUR), "")],
        "coref": [(coref(data), ablation("bound", "balance", "leave-one-out", "moves"), (), "Test CoNLL F1")],
        "em": [(digits(data, (25, 150, 300)), em, (), "Test error %"), (motif(data), em, (), "")],
    }
    for part in parts or tables:
        print(f"\n## {part}")
        for table in tables[part]:
            compare(*table)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
