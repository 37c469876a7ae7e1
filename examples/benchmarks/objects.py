"""Measure the objects task on Mammals and SYSU-Shapes.

DATA holds objects/mammals (images/, train_N.csv, test_N.csv and authors_hog_cells.npz) and objects/sysu_shapes
(images/ and boxes.csv). With no PART it runs paper, photos and sysu.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from measure import Measured, print_table, splf

import spl_framework
from spl_framework import Sample
from splf_objects.photos import overlaps

FOLDS = range(1, 6)
WHOLE_IMAGE = {"scales": "1", "context": 0, "flip": False, "candidates": 0, "plain": True}
NO_SEARCH = {"candidates": 1, "flip": False}
# What the defaults were compared with. C is not an option of the task, and is taken out before use.
VARIANTS = [{}, {"C": 3}, {"C": 30}, {"candidates": 50}, {"window": "7x7"}, {"plain": True}, {"flip": False}]


def mammals_folds(data: Path, *arguments: object, **options: object) -> list[Measured]:
    folder = data / "objects/mammals"
    flags = [part for key, value in options.items() for part in ("-o", f"{key}={value}")]
    files = (("--data", folder / f"train_{fold}.csv", "--test", folder / f"test_{fold}.csv") for fold in FOLDS)
    return [splf("train", "--task", "objects", *pair, *arguments, *flags) for pair in files]


def spread(values: Sequence[float], digits: int) -> str:
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1):.{digits}f}"


def errors(runs: Sequence[Measured], split: str) -> str:
    return spread([run.json["metrics"][split]["error"] for run in runs], 1)


def cost(runs: Sequence[Measured]) -> list[str]:
    return [f"{np.mean([run.cpu for run in runs]):.1f}", f"{max(run.megabytes for run in runs):.0f}"]


def paper(data: Path) -> None:
    def row(solver: str) -> list[object]:
        features = data / "objects/mammals/authors_hog_cells.npz"
        runs = mammals_folds(data, "--preset", "paper", "--solver", solver, features=features)
        return [
            f"`{solver}`",
            spread([run.json["objective"] for run in runs], 2),
            errors(runs, "train"),
            errors(runs, "test"),
            max(run.json["oracle_passes"] for run in runs),
            f"{np.mean([run.json['seconds']['train'] for run in runs]):.1f}",
            *cost(runs),
        ]

    header = ["Solver", "Objective", "Training error, %", "Test error, %", "Most passes", "Training, s"]
    print_table([*header, "Command, CPU s", "Peak MB"], map(row, ["cccp", "spl", "spl-plus"]))


def photos(data: Path) -> None:
    models = {"Defaults": {}, "Whole image": WHOLE_IMAGE}

    def row(name: str) -> list[str]:
        runs = mammals_folds(data, **models[name])
        return [name, errors(runs, "test"), *cost(runs)]

    print_table(["Model", "Test error, %", "Command, CPU s", "Peak MB"], map(row, models))


def read(path: Path, **options: object) -> list[Sample]:
    samples = spl_framework.read_samples(spl_framework.make_task("objects", **options), [path])
    return sorted(samples, key=lambda sample: sample.name)


def finds(sample: Sample, box: Sequence[float]) -> bool:
    return bool(sample.x.true_boxes) and overlaps(np.array(sample.x.true_boxes), np.array(box)).max() >= 0.5


def cross_validate(samples: Sequence[Sample], folds: Sequence[Sequence[int]], options: dict[str, Any]) -> np.ndarray:
    """For each held-out sample: whether its class was right, and whether its object was found. NaN for the rest."""
    outcomes = np.full((len(samples), 2), np.nan)
    task = spl_framework.make_task("objects", **{key: value for key, value in options.items() if key != "C"})
    # Training is not even shown the true boxes.
    unboxed = [replace(sample, x=replace(sample.x, true_boxes=())) for sample in samples]
    for fold in folds:
        training = [sample for row, sample in enumerate(unboxed) if row not in fold]
        model = spl_framework.train(task, training, C=options.get("C"))
        for row, guess in zip(fold, model.predict([unboxed[row] for row in fold]), strict=True):
            outcomes[row] = guess.y == samples[row].y, finds(samples[row], model.task.box(unboxed[row].x, guess.h))
    return outcomes


def percent(values: Any) -> str:
    return f"{100 * np.nanmean(values):.1f}"


def sysu(data: Path) -> None:
    """In order of name, the even images (from 0) served to choose the defaults, and the odd ones did not."""
    samples = read(data / "objects/sysu_shapes/boxes.csv")
    folds = [range(first, len(samples), 5) for first in range(5)]

    def rows() -> Iterator[list[str]]:
        centred = [finds(s, np.multiply((0.15, 0.15, 0.85, 0.85), (s.x.width, s.x.height) * 2)) for s in samples]
        yield ["Centred box, 70% of each side", "", percent(centred), "", percent(centred[1::2])]
        for name, options in [("Whole image", WHOLE_IMAGE), ("Salient window alone", NO_SEARCH), ("Defaults", {})]:
            outcomes = cross_validate(samples, folds, options)
            yield [name, *map(percent, outcomes.T), *map(percent, outcomes[1::2].T)]

    print_table(["Model", "Accuracy, %", "CorLoc, %", "Accuracy, unseen half", "CorLoc, unseen half"], rows())


def defaults(data: Path) -> None:
    """Score only the Mammals images that are in no test fold, and the even half of SYSU-Shapes."""
    folder = data / "objects/mammals"
    mammals, shapes = read(folder / "train_1.csv"), read(data / "objects/sysu_shapes/boxes.csv")
    tested = {sample.name for fold in FOLDS for sample in read(folder / f"test_{fold}.csv")}
    untested = [row for row, sample in enumerate(mammals) if sample.name not in tested]

    def row(options: dict[str, Any]) -> list[str]:
        right = cross_validate(mammals, [untested[first::4] for first in range(4)], options)[:, 0]
        outcomes = cross_validate(shapes, [range(first, len(shapes), 8) for first in (0, 2, 4, 6)], options)
        name = ", ".join(f"`{key}={str(value).lower()}`" for key, value in options.items())
        return [name or "Defaults", percent(right), *map(percent, outcomes.T)]

    print_table(["Change", "Mammals accuracy, %", "SYSU accuracy, %", "SYSU CorLoc, %"], map(row, VARIANTS))


def main() -> None:
    parts = {"paper": paper, "photos": photos, "sysu": sysu, "defaults": defaults}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("part", nargs="?", choices=parts, metavar="PART", help="one of %(choices)s")
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else ["paper", "photos", "sysu"]:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
