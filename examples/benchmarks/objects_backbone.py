"""Measure the objects task on a pretrained backbone.

DATA holds objects/mammals and objects/sysu_shapes, as for objects.py. With no PART it runs them all.
"""

import argparse
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measure import print_table, splf
from objects import errors, finds, mammals_folds, percent, read
from PIL import Image

import spl_framework
from spl_framework import Model, Sample
from spl_framework.pretrained import Pretrained
from splf_objects import NONE, Photo
from splf_objects.patches.backbone import map_files

BACKBONE = "facebook/dinov2-small"
SOLVERS = ["cccp:tight=true,max_iterations=1", "cccp", "spl", "cccp:tight=true"]
MANY = 20_000


def shapes(data: Path) -> list[Sample]:
    """In order of name, the even photos (from 0) served to choose the settings, and the odd ones did not."""
    return read(data / "objects/sysu_shapes/boxes.csv", backbone=BACKBONE)


def without_boxes(samples: Sequence[Sample]) -> list[Sample]:
    return [replace(sample, x=replace(sample.x, true_boxes=())) for sample in samples]


def outcomes(model: Model, samples: Sequence[Sample], known: bool = False) -> np.ndarray:
    """For each photo: whether its class is right and its best box hits, how many boxes follow, and how many hit."""
    asked = [replace(sample, y=sample.y if known else None) for sample in without_boxes(samples)]
    guesses = model.predict(asked)
    rows = []
    for sample, guess, found in zip(samples, guesses, model.task.detections(model.w, asked, guesses), strict=True):
        first, *further = (finds(sample, each.box) for each in found)
        rows.append([guess.y == sample.y, first, len(further), sum(further)])
    return np.array(rows)


def sysu(data: Path) -> None:
    samples, task = shapes(data), spl_framework.make_task("objects", backbone=BACKBONE)
    unboxed = without_boxes(samples)

    def halves(values: Sequence[float]) -> list[str]:
        return [percent(values), percent(values[::2]), percent(values[1::2])]

    def rows() -> Iterator[list[object]]:
        centred = [finds(s, np.multiply((0.15, 0.15, 0.85, 0.85), (s.x.width, s.x.height) * 2)) for s in samples]
        yield ["Centred box, 70% of each side", "", "", "", *halves(centred), "", ""]
        fitted, rng = spl_framework.train(task, unboxed, SOLVERS[0]).task, np.random.default_rng(0)
        first = [finds(s, fitted.box(s.x, fitted.initial_latent(s.x, s.y, rng))) for s in samples]
        yield ["First boxes", "", "", "", *halves(first), "", ""]
        for solver in SOLVERS:
            held_out, ap50 = np.empty((len(samples), 4)), []
            for fold in range(5):
                model = spl_framework.train(task, [s for row, s in enumerate(unboxed) if row % 5 != fold], solver)
                held_out[fold::5] = outcomes(model, samples[fold::5])
                ap50.append(model.evaluate(samples[fold::5])["ap50"])
            right, found, further, hits = held_out.T
            extra = f"{hits.sum():.0f} of {further.sum():.0f}"
            yield [f"`{solver}`", *halves(right), *halves(found), f"{np.mean(ap50):.1f}", extra]

    header = ["Model", "Accuracy", "Even", "Odd", "CorLoc", "Even", "Odd", "ap50", "Further boxes that hit"]
    print_table(header, rows())


def true_boxes(data: Path) -> None:
    """Train on every photo, with the true boxes of some even ones. Score the odd ones, whose class is known."""
    samples = shapes(data)
    classes = sorted({sample.y for sample in samples})

    def row(count: int) -> list[object]:
        training = without_boxes(samples)
        for name in classes:
            for place in [place for place in range(0, len(samples), 2) if samples[place].y == name][:count]:
                training[place] = samples[place]
        task = spl_framework.make_task("objects", backbone=BACKBONE, true_boxes=count > 0)
        model = spl_framework.train(task, training)
        ap50 = model.evaluate(samples[1::2])["ap50"]
        return [count, percent(outcomes(model, samples[1::2], known=True)[:, 1]), f"{ap50:.1f}"]

    print_table(["Photos with true boxes, a class", "CorLoc", "ap50"], map(row, [0, 3, 10, 30]))


def background(data: Path) -> None:
    """Two folds of the odd photos. A background photo is a part of one, 125 pixels or more a side, beside its boxes."""
    samples = shapes(data)[1::2]
    for photo in [sample.x for sample in samples]:
        (left, top, _, _), (_, _, right, bottom) = np.min(photo.true_boxes, axis=0), np.max(photo.true_boxes, axis=0)
        width, height = photo.width, photo.height
        parts = [(0, 0, left, height), (right, 0, width, height), (0, 0, width, top), (0, bottom, width, height)]
        side, part = max((min(part[2] - part[0], part[3] - part[1]), part) for part in parts)
        if side >= 125:
            image = Image.open(photo.path).convert("RGB").crop(part)
            image.thumbnail((280, 280))
            samples.append(Sample(Photo(np.asarray(image), *image.size), NONE))
    task, pairs = spl_framework.make_task("objects", backbone=BACKBONE), Counter()
    for fold in range(2):
        tested = samples[1 - fold :: 2]
        guesses = spl_framework.train(task, samples[fold::2]).predict(tested)
        pairs.update((sample.y == NONE, guess.y == NONE) for sample, guess in zip(tested, guesses, strict=True))
    kinds = {"Background": True, "With an object": False}
    rows = ([name, pairs[kind, True], pairs[kind, False]] for name, kind in kinds.items())
    print_table(["Photos", "Answered none", "Given a class"], rows)


def mammals(data: Path) -> None:
    print_table(["Test error, %"], [[errors(mammals_folds(data, backbone=BACKBONE), "test")]])


def backbones(data: Path) -> None:
    """Train on a third of the odd photos, and score their boxes."""
    samples = shapes(data)[1::6]

    def row(name: str) -> list[str]:
        model = spl_framework.train(spl_framework.make_task("objects", backbone=name), without_boxes(samples))
        return [f"`{name}`", percent(outcomes(model, samples, known=True)[:, 1])]

    print_table(["Backbone", "CorLoc"], map(row, [BACKBONE, "google/vit-base-patch16-224", "microsoft/resnet-50"]))


def cost(name: str, photos: Path, *arguments: object) -> list[object]:
    run = splf("train", "--task", "objects", "--data", photos, "-o", f"backbone={BACKBONE}", *arguments)
    return [name, f"{run.cpu:.0f}", f"{run.megabytes:.0f}"]


def time(data: Path) -> None:
    Pretrained.find(BACKBONE).folder()
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, SPLF_DATA_CACHE=folder):
        outputs = "--out", Path(folder, "m.splf"), "--report", Path(folder, "m.html")
        runs = (cost(name, data / "objects/sysu_shapes/images", *outputs) for name in ("First", "Cached"))
        print_table(["300 photos", "CPU seconds", "Peak MB"], runs)


def memory(data: Path) -> None:
    """Each photo is a marked copy of one of the 300, and is given that one's map, so the network does not run."""
    samples, backbone = shapes(data), Pretrained.find(BACKBONE)
    maps = [np.load(file) for file in map_files(backbone, [sample.x for sample in samples])]
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, SPLF_DATA_CACHE=folder):
        for number in range(MANY):
            sample = samples[number % len(samples)]
            pixels = sample.x.pixels.copy()
            pixels[0, 0, :2] = divmod(number, 256)
            (path := Path(folder, "photos", sample.y, f"{number}.bmp")).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(path)
            with patch("splf_objects.patches.backbone._mapper", lambda _, n=number: lambda _: maps[n % len(maps)]):
                map_files(backbone, [replace(sample.x, pixels=pixels)])
        outputs = "--out", Path(folder, "m.splf"), "--report", Path(folder, "m.html")
        print_table(["Photos", "CPU seconds", "Peak MB"], [cost(f"{MANY:,}", Path(folder, "photos"), *outputs)])


def main() -> None:
    parts = {part.__name__: part for part in (sysu, true_boxes, background, mammals, backbones, time, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("part", nargs="?", choices=parts, metavar="PART", help="one of %(choices)s")
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
