"""Compiled code, from one process to the next."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import start
from toys import bags

import spl_framework as splf
from spl_framework.execution.dataset import Dataset

TASK = """
import numpy as np
import spl_framework as splf
from spl_framework import compiled

@compiled
def scaled(value):
    return {factor} * value

class Scaled(splf.ListedTask):
    n_features = 2

    def joint_feature(self, x, y, h):
        return np.eye(2)["ab".index(y)] * scaled(x[0, 0])

    def outputs(self, x):
        return "a", "b"

    def latents(self, x, y):
        return [0]

    def demo(self, rng):
        return [splf.Sample(np.array([[x]]), y) for x, y in [(1.0, "a"), (-1.0, "b")] * 3]

@splf.hookimpl
def splf_task():
    return Scaled
"""
LOOP = """
from spl_framework import compiled

@compiled
def double(value):
    return 2 * value
"""


def write_task(folder, factor):
    folder.mkdir(exist_ok=True)
    (folder / "task.py").write_text(TASK.format(factor=factor))
    os.utime(folder / "task.py", (1e9, 1e9))
    return folder / "task.py"


def factor_of(file):
    return splf.make_task(file).joint_feature(np.ones((1, 1)), "a", 0)[0]


def test_a_task_file_works_in_later_commands_and_after_a_move(tmp_path):
    def run(*arguments):
        out, errors = (process := start(*arguments, "--json")).communicate()
        assert process.returncode == 0, errors
        return json.loads(out)

    file = write_task(tmp_path / "first", 2)
    assert run("train", "--task", file, "--solver", "cccp")["converged"]
    assert factor_of(file) == 2
    assert factor_of(shutil.copytree(file.parent, tmp_path / "moved") / file.name) == 2


def test_a_task_file_may_also_be_imported_by_its_name(tmp_path):
    file = write_task(tmp_path, 3)
    subprocess.run([sys.executable, "-c", "import task; task.scaled(1.0)"], cwd=tmp_path, check=True)
    assert factor_of(file) == 3


def test_files_of_one_name_and_edits_are_told_apart(tmp_path):
    one, other = write_task(tmp_path / "one", 4), write_task(tmp_path / "other", 5)
    assert (factor_of(one), factor_of(other)) == (4, 5)
    assert (factor_of(write_task(tmp_path / "one", 6)), factor_of(other)) == (6, 5)


def test_a_worker_compiles_a_task_file(tmp_path):
    task, samples = splf.make_task(write_task(tmp_path, 7)), [splf.Sample(bag.x, "a") for bag in bags(n=8)]
    with Dataset(task, samples, jobs=2) as two, Dataset(task, samples) as one:
        two.dispatcher.pool.workers()[1].latest.result()
        assert two.predict(np.array([1.0, -1.0]), False) == one.predict(np.array([1.0, -1.0]), False)


DAMAGE = {
    "empty": lambda whole: b"",
    "cut short": lambda whole: whole[: len(whole) // 2].rstrip(b"."),
    "zeroed": lambda whole: bytes(len(whole)),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_again(tmp_path, monkeypatch, suffix, damage):
    def run(folder):
        spec = importlib.util.spec_from_file_location("loop", folder / "loop.py")
        monkeypatch.setitem(sys.modules, "loop", loop := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(loop)
        assert loop.double(2) == 4
        return sum(loop.double.stats.cache_hits.values())

    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (first := tmp_path / "first").mkdir()
    (first / "loop.py").write_text(LOOP)
    assert run(first) == 0
    # A process looks at each folder once, so copies stand for later processes.
    assert run(shutil.copytree(first, tmp_path / "whole")) == 1
    [file] = shutil.copytree(first, damaged := tmp_path / "damaged").rglob(f"*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert run(damaged) == 0
    assert run(shutil.copytree(damaged, tmp_path / "mended")) == 1


@pytest.mark.parametrize("task", ["digits", "motif", "objects", "coref", "chain", "table"])
def test_predicting_imports_nothing_that_only_training_needs(task):
    model = Path(__file__).parents[1] / "models" / "v1" / f"{task}.splf"
    script = f"""
import sys, numpy, spl_framework
model = spl_framework.load_model({str(model)!r})
assert model.predict(model.task.demo(numpy.random.default_rng(0))[:2])
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    folders = {name.split(".")[1] for name in loaded if name.startswith("spl_framework.")}
    assert "model" in folders and not folders & {"qp", "solvers", "searches", "training", "experiments", "testing"}
    assert not {"osqp", "sklearn", "scipy.optimize"} & set(loaded)
