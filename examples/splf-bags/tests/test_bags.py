import csv
import io
from pathlib import Path

import numpy as np
import pytest

import spl_framework as splf

CLEAN = "bag,label,mass,size\na,1,1.5,10\nb,0,2,20\na,1,3,30\n"


def read(tmp_path, text, purpose="train", task=None, **options):
    (tmp_path / "bags.csv").write_text(text, encoding="utf-8")
    return splf.read_samples(task or splf.make_task("bags", **options), [str(tmp_path / "bags.csv")], purpose=purpose)


def contents(samples):
    return [(sample.name, sample.y, sample.x.select(("mass", "size")).tolist()) for sample in samples]


def predictions(model, samples):
    return list(csv.DictReader(io.StringIO(model.render(samples, "csv"))))


@pytest.fixture(scope="module")
def model():
    task = splf.make_task("bags")
    return splf.train(task, task.demo(np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("My bags\n\nBag;size;LABEL;mass\na;10;1;1,5\nb;20;0;2\na;30;1,0;3\n", {}),
        (CLEAN.replace("bag,label", "molecule,musk"), {"bag_column": "molecule", "label_column": "musk"}),
    ],
)
def test_rows_are_gathered_into_bags(tmp_path, text, options):
    samples = read(tmp_path, text, **options)
    assert contents(samples) == [("a", "1", [[1.5, 10], [3, 30]]), ("b", "0", [[2, 20]])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,1,2\nb,0,3\n", "no column is called 'bag'"),
        ("bag,mass\na,2\n", "no column is called 'label'"),
        ("bag,label,mass,Mass\na,1,2,3\n", "two columns are called 'mass'"),
        (CLEAN + "a,0,1,1\n", "line 5: bag 'a' has two labels"),
        (CLEAN + "Total,,6.5,60\n", "Total.* has no label"),
        (CLEAN + "c,0,NaN,1\n", "line 5: column 3 holds 'NaN'"),
        (CLEAN + "c,0,1", "line 5: column 4 is empty"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    with pytest.raises(splf.InputError, match=message):
        read(tmp_path, text)


def test_the_witness_is_the_planted_row(model):
    samples = model.task.demo(np.random.default_rng(1))
    assert model.evaluate(samples)["error"] < 10
    witnesses = [row["witness"] for row in predictions(model, samples) if row["class"] != "plain"]
    assert witnesses.count("planted") > 0.85 * len(witnesses)


def test_a_saved_model_matches_columns_by_name(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = splf.load_model(tmp_path / "model")
    plain = "bag,length,mass,charge,noise\na,0,0,0,0\na,0,2500,0,0\nb,0,0,0.05,0\n"
    mixed = "noise,year,Mass,bag,charge,length\n0,9,0,a,0,0\n0,9,2500,a,0,0\n0,9,0,b,0.05,0\n"
    found = predictions(loaded, read(tmp_path, mixed, "predict", loaded.task))
    assert found == predictions(model, read(tmp_path, plain, "predict", model.task))
    assert [(row["name"], row["class"], row["witness"]) for row in found] == [
        ("a", "heavy", "line 3"),
        ("b", "charged", "line 4"),
    ]
    with pytest.raises(splf.InputError, match="no column is called 'mass'"):
        read(tmp_path, plain.replace("mass", "weight"), "predict", loaded.task)


def test_units_do_not_change_the_features(tmp_path):
    def features(text):
        task, samples = splf.make_task("bags"), read(tmp_path, text)
        task.fit(samples)
        return task.joint_feature(samples[0].x, "1", 0)

    expected = [0, 0, 0, -1, 0, 1]
    np.testing.assert_allclose(features("bag,label,a,b\nx,1,1,7\ny,0,3,7\n"), expected)
    np.testing.assert_allclose(features("bag,label,a,b\nx,1,5000,0.1\ny,0,9000,0.1\n"), expected)


def test_the_first_version_learns_its_demo():
    task = splf.make_task(str(Path(__file__).parents[1] / "first_bags.py"))
    model = splf.train(task, task.demo(np.random.default_rng(0)))
    assert model.evaluate(task.demo(np.random.default_rng(1)))["loss"] < 0.1
