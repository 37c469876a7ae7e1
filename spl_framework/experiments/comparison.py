"""The result of `compare`, and its tables and files."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from spl_framework.core.options import as_typed
from spl_framework.experiments import aggregates, presentation
from spl_framework.experiments.aggregates import Spread, grouped, metric_spreads, spread
from spl_framework.experiments.presentation import PART_NAMES, Chart, Section, Table
from spl_framework.experiments.runs import Outcome
from spl_framework.files import csv_text
from spl_framework.files.writing import write_output

_COARSE_SHARE = 0.05

FILE_NAMES = ("runs.csv", "summary.csv", "comparison.json", "index.html")


@dataclass(frozen=True)
class Comparison:
    """Every run of a comparison.

    Attributes
    ----------
    trials
        The runs that served to pick C. Each left out a fifth of its fold's training part.
    reused
        How many runs were found finished in the output folder.
    """

    runs: Sequence[Outcome] = field(repr=False)
    trials: Sequence[Outcome] = field(default=(), repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict)
    reused: int = 0

    @property
    def failed(self) -> list[Outcome]:
        return [run for run in (*self.runs, *self.trials) if run.error is not None]

    @property
    def summary(self) -> list[dict[str, Any]]:
        """For each C and solver, the mean and sd over seeds and folds."""
        return [
            {
                "solver": solver,
                "C": C,
                "runs": len(runs),
                "converged": sum(run.status == "converged" for run in runs),
                "probabilistic": runs[0].probabilistic,
                "trimmed": runs[0].trimmed,
                **{
                    f"{name}_{statistic}": value
                    for name, figure in _spreads(runs).items()
                    for statistic, value in figure._asdict().items()
                },
            }
            for (C, solver), runs in self._cells().items()
        ]

    @property
    def wins(self) -> list[dict[str, Any]]:
        """Each solver's wins, ties and losses by objective, against the first solver with the same objective."""
        return [wins._asdict() for wins in aggregates.count_wins(self.runs)]

    @property
    def picks(self) -> list[dict[str, Any]]:
        """The C that was picked for each solver and fold."""
        return [
            {"solver": solver, "fold": fold, "C": C, "held_out_loss": loss}
            for (solver, fold), (loss, C) in aggregates.pick(self.trials).items()
        ]

    def save(self, folder: str | PathLike[str], command: str | None = None) -> None:
        """Write runs.csv, summary.csv, comparison.json and index.html. The page shows `command`."""
        records = presentation.run_records(({}, run) for run in self.runs)
        texts = csv_text(records), csv_text(self.summary), presentation.json_text(facts_of(self)), _page(self, command)
        files = dict(zip(FILE_NAMES, texts, strict=True))
        write_output(Path(folder), [(name, text.encode(errors="replace")) for name, text in files.items()])

    def _cells(self) -> dict[tuple[float, str], list[Outcome]]:
        order = list(dict.fromkeys((run.C, run.solver) for run in self.runs))
        cells = grouped(self.runs, lambda run: (run.C, run.solver))
        return {key: cells[key] for key in order if key in cells}


def facts_of(comparison: Comparison) -> dict[str, Any]:
    return {
        **comparison.settings,
        "reused": comparison.reused,
        "failed": len(comparison.failed),
        "summary": comparison.summary,
        "wins": comparison.wins,
        "picks": comparison.picks,
        "runs": [asdict(run) for run in comparison.runs],
        "trials": [asdict(run) for run in comparison.trials],
    }


def tables_of(comparison: Comparison) -> list[Table]:
    cells = comparison._cells()
    if not cells:
        return []
    first = next(iter(cells.values()))[0]
    main = {part: next(iter(named)) for part, named in first.metrics.items() if named}
    headings = [f"{PART_NAMES[part]} {name}" for part, name in main.items()]

    def scores(runs: Sequence[Outcome]) -> list[str]:
        found = metric_spreads(runs)
        return [_metric(name, found[part].get(name)) for part, name in main.items()]

    rows = [
        [solver, f"{C:g}", str(len(runs)), _objective(runs), *scores(runs), spread(r.seconds for r in runs).text()]
        for (C, solver), runs in cells.items()
    ]
    mixed = any(runs[0].probabilistic for runs in cells.values())
    note = "(EM) marks EM's own objective, which cannot be compared with the others." if mixed else ""
    if any(runs[0].trimmed for runs in cells.values()):
        note = f"{note} (trimmed) marks an objective that leaves samples out, and cannot be compared with F.".lstrip()
    tables = [
        Table("Mean ± sd over seeds and folds", ["solver", "C", "runs", "objective", *headings, "seconds"], rows, note)
    ]
    if comparison.settings.get("equal_passes"):
        tables.append(_passes_table(cells, comparison.settings["restarted"]))
    if wins := aggregates.count_wins(comparison.runs):
        note = "A win is an objective lower by more than the tolerance, from the same first latent values"
        note += " and then from restarts." if comparison.settings.get("restarted") else "."
        shares = [run.tolerance / run.objective for run in comparison.runs if run.tolerance and run.objective]
        if (share := max(shares, default=0.0)) > _COARSE_SHARE:
            note += f" The tolerance is up to {share:.0%} of the objective here; lower --epsilon to tell ties apart."
        if _seeds_change_nothing(comparison.runs):
            note += " The seeds made no difference here, so they count the same runs again."
        header = ["solver", "against", "wins", "ties", "losses"]
        tables.append(Table("Wins by objective", header, [list(map(str, row)) for row in wins], note))
    if picks := aggregates.pick(comparison.trials):
        chosen = [run for run in comparison.runs if run.C in picks.get((run.solver, run.fold), ())[1:]]
        rows = [
            [solver, ", ".join(f"{C:g}" for C in {run.fold: run.C for run in runs}.values()), *scores(runs)]
            for solver, runs in grouped(chosen, lambda run: run.solver).items()
        ]
        note = "C had the lowest loss on a held-out fifth of the training part. These runs trained on all of it."
        tables.append(Table("At the picked C", ["solver", "C in each fold", *headings], rows, note))
    return tables


def _passes_table(cells: Mapping[tuple[float, str], Sequence[Outcome]], restarted: bool) -> Table:
    rows = [
        [
            solver,
            f"{C:g}",
            spread(run.oracle_passes for run in runs).text(".0f"),
            spread(run.starts for run in runs).text(".1f"),
            f"{sum(run.kept_seed is not None for run in runs)} of {len(runs)}",
        ]
        for (C, solver), runs in cells.items()
    ]
    note = (
        "Each solver had the passes of the costliest at its C, seed and fold, and kept its lowest objective."
        if restarted
        else "The passes are not equal: the task's first latent values are fixed here, so a restart would begin at "
        "the same place. None was made."
    )
    return Table("Oracle passes", ["solver", "C", "passes", "starts", "a restart was kept"], rows, note)


def _spreads(runs: Sequence[Outcome]) -> dict[str, Spread]:
    return {
        "objective": spread(run.objective for run in runs),
        **{f"{part}_{name}": figure for part, named in metric_spreads(runs).items() for name, figure in named.items()},
        "oracle_passes": spread(run.oracle_passes for run in runs),
        "seconds": spread(run.seconds for run in runs),
    }


def _objective(runs: Sequence[Outcome]) -> str:
    """With enough places to show a difference of the tolerance."""
    places = 1 - math.floor(math.log10(runs[0].tolerance or 1))
    mark = " (EM)" * runs[0].probabilistic + " (trimmed)" * runs[0].trimmed
    return spread(run.objective for run in runs).text(f".{max(places, 0)}f") + mark


def _metric(name: str, figure: Spread | None) -> str:
    return "" if figure is None else figure.text(".4f" if name in ("auc", "loss") else ".2f")


def _seeds_change_nothing(runs: Sequence[Outcome]) -> bool:
    repeats = grouped(runs, lambda run: (run.solver, run.C, run.fold)).values()
    return any(own[1:] for own in repeats) and all(len({run.objective for run in own}) == 1 for own in repeats)


def _as_typed(options: Mapping[str, Any]) -> str:
    return "; ".join(f"{name}={as_typed(value)}" for name, value in options.items())


def _page(comparison: Comparison, command: str | None) -> str:
    settings, runs = comparison.settings, comparison.runs
    sections = [Section("Results", tables=tables_of(comparison))]
    if metric := next((name for run in runs for name in run.metrics.get("train", ())), None):
        caption = "Points are means over seeds and folds, and bars one standard deviation each way."
        sections.append(
            Section("Against C", charts=[Chart("plots", caption, presentation.plots_against_C({"": (runs, metric)}))])
        )
    shared = {name: settings[name] for name in ("qp", "epsilon", "seed")}
    sections.append(Section("Settings", [_as_typed(shared), _as_typed(settings["task_options"])]))
    counts = (len({run.solver for run in runs}), len({run.C for run in runs}), settings["seeds"], settings["folds"])
    lead = f"{settings['n_samples']:,} samples. Solvers × C × seeds × folds = {' × '.join(map(str, counts))}."
    warnings = presentation.run_warnings([*runs, *comparison.trials])
    return presentation.page(f"Solvers compared on {settings['task']}", lead, sections, warnings, command)
