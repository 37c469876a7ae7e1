"""spl-robust against spl, and against the oracle: spl on the rightly labelled samples alone.

python wrong_labels.py DATA [--trial] [digits] [objects] [motif] [chain] [chain-small] [table]

The solver's settings were chosen with --trial, which takes other samples and seeds.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from measure import print_table

import spl_framework as splf
from spl_framework import Sample

# Not public: they let many runs share one computation of the features.
from spl_framework.execution.dataset import Dataset
from spl_framework.tasks.outputs import metrics_of
from spl_framework.training.plan import fit_task

TRIAL = "--trial" in sys.argv
Spoil = Callable[[object, Sequence[object], np.random.Generator], object]


def at_random(y, labels, rng):
    return str(rng.choice([label for label in labels if label != y]))


def to_next(y, labels, rng):
    return labels[(labels.index(y) + 1) % len(labels)]


def half_the_tags(y, labels, rng):
    spoilt = rng.permutation(len(y)) < len(y) / 2
    return tuple(at_random(tag, labels, rng) if wrong else tag for tag, wrong in zip(y, spoilt, strict=True))


@dataclass(frozen=True)
class Case:
    task: object
    train: Sequence[Sample]
    test: Sequence[Sample]
    seed: int = 0


def drawn(samples: Sequence[Sample], count: int) -> list[Sample]:
    """The trial takes them from the other end of one shuffle."""
    order = np.random.default_rng(0).permutation(len(samples))
    return [samples[row] for row in (order[::-1] if TRIAL else order)[:count]]


def digits(data: Path) -> Iterator[Case]:
    task = splf.make_task("digits")
    train, test = (splf.read_samples(task, data / f"digits/mnist/{p}-images-idx3-ubyte.gz") for p in ("train", "t10k"))
    for seed in range(1 if TRIAL else 2):
        start = 30_000 if TRIAL else 4000 * seed
        yield Case(task, train[start : start + 4000], train[50_000:56_000] if TRIAL else test, seed)


def objects(data: Path) -> Iterator[Case]:
    folder = data / "objects"
    if TRIAL:
        task = splf.make_task("objects", candidates=12, flip=False)
        photos = drawn(splf.read_samples(task, folder / "sysu_shapes/boxes.csv"), 300)
        yield Case(task, photos[:200], photos[200:])
    else:
        task = splf.make_task("objects", preset="paper", features=str(folder / "mammals/authors_hog_cells.npz"))
        for fold in (1, 2):
            yield Case(
                task, *(splf.read_samples(task, folder / f"mammals/{p}_{fold}.csv") for p in ("train", "test")), fold
            )


def motif(data: Path) -> Iterator[Case]:
    task = splf.make_task("motif")
    for seed, protein in enumerate(("CTCFL",) if TRIAL else ("USF1", "REST", "SP1")):
        (path,) = (data / "motif/deepbind_encode").glob(f"{protein}*_B*")
        samples = drawn(splf.read_samples(task, path), 1000)
        yield Case(task, samples[:600], samples[600:], seed)


def chain(sentences: int, data: Path) -> Iterator[Case]:
    task, folder = splf.make_task("chain"), data / "coref/gum/conllu"
    train, test = (splf.read_samples(task, folder / part) for part in ("train", "dev" if TRIAL else "test"))
    yield Case(task, drawn(train, sentences), drawn(test, 500))


def table(data: Path) -> Iterator[Case]:
    from sklearn.datasets import load_breast_cancer, load_wine

    task, bundled = splf.make_task("table"), load_wine() if TRIAL else load_breast_cancer()
    samples = task.from_frame(
        {**dict(zip(bundled.feature_names, bundled.data.T, strict=True)), "label": bundled.target}
    )
    for seed in range(5):
        mixed, cut = [samples[row] for row in np.random.default_rng(seed).permutation(len(samples))], len(samples) // 3
        yield Case(task, mixed[cut:], mixed[:cut], seed)


def error(model: splf.Model, test: Dataset) -> float:
    metrics = metrics_of(model.task, splf.Results(model.w, test.samples, test.predict(model.w, False), model.summary))
    return metrics["error"] if "error" in metrics else 100 - metrics["accuracy"]


def measured(case: Case, share: float, spoil: Spoil) -> list[float]:
    """The three errors, the two CPU times, and the counts of suspects, of wrong labels and of both."""
    rng = np.random.default_rng(case.seed + 100 * TRIAL)
    labels = sorted({label for s in case.train for label in ([s.y] if isinstance(s.y, str) else s.y)})
    wrong = rng.permutation(len(case.train)) < share * len(case.train)
    samples = [replace(s, y=spoil(s.y, labels, rng)) if bad else s for s, bad in zip(case.train, wrong, strict=True)]
    task = fit_task(case.task, samples)
    with Dataset(task, samples) as train, Dataset(task, case.test) as test:
        splf.train(task, train, "cccp:max_iterations=1", C=1e-3)  # Loads the compiled code.
        errors, seconds = [], []
        for solver in ("spl", "spl-robust"):
            start = time.process_time()
            model = splf.train(task, train, solver)
            seconds.append(time.process_time() - start)
            errors.append(error(model, test))
        # A weight of 0 leaves the features and each sample's cost as they were.
        train.samples = [replace(s, weight=float(not bad)) for s, bad in zip(samples, wrong, strict=True)]
        errors.append(error(splf.train(task, train, "spl"), test) if share else errors[0])
    return [*errors, *seconds, len(model.suspects), wrong.sum(), sum(wrong[each.row] for each in model.suspects)]


def rows(name: str, data: Path) -> Iterator[list[str]]:
    load, noises = PARTS[name]
    cases = list(load(data))
    for share, spoil in noises:
        spl, robust, oracle, slow, quick, out, wrong, both = np.mean([measured(c, share, spoil) for c in cases], axis=0)
        yield [
            f"`{name}`",
            f"{share:.0%}" + ", to the next" * (spoil is to_next),
            *(f"{each:.2f}" for each in (spl, robust, oracle)),
            f"{(spl - robust) / (spl - oracle):.0%}" if spl > oracle else "",
            f"{out:.0f}",
            *((f"{both / max(out, 1e-9):.2f}", f"{both / wrong:.2f}") if share else ("", "")),
            f"{quick / slow:.2f}",
        ]


PARTS = {
    "digits": (digits, [(0, at_random), (0.2, at_random), (0.4, at_random), (0.3, to_next)]),
    "objects": (objects, [(0, at_random), (0.2, at_random)]),
    "motif": (motif, [(0, at_random), (0.2, at_random)]),
    "chain": (partial(chain, 1000), [(0, half_the_tags), (0.2, half_the_tags)]),
    "chain-small": (partial(chain, 150), [(0.2, half_the_tags)]),
    "table": (table, [(0, at_random), (0.2, at_random)]),
}

if __name__ == "__main__":
    folder, *names = (argument for argument in sys.argv[1:] if argument != "--trial")
    header = ["Task", "Wrong", "`spl`", "`spl-robust`", "Oracle", "Gap closed", "Left out", "Precision", "Recall"]
    print_table([*header, "Time ÷ `spl`"], (row for name in names or PARTS for row in rows(name, Path(folder))))
