"""Mammals: six animals, each somewhere in its photo."""

from pathlib import Path

from spl_framework.datasets import locate
from spl_framework.experiments.grid import Grid
from spl_framework.experiments.paper import shared
from spl_framework.experiments.paper.shared import BESIDE, MISSING, SOLVERS, Cases, Setting, beside, metric
from spl_framework.experiments.presentation import Chart, Section, Table
from spl_framework.experiments.runs import Job
from spl_framework.registry.catalogue import make_task
from spl_framework.report.plots import new_figure

_C = 10
_AUTHORS_FEATURES = "objects/mammals/authors_hog_cells.npz"


def jobs(setting: Setting) -> dict[str, list[Job]]:
    features = _authors_features(setting)
    task = make_task("objects", "paper", features=features and str(features))
    splits = []
    for fold in range(1, 2 if setting.scale == "quick" else 6):
        train, test = (locate("mammals", f"{part}_{fold}", "train", setting.data_dir) for part in ("train", "test"))
        splits.append(shared.read_split(task, train, test, fold))
    return {"mammals": Grid(SOLVERS, [_C]).jobs(splits)}


def verdict(setting: Setting) -> tuple[str, str]:
    if not _authors_features(setting):
        return "The direction of the differences.", "Objectives and errors: the HOG is ours, not the authors'."
    if setting.scale == "quick":
        return "The direction of the differences.", "The means, since this is one fold of the paper's five."
    return (
        "Objectives and errors: the folds and features are very likely the paper's.",
        "Small gaps in test error, since one photo is 3.85% of a fold. The random starts are our own.",
    )


def section(cases: Cases, setting: Setting) -> Section:
    runs = cases["mammals"]
    folds = {f"fold {fold}": [run for run in runs if run.fold == fold] for fold in sorted({run.fold for run in runs})}
    rows = [
        ["objective", "4.70 ± 0.11", "4.53 ± 0.15", *beside(runs, shared.objective)],
        ["training error, %", "0.33", "0.00", *beside(runs, metric("train", "error"))],
        ["test error, %", "16.92", "15.38", *beside(runs, metric("test", "error"))],
        ["seconds a run", MISSING, MISSING, *beside(runs, shared.seconds, ".1f", sd=False)],
    ]
    figure = new_figure(11, 3, 1, 2)
    shared.draw_dots(figure.axes[0], "objective", folds, shared.objective)
    shared.draw_dots(figure.axes[1], "test error, %", folds, metric("test", "error"))
    features = (
        "the authors' HOG features. Their cell size depends on the true class, so the errors say nothing of new photos"
        if _authors_features(setting)
        else f"our own HOG features, as no --data-dir has {_AUTHORS_FEATURES}"
    )
    return Section(
        "Objects: Mammals",
        [f"{len(folds)} of the 5 folds, each of 245 training and 26 test photos, at C = {_C}, with {features}."],
        [Table("Mean ± sd over folds", ["figure", *BESIDE], rows), shared.wins_table(cases, MISSING)],
        [Chart("objects", "Mammals, fold by fold.", shared.with_legend(figure))],
    )


def _authors_features(setting: Setting) -> Path | None:
    path = setting.data_dir and setting.data_dir / _AUTHORS_FEATURES
    return path if path and path.is_file() else None
