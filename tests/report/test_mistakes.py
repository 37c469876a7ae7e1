import html
import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import spl_framework as splf
from spl_framework.report import write_report
from spl_framework.report.mistakes import describe_mistakes
from spl_framework.report.pages import render_page
from spl_framework.report.progress import stage_tints
from spl_framework.training.listeners import RunKeeper

LEFT, RIGHT = '<i title="', "{{ 7 * 7 }}"


class Signs(splf.ListedTask):
    n_features = 1

    def __init__(self, left=LEFT, right=RIGHT):
        self.sides = [left, right]

    def outputs(self, x):
        return self.sides

    def latents(self, x, y):
        return [0]

    def joint_feature(self, x, y, h):
        return np.array([x * (self.sides.index(y) - 0.5)])


class Fixed:
    def fit(self, problem, qp, emit):
        return splf.Solution(np.ones(1), problem.objective(np.ones(1)))


def scored(task, test):
    ended = RunKeeper()
    model = splf.train(task, map(splf.Sample, (-1, 1), task.sides), Fixed(), listeners=[ended])
    samples = [splf.Sample(x, y, name=f"<b>{x}") for x, y in test]
    return model, ended.run, splf.Results(model.w, samples, model.predict(samples), {})


def tables(mistakes):
    page = render_page("mistakes.html", mistakes=mistakes)
    assert "<b>" not in page and "<i " not in page
    return [
        [[html.unescape(re.sub("<.*?>", "", cell)).strip() for cell in re.split("<t[hd].*?>", row)[1:]] for row in rows]
        for rows in (table.split("<tr>")[1:] for table in re.findall("<table.*?</table>", page, re.DOTALL))
    ]


def test_labels_are_rows_and_the_surest_mistakes_come_first():
    test = [(-1, LEFT), (2, LEFT), (5, LEFT), (-3, RIGHT), (1, RIGHT), (4, RIGHT), (1, "new")]
    matrix, worst = tables(describe_mistakes(*scored(Signs(), test)))
    assert matrix == [
        ["", LEFT, "new", RIGHT, "samples", "right"],
        [LEFT, "1", "", "2", "3", "33.3%"],
        ["new", "", "", "1", "1", "0.0%"],
        [RIGHT, "1", "", "2", "3", "66.7%"],
    ]
    assert worst[1:] == [
        ["7", "<b>1", "new", RIGHT, "1", "class not in training"],
        ["3", "<b>5", LEFT, RIGHT, "1", "6.000"],
        ["4", "<b>-3", RIGHT, LEFT, "1", "4.000"],
        ["2", "<b>2", LEFT, RIGHT, "1", "3.000"],
    ]


def test_of_many_classes_the_most_confused_are_named_and_no_sample_is_lost():
    test = [(1, y) for y in range(1, 300)] + [(-1, 250)] * 5
    matrix, worst = tables(describe_mistakes(*scored(Signs(0, 1), test)))
    assert len(matrix) == 22 and len(worst) == 51 and matrix[0][-4:-2] == ["250", "280 more"]
    assert matrix[-2][:3] == ["250", "5", "1"] and sum(int(row[-2]) for row in matrix[1:]) == len(test)


def test_other_outputs_are_ranked_by_the_tasks_loss():
    task = Signs((0, 0), (1, 1))
    task.loss = lambda x, y, y_pred, h_pred: float(np.sum(np.not_equal(y, y_pred)))
    (worst,) = tables(describe_mistakes(*scored(task, [(9, (0, 1)), (2, (1, 1)), (1, (0, 0))])))
    assert worst == [["sample", "name", "loss"], ["3", "<b>1", "2"], ["1", "<b>9", "1"]]


def test_a_loss_that_fails_on_test_data_loses_only_its_section(tmp_path):
    model, run, test = scored(Signs(), [(1, "new")])
    write_report(tmp_path / "whole.html", model, run, {}, "", test)
    model.task.loss = lambda x, y, y_pred, h_pred: {LEFT: 1, RIGHT: 1}[y]
    with pytest.warns(splf.DataWarning, match="mistakes on the test data are left out"):
        write_report(tmp_path / "partial.html", model, run, {}, "", test)
    pages = [(tmp_path / name).read_text("utf-8") for name in ("whole.html", "partial.html")]
    assert ['id="mistakes"' in page for page in pages] == [True, False] and 'id="hardest"' in pages[1]


def test_a_stages_colour_depends_on_its_name_alone():
    def tints(*stages):
        return stage_tints([splf.Step(stage, 0, None, np.ones(1, bool), 0, 0) for stage in stages])

    many = tints("warm-up", "mine", "self-paced", "yours", "descent")
    assert len(set(many.values())) == 5 and tints("descent", "yours").items() <= many.items()


def test_every_built_in_stage_has_a_pale_colour_of_its_own():
    samples = splf.make_task("table").demo(np.random.default_rng(0))
    history = [
        step for solver in ("spl-plus", "spl-robust:keep=0.9") for step in splf.train("table", samples, solver).history
    ]
    tints = stage_tints(history + [replace(history[0], stage=stage) for stage in ("appeal", "redraw")])
    assert {"cautious", "refit", "descent"} < set(tints) and len(set(tints.values())) == len(tints)
    assert min(np.mean(to_rgb(tint)) for tint in tints.values()) > 0.9
