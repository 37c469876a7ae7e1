"""Tables and charts, which the terminal, a page and a Markdown file all show."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from spl_framework.experiments.aggregates import Spread, metric_curves, relative_objectives
from spl_framework.experiments.runs import Outcome
from spl_framework.registry.entries import OWN_DISTRIBUTION

PART_NAMES = {"train": "training", "held_out": "held-out", "test": "test"}
_WIDEST_LINEAR_AXIS = 25


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class Chart:
    """`name` can serve as a file's."""

    name: str
    caption: str
    png: bytes


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()


def page(title: str, lead: str, sections: Sequence[Section], warnings: Sequence[str], command: str | None) -> str:
    from spl_framework.report.pages import render_page
    from spl_framework.report.plots import data_uri

    return render_page(
        "experiment.html",
        title=title,
        lead=lead,
        sections=sections,
        warnings=warnings,
        command=command,
        versions=", ".join(f"{name} {version(name)}" for name in (OWN_DISTRIBUTION, "numpy", "numba")),
        data_uri=data_uri,
    )


def json_text(value: Any) -> str:
    """Strict JSON, with null for a number that is not finite."""
    return json.dumps(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None), indent=1) + "\n"


def run_records(runs: Iterable[tuple[Mapping[str, Any], Outcome]]) -> list[dict[str, Any]]:
    """Flat rows with the same keys, each after its own first columns."""
    records = [
        {
            **first,
            **{key: value for key, value in vars(run).items() if key not in ("metrics", "curves", "error")},
            **{f"{part}_{name}": value for part, named in run.metrics.items() for name, value in named.items()},
        }
        | {"failure": run.error}
        for first, run in runs
    ]
    keys = [*dict.fromkeys(key for record in records for key in record if key != "failure"), "failure"]
    return [{key: record.get(key) for key in keys} for record in records]


def run_warnings(runs: Sequence[Outcome]) -> list[str]:
    """One line for each kind of run that failed or stopped early."""
    kinds: dict[tuple[str, str], list[Outcome]] = {}
    for run in runs:
        if run.status != "converged":
            how = f"failed: {run.error}" if run.error is not None else f"stopped at the {run.status}, unconverged"
            kinds.setdefault((run.solver, how), []).append(run)
    return [
        f"{len(own)} run{'s' * (len(own) > 1)} of {solver} "
        f"({'the first with ' * (len(own) > 1)}C = {own[0].C:g}, seed {own[0].seed}, fold {own[0].fold}) {how}"
        for (solver, how), own in kinds.items()
    ]


def colours(solvers: Iterable[str]) -> dict[str, str]:
    from spl_framework.report.plots import SERIES

    return {solver: SERIES[place % len(SERIES)] for place, solver in enumerate(dict.fromkeys(solvers))}


def plots_against_C(rows: Mapping[str, tuple[Sequence[Outcome], str]]) -> bytes:
    """The paper's plots. Each row, under its name, has its runs and the metric to draw."""
    from matplotlib.lines import Line2D

    from spl_framework.report.plots import INK, figure_png, new_figure

    everything = [run for runs, _ in rows.values() for run in runs]
    palette = colours(run.solver for run in everything)
    parts = list(dict.fromkeys(part for run in everything for part in run.metrics))
    relative = any(relative_objectives(runs) for runs, _ in rows.values())
    figure = new_figure(3.7 * (len(parts) + relative), 2.5 * len(rows) + 0.5, len(rows), len(parts) + relative)
    panels = iter(figure.axes)
    for name, (runs, metric) in rows.items():
        values, prefix = sorted({run.C for run in runs}), f"{name}: " if name else ""
        if relative:
            falls, axes = relative_objectives(runs), next(panels)
            axes.axhline(0, color=INK, linewidth=0.8)
            baselines = " or ".join(dict.fromkeys(baseline for _, baseline in falls))
            curves = {solver: curve for (solver, _), curve in falls.items()}
            _draw(axes, f"{prefix}objective, % below {baselines}", curves, values, palette)
        for part in parts:
            title = f"{prefix}{PART_NAMES[part]} {metric}"
            _draw(next(panels), title, metric_curves(runs, part, metric), values, palette)
    handles = [Line2D([], [], color=colour, marker="o", markersize=4) for colour in palette.values()]
    figure.legend(handles, list(palette), loc="outside upper center", ncols=min(len(palette), 5), frameon=False)
    return figure_png(figure, dpi=130)


def _draw(
    axes: Any, title: str, curves: Mapping[str, Mapping[float, Spread]], values: list[float], palette: Mapping[str, str]
) -> None:
    logarithmic = values[-1] > _WIDEST_LINEAR_AXIS * values[0]
    places = {C: math.log10(C) if logarithmic else C for C in values}
    width = places[values[-1]] - places[values[0]] or 1.0
    # Side by side, so that equal points do not hide each other.
    gap = width * (0.012 if values[1:] else 0.6 / len(palette))
    for solver, curve in curves.items():
        shift = gap * (list(palette).index(solver) - (len(palette) - 1) / 2)
        sds = [point.sd or 0 for point in curve.values()]
        axes.errorbar(
            [places[C] + shift for C in curve],
            [point.mean for point in curve.values()],
            sds if any(sds) else None,
            color=palette[solver],
            marker="o",
            markersize=4,
            linewidth=1.4,
            elinewidth=0.8,
        )
    shown = values[:: -(-len(values) // 8)]
    axes.set_xticks([places[C] for C in shown], [f"{C:g}" for C in shown])
    if not values[1:]:
        axes.set_xlim(places[values[0]] - 0.5, places[values[0]] + 0.5)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set_xlabel("C", fontsize=9)
    axes.set_title(title.replace("_", " "), fontsize=10, loc="left")
