import csv
import io

import numpy as np
import pytest

import spl_framework as splf
from spl_framework.testing import check
from splf_table import TableTask


def train(columns, solver="cccp", **options):
    task = splf.make_task("table", **options)
    return splf.train(task, task.from_frame(columns), solver)


def error(model, columns):
    return model.evaluate(model.task.from_frame(columns, "evaluate"))["error"]


def points(seed, rule, n=200):
    a, b, c = np.random.default_rng(seed).normal(size=(3, n))
    return {"label": rule(a, b), "a": a, "b": b, "c": c}


def heaviest(model, columns):
    run = splf.Run(model.w, model.task.from_frame(columns), [], np.zeros(0), list)
    return model.task.views(run)[0].rows


@pytest.mark.parametrize("options", [{}, {"positive": "yes"}, {"kernel": "rbf", "landmarks": 50}])
def test_predictions_name_the_deciding_row(options, tmp_path):
    task = splf.make_task("table", **options)
    splf.train(task, task.demo(np.random.default_rng(0)), "cccp").save(tmp_path / "m")
    model, samples = splf.load_model(tmp_path / "m"), task.demo(np.random.default_rng(1))
    rows = list(csv.DictReader(io.StringIO(model.render(samples))))
    assert np.mean([row["class"] == sample.y for row, sample in zip(rows, samples, strict=True)]) > 0.9
    assert np.mean(["faulty" in row["row"] for row in rows if row["class"] == "yes"]) > 0.85
    if "positive" in options:
        assert all((float(row["score"]) > 0) == (row["class"] == "yes") for row in rows)


def test_plain_rows_take_one_convex_step():
    def rule(a, b):
        return np.digitize(a, [-0.5, 0.5])

    with pytest.warns(splf.DataWarning, match="read off 'a'"):
        model = train(points(0, rule), "spl-plus")
    assert len(model.history) == 1 and error(model, points(1, rule)) < 8


def test_the_kernel_learns_a_curved_border_and_its_columns():
    def rule(a, b):
        return a * b > 0

    straight, curved = (train(points(0, rule), kernel=kernel) for kernel in ("linear", "rbf"))
    assert error(straight, points(1, rule)) > 30 and error(curved, points(1, rule)) < 12
    assert heaviest(curved, points(0, rule))[2][0] == "c"


def test_a_timestamp_and_an_outlier_do_no_harm():
    def columns(seed):
        clean = points(seed, lambda a, b: np.where(2 * a > b, "late", "early"))
        return {**clean, "a": 1.7e9 + 10 * clean["a"], "b": np.append(clean["b"][:-1], 1e300), "d": [4] * 200}

    model = train(columns(0))
    assert error(model, columns(1)) < 5
    trends = [(name, trend) for name, _, trend in heaviest(model, columns(0))[:2]]
    assert trends == [("a", "higher: for late"), ("b", "higher: against late")]


def test_gaps_and_the_commonest_text_values_are_features():
    columns = {
        "label": [1, 1, 0, 0] * 10,
        "mass": [None, 1, 1, 1] * 10,
        "town": [town for n in range(10) for town in ("x", "y", "x", f"rare{n}")],
    }
    with pytest.warns(splf.DataWarning, match="'town' has over 2 values"):
        model = train(columns, max_values=2)
    assert model.w.shape == (5,)
    assert error(model, columns) == 0


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [(np.arange(50) / 7, {}, "has 50 values in 50 samples"), ([0, 1] * 25, {"positive": "2"}, "positive=2 is not")],
)
def test_unfit_labels_are_refused(labels, options, message):
    with pytest.raises(splf.InputError, match=message):
        train({"label": labels, "a": [1.5] * 50}, **options)


def test_the_laws_hold_with_a_kernel_and_one_positive_class():
    class Curved(TableTask):
        def __init__(self, options):
            super().__init__(self.Options(kernel="rbf", landmarks=20, positive="yes"))

    assert all(report.passed for report in check(Curved, examples=3))


@pytest.mark.filterwarnings("ignore:the objective is so far")
def test_suspects_are_shown_by_their_cells():
    columns = {"label": [0, 1], "day": ["2024-03-01", None], "town": ["x", "y"], "mass": [1.5, 2]}
    model = train(columns)
    run = splf.Run(model.w, model.task.from_frame(columns), [], np.zeros(2), lambda rows: [0] * len(rows))
    (view,) = model.task.sample_views(run, ["first", "second"])
    assert [dict(zip(view.header, row, strict=True)) for row in view.rows] == [
        {"Sample": "first", "day": "2024-03-01", "town": "x", "mass": "1.5"},
        {"Sample": "second", "day": "", "town": "y", "mass": "2"},
    ]


@pytest.mark.filterwarnings("error")
def test_a_tiny_separable_table_trains_without_a_warning():
    task = splf.make_task("table")
    samples = task.from_frame({"mass": [1, 2, 1.5, 9, 8, 8.5] * 4, "label": list("aaabbb") * 4})
    assert splf.train(task, samples).evaluate(samples)["error"] == 0
