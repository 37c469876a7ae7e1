"""What the four experiments have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, Protocol

from spl_framework import Source, read_samples
from spl_framework.experiments import aggregates
from spl_framework.experiments.presentation import Section, Table, colours
from spl_framework.experiments.runs import Job, Outcome
from spl_framework.experiments.splits import Split
from spl_framework.report.plots import figure_png
from spl_framework.training.plan import fit_task

Scale = Literal["quick", "default", "full"]
Cases = Mapping[str, Sequence[Outcome]]
"""The runs of each case, such as a pair of digits or a protein."""

SOLVERS = ("cccp", "spl", "spl-plus")
BESIDE = ("paper: CCCP", "paper: SPL", *SOLVERS)
MISSING = "–"
objective, seconds = attrgetter("objective"), attrgetter("seconds")


@dataclass(frozen=True)
class Setting:
    """With no `data_dir`, data is fetched."""

    scale: Scale
    data_dir: Path | None


class Experiment(Protocol):
    def jobs(self, setting: Setting) -> Mapping[str, Sequence[Job]]:
        """Read the data, and give the jobs of each case."""

    def section(self, cases: Cases, setting: Setting) -> Section: ...

    def verdict(self, setting: Setting) -> tuple[str, str]:
        """Which figures can be set beside the paper's, and which cannot."""


def read_split(task: Any, train: Sequence[Path], test: Sequence[Path], fold: int = 1) -> Split:
    samples = read_samples(task, map(Source, train))
    fitted = fit_task(task, samples)
    return Split(task, samples, {"test": read_samples(fitted, map(Source, test), "evaluate")}, fold, fitted)


def beside(runs: Iterable[Outcome], value: Callable[[Outcome], Any], form: str = ".2f", sd: bool = True) -> list[str]:
    """A cell for each solver."""
    groups = aggregates.grouped(runs, lambda run: run.solver)
    spreads = [aggregates.spread(map(value, groups[solver])) if solver in groups else None for solver in SOLVERS]
    return [MISSING if each is None else each.text(form) if sd else f"{each.mean:{form}}" for each in spreads]


def metric(part: str, name: str) -> Callable[[Outcome], float]:
    return lambda run: run.metrics[part][name]


def wins_table(cases: Cases, published: str, each_case: bool = True) -> Table:
    wins = {case: aggregates.count_wins(runs) for case, runs in cases.items()}
    counts = {case: {each.solver: each[2:] for each in own if each.baseline == "cccp"} for case, own in wins.items()}

    def cells(chosen: Sequence[Mapping[str, Sequence[int]]]) -> list[str]:
        totals = [map(sum, zip(*(own[s] for own in chosen if s in own), strict=True)) for s in SOLVERS[1:]]
        return [" / ".join(map(str, total)) or MISSING for total in totals]

    rows = [[case, MISSING, *cells([own])] for case, own in counts.items() if each_case and len(cases) > 1]
    return Table(
        "Objective against CCCP: lower / tied / higher",
        ["runs", "paper: SPL", *SOLVERS[1:]],
        [*rows, ["all", published, *cells(list(counts.values()))]],
    )


def draw_dots(axes: Any, title: str, groups: Cases, value: Callable[[Outcome], Any]) -> None:
    """A dot for each run, with the solvers side by side in each group."""
    for number, (solver, colour) in enumerate(colours(SOLVERS).items()):
        dots = [
            (place + 0.2 * (number - 1), value(run))
            for place, runs in enumerate(groups.values())
            for run in runs
            if run.solver == solver and run.error is None
        ]
        axes.plot([x for x, _ in dots], [y for _, y in dots], "o", color=colour, markersize=5, alpha=0.8, label=solver)
    axes.set_xticks(range(len(groups)), list(groups))
    axes.set_xlim(-0.6, len(groups) - 0.4)
    axes.set_title(title, fontsize=10, loc="left")


def with_legend(figure: Any) -> bytes:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    return figure_png(figure, dpi=130)
