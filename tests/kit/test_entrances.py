import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies
from typer.testing import CliRunner

from kit import wrong_tasks
from spl_framework import InputError, PluginError, Preset, Sample, load_model, make_task, read_samples, train
from spl_framework.cli import app
from spl_framework.testing import check, law_cases
from spl_framework.testing.values import first_change, same, snapshot

TABLE = "label,a,b,c,d\npeak,0,3,0,0\ndip,0,0,-3,0\npeak,0,0,2,0\n"


def splf(*arguments):
    return CliRunner().invoke(app, list(arguments))


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scaffold_file(kind, *replacement):
    """The scaffold as one file, which needs no installing."""
    assert splf("new", "mine", "--kind", kind).exit_code == 0
    kind = kind.replace("structured", "task")
    source = Path(f"mine/splf_mine/{kind}.py").read_text() + Path("mine/splf_mine/__init__.py").read_text()
    source = source.replace(f"from splf_mine.{kind} import", "#")
    assert not replacement or replacement[0] in source
    Path("mine.py").write_text(source.replace(*replacement) if replacement else source)
    return "mine.py"


@pytest.mark.parametrize("kind", ["task", "structured", "solver", "qp"])
def test_a_scaffold_passes_its_laws(kind):
    result = splf("check", scaffold_file(kind), "--examples", "8", "--json")
    assert result.exit_code == 0, result.output
    (report,) = json.loads(result.stdout)["reports"]
    assert report["kind"] == kind.replace("structured", "task")
    assert sum(verdict["status"] == "passed" for verdict in report["verdicts"]) >= 6


def test_a_failure_gives_status_1_and_a_command_that_replays_it():
    file = scaffold_file("task", "self._scores(w, x) + losses", "self._scores(w, x)")
    result = splf("check", file, "--seed", "7", "--examples", "30", "-o", "width=2")
    assert result.exit_code == 1
    failure = result.stdout[result.stdout.index("loss-augmented failed on") : result.stdout.index("  replay")]
    assert "the loss is left out" in failure and "(MineTask.loss_augmented_inference)" in failure
    replay = next(line for line in result.stdout.splitlines() if line.startswith("  replay"))
    again = splf(*shlex.split(replay)[2:])
    assert again.exit_code == 1
    assert again.stdout[again.stdout.index("loss-augmented failed on") : again.stdout.index("  replay")] == failure


def test_an_exception_shows_its_line():
    result = splf("check", scaffold_file("task", "return self.classes[row], h", "return self.classes[row + 1], h"))
    assert result.exit_code == 1
    assert "IndexError" in result.stdout and "return self.classes[row + 1], h" in result.stdout


def test_data_takes_the_place_of_the_strategy():
    Path("series.csv").write_text(TABLE)
    result = splf("check", scaffold_file("task"), "--data", "series.csv", "--law", "prediction", "--examples", "5")
    assert result.exit_code == 0
    assert "3 of the 3 samples in the data" in result.stdout


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "ID"])
def test_the_scaffold_does_not_read_row_numbers_as_values(header):
    Path("series.csv").write_text(f"{header},label,t1,t2,t3\n0,peak,1,3,1\n1,dip,2,-3,2\n")
    samples = read_samples(scaffold_file("task"), "series.csv")
    assert [sample.x.tolist() for sample in samples] == [[1, 3, 1], [2, -3, 2]]


def test_the_scaffold_refuses_a_row_of_totals():
    Path("series.csv").write_text("label,t1,t2,t3\npeak,1,3,1\ndip,2,-3,2\nTotal,3,0,3\n")
    with pytest.raises(InputError, match="the last row is a total"):
        read_samples(scaffold_file("task"), "series.csv")


def test_the_scaffold_trains_saves_and_loads():
    task = make_task(scaffold_file("task"), width=2)
    model = train(task, task.demo(np.random.default_rng(0)))
    model.save("model.splf")
    assert load_model("model.splf", "mine.py").evaluate(task.demo(np.random.default_rng(1)))["error"] <= 15


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "coraf"], "did you mean coref"),
        (["check", "missing.py"], "no such file"),
        (["check", "dual", "--law", "optimal"], "did you mean optimum"),
        (["check", "dual", "--data", "."], "generated problems"),
        (["check", "hard", "-o", "a=1"], "no options"),
        (["check", "spl:pase=hard"], "did you mean pace"),
        (["check", "digits", "--preset", "papr"], "did you mean paper"),
        (["new", "../out"], "cannot name a plugin"),
        (["new", "my task"], "cannot name a plugin"),
        (["new", "9lives"], "cannot name a plugin"),
        (["new", "Digits", "--kind", "solver"], "installed already"),
        (["new", "spl-plus"], "installed already"),
    ],
)
def test_bad_usage_gets_one_message(arguments, message):
    result = splf(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not list(Path().iterdir())


def test_new_overwrites_nothing_and_check_says_to_install():
    assert splf("new", "My-task").exit_code == 0
    (readme := Path("My-task/README.md")).write_text("mine")
    assert splf("new", "My-task").exit_code == 2
    assert readme.read_text() == "mine"
    assert "pip install -e" in splf("check", "My-task").stderr
    assert "splf_my_task" not in sys.modules


def test_law_cases_makes_one_case_for_each_law_and_preset():
    class WithPreset(wrong_tasks.LossLeftOut):
        presets = {"other": Preset({})}  # noqa: RUF012

    test = law_cases(WithPreset, examples=10)
    cases = {case.id: case.values for case in test.pytestmark[0].args[1]}
    assert len(cases) == 2 * len(check(wrong_tasks.Listed, examples=1)[0].verdicts)
    test(*cases["prediction"])
    with pytest.raises(pytest.fail.Exception, match="usual cause"):
        test(*cases["other-loss-augmented"])
    with pytest.raises(pytest.skip.Exception, match="fix loss-augmented first"):
        test(*cases["slack-bound"])


def test_a_given_strategy_reaches_samples_that_the_demo_lacks():
    class NeedsTwoWindows(wrong_tasks.Unlisted):
        def predict(self, w, x):
            return super().predict(w, x) if len(x) > 2 else (0, 0)

    shortest = strategies.builds(Sample, strategies.just(np.ones(2)), strategies.integers(0, 2))
    assert check(NeedsTwoWindows, laws=["prediction"], examples=10)[0].passed
    assert not check(NeedsTwoWindows, laws=["prediction"], examples=10, strategy=shortest)[0].passed


def test_a_task_with_no_samples_or_a_bad_strategy_is_told_so():
    with pytest.raises(InputError, match="add --data"):
        check(type("Bare", (wrong_tasks.Unlisted,), {"demo": None}))
    with pytest.raises(InputError, match="wrap each in"):
        check(wrong_tasks.Unlisted, strategy=strategies.integers())
    with pytest.raises(PluginError, match="one of Hypothesis's"):
        check(wrong_tasks.Unlisted, strategy=[Sample(1, 1)])


def test_snapshots_see_deep_changes_and_pass_over_caches_and_nan():
    class Holder:
        def __init__(self):
            self.rows, self._cache, self.own = [{"a": np.array([np.nan, 1])}], [], self

    x = Holder()
    before = snapshot({"x": x})
    x._cache.append(1)
    x.computed = 2
    assert first_change(before, snapshot({"x": x})) is None
    x.rows[0]["a"][1] = 5
    assert first_change(before, snapshot({"x": x})) == ("x.rows[0]['a'][1]", "1", "5")
    assert same([np.ones(2), "a"], [np.ones(2), "a"]) and not same(object(), object())
