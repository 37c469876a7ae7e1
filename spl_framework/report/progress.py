"""The figures of a run's history."""

import colorsys
import hashlib
import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from spl_framework import FloatArray, IntArray, Step
from spl_framework.report.plots import EASY, HARD, INK, new_figure

_TINTS = {
    "warm-up": "#eaeef2",
    "self-paced": "#ddf4ff",
    "descent": "#dafbe1",
    "explore": "#fff1e5",
    "move": "#fbefff",
    "return": "#fff8c5",
    "redraw": "#ffebe9",
    "cautious": "#f1ece1",
    "appeal": "#ffe3f1",
    "refit": "#e6e6ff",
}
_BANDS = 400


def stage_tints(history: Sequence[Step]) -> dict[str, str]:
    return {step.stage: _TINTS.get(step.stage) or _tint_of_name(step.stage) for step in history}


def _tint_of_name(stage: str) -> str:
    """The same in every process, and deeper than those in the table, so that it passes for none of them."""
    hue, depth = hashlib.sha256(str(stage).encode(errors="replace")).digest()[:2]
    return to_hex(colorsys.hls_to_rgb(hue / 256, 0.78 + 0.08 * depth / 256, 0.65))


def curve_figure(history: Sequence[Step], values: Sequence[float], label: str = "", width: float = 3.8) -> Figure:
    """One value for each iteration, over bands that show the solver's stages."""
    figure = new_figure(width, 0.68 * width)
    axes, tints, start = figure.axes[0], stage_tints(history), 0.5
    for stage, steps in itertools.groupby(step.stage for step in history):
        end = start + len(list(steps))
        axes.axvspan(start, end, color=tints[stage], linewidth=0, zorder=0)
        start = end
    axes.plot(np.arange(1, len(history) + 1), values, color=INK, linewidth=1.4, marker="o", markersize=2.5)
    axes.set_ylabel(label, fontsize=9)
    axes.ticklabel_format(axis="y", useOffset=False)
    _count_iterations(axes, len(history))
    return figure


def objective_figure(history: Sequence[Step], trimmed: bool = False) -> Figure:
    objectives = [step.objective for step in history]
    figure = curve_figure(history, objectives)
    best = len(history) - 1 if trimmed else int(np.argmin(objectives))
    figure.axes[0].plot(best + 1, objectives[best], "o", color=EASY, markersize=8, fillstyle="none", mew=1.8)
    figure.axes[0].ticklabel_format(axis="y", useOffset=False)
    return figure


def K_figure(history: Sequence[Step]) -> Figure:
    figure = curve_figure(history, [step.K or np.nan for step in history])
    low, high = figure.axes[0].dataLim.intervaly
    if high > 30 * low > 0:
        figure.axes[0].set_yscale("log")
    return figure


def easy_share_figure(history: Sequence[Step]) -> Figure:
    figure = curve_figure(history, [float(step.easy.mean()) for step in history])
    figure.axes[0].set_ylim(0, 1.04)
    figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def easy_from(history: Sequence[Step], n: int) -> IntArray:
    """The iteration, from 1, after which each sample was never left out again. Past the end if the last one did."""
    first = np.ones(n, np.int64)
    for number, step in enumerate(history, 1):
        first[~step.easy] = number + 1
    return first


def easy_map_figure(history: Sequence[Step], losses: FloatArray) -> Figure:
    """A row for each sample that was ever hard, or for each band of such samples, and a column for each iteration."""
    first = easy_from(history, len(losses))
    times_hard = sum((~step.easy for step in history), np.zeros(len(losses), np.int64))
    order = np.lexsort((losses, times_hard, first))
    order = order[first[order] > 1]
    bounds = np.linspace(0, len(order), min(len(order), _BANDS) + 1).astype(np.int64)
    shares = [np.add.reduceat(step.easy[order].astype(np.int64), bounds[:-1]) / np.diff(bounds) for step in history]
    figure = new_figure(5.6, 3.4)
    axes = figure.axes[0]
    axes.imshow(
        np.transpose(shares),
        cmap=LinearSegmentedColormap.from_list("ease", [HARD, EASY]),
        vmin=0,
        vmax=1,
        alpha=0.85,
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(0.5, len(history) + 0.5, 0, len(order)),
    )
    axes.grid(False)
    axes.set_ylabel("samples", fontsize=9)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    keys = [Patch(color=EASY, label="easy"), Patch(color=HARD, label="hard")]
    figure.legend(handles=keys, loc="outside upper right", ncols=2, frameon=False, fontsize=9)
    _count_iterations(axes, len(history))
    return figure


def _count_iterations(axes: Axes, count: int) -> None:
    axes.set_xlim(0.5, count + 0.5)
    axes.set_xlabel("iteration", fontsize=9)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
