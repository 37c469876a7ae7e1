"""Measure the motif task: python examples/benchmarks/motif.py DATA_FOLDER [PART]..."""

import argparse
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from Bio import motifs
from measure import Measured, print_table, splf

import spl_framework

ARRAY_PROTEINS = ("Egr1", "Gata3", "Hnf4a", "Max", "Srf")
SOLVERS = ("cccp", "spl")
CORE_COLUMNS = 8
STUCK = 0.98
SEEDS = 20


def train(*arguments: object) -> Measured:
    return splf("train", "--task", "motif", *arguments)


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def paper(data: Path) -> None:
    """The published model on protein 052."""
    files = "--preset", "paper", "--data", data / "paper/train052_1.data.gz", "--test", data / "paper/test052_1.data.gz"

    def row(solver: str) -> Sequence[object]:
        best = train(*files, "--solver", solver, "--restarts", 4).json
        runs = [train(*files, "--solver", solver, "--seed", seed) for seed in range(SEEDS)]
        passes, objectives = ([run.json[key] for run in runs] for key in ("oracle_passes", "objective"))
        return (
            f"`{solver}`",
            f"{best['objective']:.2f}",
            f"{best['metrics']['test']['error']:.1f}%",
            f"{min(objectives):.2f} to {max(objectives):.2f}",
            f"{statistics.median(passes):g} ({min(passes):.0f} to {max(passes):.0f})",
            f"{statistics.median(run.json['seconds']['train'] for run in runs):.1f} s",
            f"{statistics.median(run.wall for run in runs):.1f} s",
            f"{statistics.median(run.megabytes for run in runs):.0f} MB",
        )

    header = "Solver", "Objective, 4 restarts", "Test error", "Single runs", "Passes", "Training", "Command", "Memory"
    print_table(header, map(row, SOLVERS))


def sweep(data: Path) -> None:
    """`spl` on every training file of the paper, with four seeds."""
    task = spl_framework.make_task("motif", preset="paper")

    def row(protein: str) -> Sequence[object]:
        objectives = []
        for path in sorted(data.glob(f"paper/train{protein}_*")):
            samples = spl_framework.read_samples(task, [str(path)])
            objectives += [spl_framework.train(task, samples, solver="spl", C=150, seed=s).objective for s in range(4)]
        figures = (f"{figure(objectives):.2f}" for figure in (min, statistics.mean, max))
        return protein, len(objectives), *figures, sum(objective > STUCK * 150 for objective in objectives)

    proteins = sorted({path.name[5:8] for path in data.glob("paper/train*")})
    print_table(("Protein", "Runs", "Lowest F", "Mean F", "Highest F", f"F > {STUCK} C"), map(row, proteins))


def published(data: Path, protein: str, rank: str) -> np.ndarray:
    """The most informative columns of UniPROBE's primary (1) or secondary (2) matrix."""
    with (data / f"published_motifs/{protein.lower()}.meme").open() as file:
        (motif,) = (motif for motif in motifs.parse(file, "minimal") if motif.name.endswith(f"_{rank}.UNIPROBE"))
    shares = np.transpose([motif.pwm[base] for base in "ACGT"])
    information = (shares * np.log2(4 * shares + 1e-9)).sum(axis=1)
    start = np.convolve(information, np.ones(CORE_COLUMNS), "valid").argmax()
    return shares[start : start + CORE_COLUMNS]


def likeness(counts: Sequence[Sequence[float]], core: np.ndarray) -> float:
    """Pearson's r between the matrices at their best offset and strand. A missing column is uniform."""
    shares = np.pad(counts / np.sum(counts, axis=1, keepdims=True), ((3, 3), (0, 0)), constant_values=0.25)
    return max(
        np.corrcoef(strand[start : start + len(core)].ravel(), core.ravel())[0, 1]
        for strand in (shares, shares[::-1, ::-1])
        for start in range(len(shares) - len(core) + 1)
    )


def arrays(data: Path) -> None:
    """Train on each protein's v1 array and test on v2."""

    def rows() -> Iterator[Sequence[object]]:
        aucs = []
        for protein in ARRAY_PROTEINS:
            v1, v2 = (only(data, f"uniprobe/{protein}_*_{design}_*") for design in ("v1", "v2"))
            run = train("--data", v1, "--test", v2, "-o", "positives=500")
            summary = run.json["summary"]
            aucs.append(run.json["metrics"]["test"]["auc"])
            r = {other: likeness(summary["counts"], published(data, other, "1")) for other in ARRAY_PROTEINS}
            own = r.pop(protein)
            yield (
                protein,
                summary["iupac"],
                f"{aucs[-1]:.3f}",
                f"{own:.2f}",
                f"{max(r.values()):.2f}",
                f"{run.cpu:.1f} s",
            )
        yield "Mean", "", f"{statistics.mean(aucs):.3f}", "", "", ""

    print_table(("Protein", "Motif", "AUC", "r, own matrix", "r, best other", "CPU, whole command"), rows())


PARTS = {part.__name__: part for part in (paper, sweep, arrays)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds motif/")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part called {', '.join(unknown)}")
    train()  # Compiles the kernels, if this is the first run.
    for name in arguments.parts or PARTS:
        start = time.perf_counter()
        PARTS[name](arguments.data / "motif")
        print(f"\n{name}: {time.perf_counter() - start:.0f} s in all")
