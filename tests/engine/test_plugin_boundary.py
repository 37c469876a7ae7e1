"""A plugin's mistakes are found by mypy, or told when it trains."""

import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import spl_framework as splf
from spl_framework.tasks.near_misses import warn_of_near_misses

ROOT = Path(__file__).parents[2]
TYPED = """
from collections.abc import Iterable, Sequence
from spl_framework import ClassTask, FloatArray, HasDemo, ListedTask, Results, Sample, Task
import numpy as np

class Right(ListedTask[str, bool, int]):
    n_features = 2
    def outputs(self, x: str) -> Iterable[bool]: return [False, True]
    def latents(self, x: str, y: bool) -> range: return range(len(x))
    def joint_feature(self, x: str, y: bool, h: int) -> FloatArray: return np.zeros(2)
    def demo(self, rng: np.random.Generator) -> list[Sample[str, bool]]: return [Sample("ab", True)]

class Bare(ClassTask):
    def n_latents(self, x: bytes, y: str) -> int: return 1
    def fit(self, samples: Sequence[Sample]) -> None: samples[0].x.anything

class Wrong(Right):
    def predict(self, w: FloatArray, x: str) -> tuple[int, bool]: return 0, True  # wrong
    def metrics(self, results: Results[str, bool, int]) -> None: results.predictions[0].h.upper()  # wrong

class WrongX(ClassTask[str]):
    def n_latents(self, x: bytes, y: str) -> int: return 1  # wrong

task: Task[str, bool, int] = Right()
bare: Task = Right()
demo: HasDemo[str, bool] = Right()
other_h: Task[str, bool, str] = Right()  # wrong
other_x: HasDemo[bytes, bool] = Right()  # wrong
sample: Sample[str, bool] = Sample(True, "ab")  # wrong
"""


def test_mypy_finds_the_wrong_lines_of_a_plugin_and_no_others(tmp_path):
    pytest.importorskip("mypy")
    (file := tmp_path / "typed_plugin.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(file)]
    said = subprocess.run(command, cwd=ROOT, env=os.environ | {"NO_COLOR": "1"}, capture_output=True, text=True).stdout
    found = {int(number) for number in re.findall(r"typed_plugin.py:(\d+): error", said)}
    assert found == {number for number, line in enumerate(TYPED.split("\n"), 1) if line.endswith("# wrong")}, said


def warnings_for(task):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warn_of_near_misses(task)
    return [str(each.message) for each in caught]


def task_with(*names, base=object):
    return type("Mine", (base,), {name: lambda self, *arguments: None for name in names})()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("summarize", "summarise"),
        ("metric", "metrics"),
        ("metircs", "metrics"),
        ("get_views", "views"),
        ("default_c", "default_C"),
        ("isvalid", "is_valid"),
    ],
)
def test_a_near_miss_is_named(typed, meant):
    [message] = warnings_for(task_with(typed))
    assert f"Mine.{typed} is never used" in message and f"rename it {meant} " in message


def test_a_near_miss_of_an_inherited_method_is_named():
    [message] = warnings_for(task_with("metric", "joint_feature", "n_latents", "batch", base=splf.ClassTask))
    assert "rename it metrics" in message
    [message] = warnings_for(task_with("summarize", base=type(task_with("summarise"))))
    assert "rename it summarise" in message


def test_training_and_check_both_tell_of_a_near_miss(tmp_path):
    source = (ROOT / "examples/splf-bags/first_bags.py").read_text()
    (file := tmp_path / "missed.py").write_text(
        source.replace("    n_features =", "    metric = print\n    n_features =")
    )
    task = splf.make_task(str(file))
    with pytest.warns(splf.DataWarning, match="rename it metrics"):
        splf.train(task, task.demo(np.random.default_rng(0))[:6], solver="cccp")
    command = [Path(sys.executable).with_name("splf"), "check", file, "--law", "no-mutation"]
    assert "rename it metrics" in subprocess.run(command, capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize(
    ("names", "lacking"),
    [
        (["outputs"], "latents"),
        (["state", "restore"], "fit, state_version"),
        (["batch", "encode"], "batch_size, decode"),
    ],
)
def test_half_a_protocol_is_named(names, lacking):
    [message] = warnings_for(task_with(*names))
    assert f"without {lacking};" in message


def test_helpers_and_built_in_tasks_get_no_warning():
    class Helped:
        def metric(self, a, b): ...
        def encode(self, text): ...
        def loss(self, x, y, y_pred, h_pred):
            return sum(self.metric(self.encode(a), y) for a in y_pred)

    tasks = [Helped(), task_with("output", "outputs", "latents", "reader", "_metric", "fitted", "n_latents")]
    tasks += map(splf.make_task, ("chain", "coref", "digits", "motif", "objects", "table"))
    tasks.append(splf.make_task("coref", model="forest"))
    assert [message for task in tasks for message in warnings_for(task)] == []
