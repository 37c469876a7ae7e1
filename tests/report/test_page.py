import io
import re

import numpy as np
import pytest
from PIL import Image

import spl_framework as splf
from spl_framework import Box, Curve, DataWarning, Gallery, InputError, MarkedText, Picture, Span, Step, TableView, Tile
from spl_framework.report import sample_tables, task_views
from spl_framework.report.plots import figure_png, new_figure
from spl_framework.report.progress import easy_from

PIXELS = np.zeros((8, 8), np.uint8)


def test_a_task_with_no_views_gets_its_history_and_its_mislabelled_sample(report):
    model, path = report()
    page = path.read_text("utf-8")
    assert f"<b>{model.objective:.6g}</b>" in page and f"numpy {np.__version__}" in page and "mu=1.3" in page
    assert re.findall(r"<h3>(.*?)</h3>", page) == ["Objective", "K", "Easy share"]
    hardest = page.partition('id="hardest"')[2]
    assert re.search(r"<tr><td>(.*?)<td", hardest)[1] == "1"
    assert '<td class="wrong">&lt;i&gt;left&lt;/i&gt;' in hardest


def test_without_self_pacing_there_is_no_K_and_no_map(report):
    page = report(solver="cccp")[1].read_text("utf-8")
    assert "<h3>K</h3>" not in page and "No iteration left a sample out." in page


def test_a_sample_is_easy_from_the_iteration_after_it_was_last_left_out():
    rows = [[1, 1, 1, 1], [1, 0, 1, 0], [1, 1, 0, 0], [1, 1, 1, 0]]
    history = [Step("", 0, None, np.array(row, bool), 0, 0) for row in rows]
    assert easy_from(history, 4).tolist() == [1, 3, 4, 5]


def test_views_that_raise_lose_neither_the_model_nor_the_page(report):
    with pytest.warns(DataWarning, match="failed in views: ZeroDivisionError"):
        model, path = report(lambda run: 1 / 0)
    assert model.converged
    assert "ZeroDivisionError" in path.read_text("utf-8") and "The hardest samples" in path.read_text("utf-8")


def test_each_bad_view_is_left_out_alone_with_its_reason(report, monkeypatch):
    monkeypatch.setattr(task_views, "_BUDGET_BYTES", 5000)
    reasons = {
        "values for": Curve("bad", [1.0], ""),
        "cannot identify": Picture("bad", b"not a picture"),
        "uint8": Gallery("bad", [Tile(np.zeros((8, 8)))]),
        "each of the 2 frames": Gallery("bad", [Tile(PIXELS, boxes=[Box(0, 0, 1, 1)])], ["a", "b"]),
        "finite": Gallery("bad", [Tile(PIXELS, boxes=[Box(0, 0, 1, np.nan)])]),
        "outside the text": MarkedText("bad", ["one"], [Span(0, 1, 0)]),
        "needs 2 cells": TableView("bad", ["a", "b"], [(1,)]),
        "not a str": "a string",
        "under 10 MB": MarkedText("bad", ["word"] * 2000, []),
    }
    with pytest.warns(DataWarning) as warned:
        page = report(lambda run: [*reasons.values(), Gallery("good", [Tile(PIXELS)])])[1].read_text("utf-8")
    assert all(reason in str(warning.message) for reason, warning in zip(reasons, warned, strict=True))
    assert "<h2>good</h2>" in page and "<h2>bad</h2>" not in page


def test_the_saved_table_is_cut_to_fit(report, monkeypatch):
    monkeypatch.setattr(sample_tables, "_SAVED_BYTES", 150)
    assert re.search(r"Save the hardest \d+ samples", report()[1].read_text("utf-8"))


def test_a_report_that_cannot_be_written_is_refused_before_training(tmp_path):
    with pytest.raises(InputError, match="make its folder first"):
        splf.train("digits", [], report=tmp_path / "missing/report.html")


def test_a_folder_lost_during_training_does_not_lose_the_model(report, tmp_path):
    with pytest.warns(DataWarning, match="the report was not written"):
        assert report(lambda run: tmp_path.rmdir() or [])[0].converged


def test_text_in_a_figure_is_not_read_as_mathematics():
    figure = new_figure(2, 1)
    figure.axes[0].semilogx([1, 1000], [1, 2], label="$a^$ \udcff 猫")
    figure.axes[0].set(title="$\\unknown$", yticks=[1], yticklabels=["$_$"])
    figure.legend()
    assert Image.open(io.BytesIO(figure_png(figure))).size == (320, 160)
