"""Binding motifs of five proteins."""

import functools
import math
from collections.abc import Sequence

from spl_framework import Sample, Source, make_task, read_samples
from spl_framework.datasets import locate
from spl_framework.experiments import aggregates
from spl_framework.experiments.grid import Grid
from spl_framework.experiments.paper import shared
from spl_framework.experiments.paper.shared import BESIDE, MISSING, SOLVERS, Cases, Setting, beside, metric
from spl_framework.experiments.presentation import Chart, Section, Table, colours
from spl_framework.experiments.runs import Job, Outcome
from spl_framework.experiments.splits import Split
from spl_framework.report.plots import new_figure

_C = 150
_PROTEINS = ("052", "074", "108", "131", "146")
_FOLDS = (1, 2, 3, 4, 5)
# For each of the paper's proteins: CCCP's and SPL's objective, then their test error.
_PUBLISHED = (
    (92.77, 92.37, 27.10, 27.08),
    (106.50, 106.60, 32.15, 32.24),
    (94.00, 93.51, 27.10, 27.03),
    (116.63, 107.18, 35.42, 30.84),
    (75.51, 74.23, 20.25, 19.65),
)


def jobs(setting: Setting) -> dict[str, list[Job]]:
    task = make_task("motif", "paper")

    @functools.cache
    def read(split: str) -> list[Sample]:
        return read_samples(task, map(Source, locate("uniprobe-paper", split, "train", setting.data_dir)))

    def held_out(protein: str, fold: int) -> list[Sample]:
        if protein == "052":
            return read(f"test{protein}_{fold}")
        seen = {sample.x for sample in read(f"train{protein}_{fold}")}
        others = {sample.x: sample for other in _FOLDS for sample in read(f"train{protein}_{other}")}
        return [sample for x, sample in others.items() if x not in seen]

    quick = setting.scale == "quick"
    return {
        protein: Grid(SOLVERS, [_C], seeds=2 if quick else 4).jobs(
            Split(task, read(f"train{protein}_{fold}"), {"test": held_out(protein, fold)}, fold)
            for fold in _FOLDS[: None if setting.scale == "full" else 1]
        )
        for protein in _PROTEINS[: 1 if quick else None]
    }


def verdict(setting: Setting) -> tuple[str, str]:
    return (
        "The size of the gap between CCCP and SPL, and the Hamming distance.",
        "Any one protein. The files are from the authors' group, but nothing ties them to the paper's five.",
    )


def section(cases: Cases, setting: Setting) -> Section:
    kept = {protein: _best_seeds(runs) for protein, runs in cases.items()}
    everything = [run for runs in kept.values() for run in runs]
    error = metric("test", "error")
    folds, seeds = (len({getattr(run, key) for runs in cases.values() for run in runs}) for key in ("fold", "seed"))
    means = [f"{sum(column) / len(column):.2f}" for column in zip(*_PUBLISHED, strict=True)]
    hamming = beside(everything, lambda run: _hamming(run)[-1], ".4f", sd=False)
    overall = [
        ["objective", *means[:2], *beside(everything, shared.objective, sd=False)],
        ["test error, %", *means[2:], *beside(everything, error, sd=False)],
        ["Hamming distance per position", "0.6155", "0.6099", *hamming],
        ["seconds a run", MISSING, MISSING, *beside(everything, shared.seconds, ".1f", sd=False)],
    ]
    ours = [[protein, *beside(runs, shared.objective), *beside(runs, error)] for protein, runs in kept.items()]
    header = [f"{name}: {solver}" for name in ("objective", "test error") for solver in SOLVERS]
    theirs = [[str(number), *(f"{value:.2f}" for value in row)] for number, row in enumerate(_PUBLISHED, 1)]
    their_header = [f"{name}: {solver}" for name in ("objective", "test error") for solver in ("CCCP", "SPL")]
    return Section(
        "DNA motifs",
        [
            f"{len(cases)} of the 5 proteins and {folds} of the 5 folds, at C = {_C}. As in the paper, the figures are "
            f"those of the seed with the lowest objective, here of {seeds}. The count of wins takes every seed. "
            "Only protein 052 has test files. The others are tested on the sequences that are in their other training "
            "folds and not in this one."
        ],
        [
            Table("Mean over proteins", ["figure", *BESIDE], overall),
            Table("Our proteins", ["protein", *header], ours),
            Table("The paper's proteins, which cannot be matched to ours", ["protein", *their_header], theirs),
            shared.wins_table(cases, MISSING, each_case=False),
        ],
        [Chart("motif", "Motifs. The curves are those of the best seed on the first fold.", _chart(cases, kept))],
    )


def _best_seeds(runs: Sequence[Outcome]) -> list[Outcome]:
    return [min(own, key=shared.objective) for own in aggregates.grouped(runs, lambda r: (r.fold, r.solver)).values()]


def _hamming(run: Outcome) -> list[float]:
    return [math.nan if value is None else value for value in run.curves.get("hamming", [None])]


def _chart(cases: Cases, kept: Cases) -> bytes:
    figure = new_figure(11, 3.2, 1, 2)
    shared.draw_dots(figure.axes[0], "objective of every run, by protein", cases, shared.objective)
    protein, axes = next(iter(kept)), figure.axes[1]
    for run in (run for run in kept[protein] if run.fold == 1):
        axes.plot(range(1, len(_hamming(run)) + 1), _hamming(run), color=colours(SOLVERS)[run.solver])
    axes.set_title(f"Hamming distance between the selected sites, {protein}", fontsize=10, loc="left")
    axes.set_xlabel("iteration", fontsize=9)
    return shared.with_legend(figure)
