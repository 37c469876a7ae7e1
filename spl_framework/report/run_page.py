"""The page on one training run."""

import itertools
import platform
from collections.abc import Mapping
from importlib.metadata import entry_points, version
from os import PathLike
from pathlib import Path
from typing import Any

from spl_framework import Model, Results, Run, SplfError, warn
from spl_framework.core.options import as_typed
from spl_framework.execution.dataset import Dataset
from spl_framework.files.writing import write_output
from spl_framework.registry.catalogue import origin_of
from spl_framework.registry.entries import GROUPS, OWN_DISTRIBUTION
from spl_framework.report import progress
from spl_framework.report.mistakes import describe_mistakes
from spl_framework.report.pages import clipped, render_page
from spl_framework.report.plots import figure_uri
from spl_framework.report.sample_tables import SampleTables
from spl_framework.report.suspects import suspect_rows, suspect_views
from spl_framework.report.task_views import draw_views
from spl_framework.tasks.outputs import metrics_of

_SUSPECTS_SHARE = 0.15  # Beside the room that the other views have.
_PERCENT_METRICS = ("error", "corloc", "ap50", "muc", "b3", "ceafe", "conll", "mentions", "corefud")


def write_report(
    path: str | PathLike[str],
    model: Model,
    run: Run,
    metrics: Mapping[str, Mapping[str, float]],
    command: str,
    test: Results | None = None,
) -> None:
    """Write one self-contained page. `metrics` holds the figures of "train" and of any "test" data.

    With `test`, the test samples and the model's predictions for them, the page shows their mistakes.
    """
    task, history, tables = origin_of("task", model.task), run.history, SampleTables(model, run)
    views, faults = draw_views(model.task, run)
    doubted, more_faults = draw_views(model.task, run, lambda: suspect_views(model, run), _SUSPECTS_SHARE)
    ever_hard = int((tables.easy_from > 1).sum())
    try:
        mistakes = test and describe_mistakes(model, run, test)
    except SplfError as error:
        mistakes = None
        faults.append(f"The mistakes on the test data are left out: {error}")
        warn(faults[-1])
    page = render_page(
        "run.html",
        task=task.name,
        model=model,
        settings=model.settings,
        command=command,
        faults=faults + more_faults,
        suspects=suspect_rows(model),
        suspect_views=doubted,
        metrics={part: {name: _figure(name, v) for name, v in values.items()} for part, values in metrics.items()},
        percent_metrics=_PERCENT_METRICS,
        metric_names=list(dict.fromkeys(name for values in metrics.values() for name in values)),
        summary={key: _brief(value) for key, value in model.summary.items() if isinstance(value, str | int | float)},
        stages=progress.stage_tints(history),
        objective_plot=history and figure_uri(progress.objective_figure(history, model.trimmed)),
        K_plot=any(step.K for step in history) and figure_uri(progress.K_figure(history)),
        easy_plot=history and figure_uri(progress.easy_share_figure(history)),
        easy_map=ever_hard and figure_uri(progress.easy_map_figure(history, run.losses)),
        ever_hard=ever_hard,
        mistakes=mistakes,
        view_rows=_in_rows(views),
        classes=tables.classes(),
        hardest=tables.hardest(),
        saved=tables.saved(),
        options={
            f"task {task.name}": _as_typed(task.options),
            f"solver {model.settings['solver']}": _as_typed(model.settings["solver_options"]),
            f"back end {model.settings['qp']}": _as_typed(model.settings["qp_options"]),
            "run": _as_typed({key: model.settings[key] for key in ("C", "epsilon", "seed", "restarts")}),
        },
        versions=_versions(model),
    )
    write_output(Path(path), page)


def report_training(path: Path, model: Model, run: Run, dataset: Dataset) -> None:
    """The report for `train`, whose caller has no other way to get the model."""
    try:
        results = Results(model.w, run.samples, dataset.predict(model.w, model.probabilistic), model.summary)
        write_report(path, model, run, {"train": metrics_of(model.task, results)}, "")
    except SplfError as error:
        warn(f"the report was not written: {error}")


def _in_rows(views: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Pictures and curves stand two abreast, and other views alone."""
    rows = []
    for wide, neighbours in itertools.groupby(views, lambda view: view["wide"]):
        listed, each = list(neighbours), 1 if wide else 2
        rows += [listed[start : start + each] for start in range(0, len(listed), each)]
    return rows


def _figure(name: str, value: float) -> str:
    return f"{value:.2f}" if name in _PERCENT_METRICS or abs(value) > 1 else f"{value:.4f}"


def _brief(value: Any) -> str:
    if isinstance(value, tuple | list):
        return clipped(",".join(map(_brief, value)))
    return f"{value:.6g}" if isinstance(value, float) else clipped(as_typed(value))


def _as_typed(options: Mapping[str, Any]) -> str:
    return "  ".join(f"{key}={_brief(value)}" for key, value in options.items()) or "no options"


def _versions(model: Model) -> dict[str, str]:
    used = {"task": origin_of("task", model.task).name, "solver": model.settings["solver"], "qp": model.settings["qp"]}
    entries = [entry for kind, name in used.items() for entry in entry_points(group=GROUPS[kind], name=name)]
    return {
        OWN_DISTRIBUTION: version(OWN_DISTRIBUTION),
        **{entry.dist.name: entry.dist.version for entry in entries if entry.dist},
        **{name: version(name) for name in ("numpy", "scipy", "numba", "osqp")},
        "Python": platform.python_version(),
    }
