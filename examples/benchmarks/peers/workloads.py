"""The problems that are timed, and their features as plain arrays for the peers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import spl_framework
from spl_framework import AnyArray, Sample
from spl_framework.training.plan import choose_C, fit_task
from splf_objects.features import CellMaps, cell_maps

_WORD = 6


@dataclass(frozen=True)
class Workload:
    """A fitted task on its samples. `export` gives the arrays that the peers' models read."""

    name: str
    task: Any
    samples: Sequence[Sample]
    C: float
    export: Callable[[Any, Sequence[Sample]], dict[str, AnyArray]]


def read(name: str, path: Path, export: Any, task: str, C: float | None = None, **options: Any) -> Workload:
    unfitted = spl_framework.make_task(task, **options)
    samples = spl_framework.read_samples(unfitted, [str(path)])
    fitted = fit_task(unfitted, samples)
    return Workload(name, fitted, samples, choose_C(fitted, samples, C), export)


def mnist(data: Path, name: str, **options: Any) -> Workload:
    return read(name, data / "digits/mnist/train-images-idx3-ubyte.gz", stacks, "digits", **options)


def digits(data: Path) -> Workload:
    return mnist(data, "Digits 1-7", preset="paper", classes=("1", "7"))


def protein(data: Path, **options: Any) -> Workload:
    return read("Protein 052", data / "motif/paper/train052_1.data.gz", words, "motif", preset="paper", **options)


def mammals(data: Path) -> Workload:
    folder = data / "objects/mammals"
    features = str(folder / "authors_hog_cells.npz")
    return read("Mammals", folder / "train_1.csv", cells, "objects", preset="paper", features=features)


def stacks(task: Any, samples: Sequence[Sample]) -> dict[str, AnyArray]:
    """Each sample's vector at each angle."""
    rows, latents = np.indices((len(samples), task.options.angles)).reshape(2, -1)
    blocks = task.batch(samples).class_features(rows, np.zeros_like(rows), latents)
    return {"vectors": blocks.values.astype(np.float32).reshape(len(samples), task.options.angles, -1)}


def words(task: Any, samples: Sequence[Sample]) -> dict[str, AnyArray]:
    """A window of the published model reads 11 bases: two 6-mers that share one. Each adds a table's row to Φ."""
    bases = np.array([["ACGT".index(base) for base in sample.x] for sample in samples])
    sixmers = np.lib.stride_tricks.sliding_window_view(bases, _WORD, axis=1) @ 4 ** np.arange(_WORD)
    count, step = task.n_latents(samples[0].x, task.classes[0]), _WORD - 1
    every = np.arange(4**_WORD)
    letters = every[:, None] // 4 ** np.arange(_WORD) % 4
    tables = np.zeros((2, len(every), task.n_features), np.float32)
    for half, place in np.ndindex(2, step):
        tables[half, every, 4 * (half * step + place) + letters[:, place]] = 1
        tables[half, every, 4 * task.options.width + 4 * letters[:, place + 1] + letters[:, place]] -= 1
    return {"words": np.array([sixmers[:, :count], sixmers[:, step : step + count]], np.uint16), "tables": tables}


def cells(task: Any, samples: Sequence[Sample]) -> dict[str, AnyArray]:
    """The cell maps end to end. Window i's row r begins at ``starts[i] + r * strides[i]``."""
    parts = [cell_maps(sample.x, task.options) for sample in samples]
    maps, template = CellMaps.joined(parts), task.template
    return {
        "cells": maps.cells,
        "starts": maps.starts,
        "strides": maps.strides,
        "bounds": np.cumsum([0] + [len(part.starts) for part in parts]),
        "shape": np.array([template.rows, template.columns * template.channels]),
    }
