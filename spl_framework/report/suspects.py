"""The report's part on the samples that were left out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spl_framework import Draws, DrawsSamples, Gallery, MarkedText, Model, Run, TaggedText, View
from spl_framework.core.spool import picked
from spl_framework.report.pages import clipped

_DRAWN = 60
_LISTED = 500


def suspect_rows(model: Model) -> list[dict[str, Any]]:
    return [
        {
            "name": clipped(each.name),
            "label": clipped(each.label),
            "predicted": clipped(each.predicted),
            "loss": each.loss,
        }
        for each in model.suspects[:_LISTED]
    ]


def suspect_views(model: Model, run: Run) -> Sequence[View]:
    """The most doubtful suspects, as the task draws them."""
    task, shown = model.task, model.suspects[:_DRAWN]
    if not shown:
        return []
    part = _part_of(run, [suspect.row for suspect in shown])
    if isinstance(task, DrawsSamples):
        return task.sample_views(part, [f"{each.label} → {each.predicted} · {each.name}" for each in shown])
    # The other kinds of view show the model or the run, and the page has them already.
    views = task.views(part) if isinstance(task, Draws) else ()
    return [view for view in views if isinstance(view, Gallery | MarkedText | TaggedText)]


def _part_of(run: Run, rows: list[int]) -> Run:
    def latents(places: Iterable[int], iteration: int | None = None) -> list[Any]:
        return run.latents(np.array([rows[place] for place in places], np.int64), iteration)

    history = [replace(step, easy=step.easy[rows]) for step in run.history]
    samples = picked(run.samples, rows)
    return replace(run, samples=samples, history=history, losses=run.losses[rows], latents=latents)
