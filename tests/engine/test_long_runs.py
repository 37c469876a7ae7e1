import itertools
import json
import signal
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from command import TOYS, splf_json, start
from command import splf as command_line
from toys import Bags, FastBags, bags

import spl_framework as splf
from spl_framework.cli import progress
from spl_framework.cli.signals import interruptible
from spl_framework.training import checkpoint


class Crash(Exception):
    pass


def raising(error, after):
    steps = itertools.count(1)

    def on_step(_):
        if next(steps) == after:
            raise error

    return on_step


class Everything(FastBags):
    def moves(self, w):
        return [np.roll(w, 1)]


@pytest.fixture
def every_iteration_is_saved(monkeypatch):
    monkeypatch.setattr(checkpoint, "_MOST_TIME_SAVING", np.inf)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "solver", "qp"),
    [
        (Everything, "spl-plus:explore=2,pace=random,mu=3", "dual"),
        (Bags, "spl:mu=3", "dual"),
        (FastBags, "cccp:max_iterations=3", "osqp"),
        (FastBags, "spl-em:mu=3,max_iterations=5", "dual"),
    ],
)
def test_a_run_resumed_after_any_iteration_ends_as_an_unbroken_one(
    task, solver, qp, tmp_path, every_iteration_is_saved
):
    samples, settings, steps = bags(n=12, noise=1.5), {"qp": qp, "C": 20, "restarts": 2}, []
    whole = splf.train(task, samples, solver, on_step=steps.append, **settings)
    for after in range(1, len(steps) + 1, 1 + 2 * (task is Bags)):
        settings["checkpoint"] = tmp_path / f"{after}"
        with pytest.raises(Crash):
            splf.train(task, samples, solver, on_step=raising(Crash, after), **settings)
        later = []
        resumed = splf.train(task, samples, solver, resume=True, on_step=later.append, **settings)
        assert np.array_equal(resumed.w, whole.w)
        assert len(later) == len(steps) - after
        assert [step.objective for step in resumed.history] == [step.objective for step in whole.history]


def test_a_checkpoint_is_a_model_and_refuses_other_data_or_options(tmp_path):
    path, samples = tmp_path / "checkpoint", bags()
    splf.train(FastBags, samples, "spl", checkpoint=path)
    assert splf.load_model(path, FastBags).status == "running"
    before = path.read_bytes()
    for data, solver, settings, message in [
        (samples, "spl", {"resume": False}, "add --resume"),
        (samples, "spl", {"C": 7}, "C = 100.0, not 7.0"),
        (samples, "spl:mu=2", {}, "mu = 1.3, not 2.0"),
        (samples[:-1], "spl", {}, "n_train = 30, not 29"),
        ([replace(samples[0], y="b"), *samples[1:]], "spl", {}, "other data"),
        ([replace(samples[0], x=samples[0].x + 0.1), *samples[1:]], "spl", {}, "other data"),
    ]:
        with pytest.raises(splf.InputError, match=message):
            splf.train(FastBags, data, solver, checkpoint=path, **{"resume": True, **settings})
    assert path.read_bytes() == before


def test_another_version_carries_on_from_the_checkpoints_w(tmp_path, monkeypatch, every_iteration_is_saved):
    first = splf.train(FastBags, bags(), "cccp", checkpoint=tmp_path / "checkpoint")
    monkeypatch.setattr(checkpoint, "_STATE_VERSION", -1)
    later = splf.train(FastBags, bags(), "cccp", checkpoint=tmp_path / "checkpoint", resume=True)
    assert later.history[0].objective <= first.objective + 0.1 < first.history[0].objective


def test_a_checkpoint_holds_as_good_a_model_as_ctrl_c_would_keep(tmp_path, every_iteration_is_saved):
    class Wanders:
        def fit(self, problem, qp, emit):
            problem.objective(good.w)
            emit(splf.Iteration(w=-good.w, objective=problem.objective(-good.w)))

    good, path = splf.train(FastBags, bags(), "cccp"), tmp_path / "checkpoint"
    with pytest.raises(Crash):
        splf.train(FastBags, bags(), Wanders, checkpoint=path, on_step=raising(Crash, 1))
    assert np.array_equal(splf.load_model(path, FastBags).w, good.w)


def test_a_resumed_command_says_so_and_counts_on(tmp_path, monkeypatch, every_iteration_is_saved):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", 0)
    command = ("train", "--task", TOYS, "--solver", "spl", "--checkpoint", tmp_path / "checkpoint", "--resume")
    with monkeypatch.context() as patches:
        third = raising(KeyboardInterrupt, 3)
        patches.setattr(progress, "tell", lambda line: "pass" in line or third(line))
        command_line(*command, status=130)
    errors = command_line(*command).stderr
    assert "Resuming from" in errors and "iteration 4 " in errors and "iteration 3 " not in errors
    assert "starting afresh" in command_line(*command[:-2], tmp_path / "mistyped", "--resume").stderr


def test_ctrl_c_in_python_carries_the_best_model():
    with pytest.raises(KeyboardInterrupt) as stop:
        splf.train(FastBags, bags(), "spl", on_step=raising(KeyboardInterrupt, 3))
    model = stop.value.model
    assert (model.status, len(model.history)) == ("interrupted", 3)
    assert model.objective <= min(step.objective for step in model.history)


def test_a_time_limit_gives_an_unconverged_model(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    model = splf.train(FastBags, bags(), "spl", time_limit=2.5, on_step=lambda _: clock.insert(0, clock[0] + 1))
    assert (model.converged, model.status, len(model.history)) == (False, "time limit", 3)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_best_model_and_exits_130(stop, tmp_path):
    out, saved = tmp_path / "model", tmp_path / "checkpoint"
    with start(
        *("train", "--task", TOYS, "--restarts", 10**6, "--out", out, "--checkpoint", saved),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(saved, process)
        process.send_signal(stop)
        _, errors = process.communicate()
    assert process.returncode == 130 and "Traceback" not in errors
    assert splf.load_model(out, TOYS).status == "interrupted"


@pytest.mark.slow
def test_resume_after_kill_9_gives_the_unbroken_result(tmp_path):
    command = ("train", "--task", TOYS, "--restarts", 60)
    resumable = (*command, "--checkpoint", tmp_path / "checkpoint", "--resume")
    with start(*resumable) as process:
        wait_for(tmp_path / "checkpoint", process)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    resumed, whole = splf_json(*resumable), splf_json(*command)
    assert json.dumps([resumed["objective"], resumed["metrics"]]) == json.dumps([whole["objective"], whole["metrics"]])


def test_a_checkpoint_tells_data_with_tiny_features_apart(tmp_path):
    first, second = ([replace(sample, x=1e-6 * sample.x) for sample in bags(seed, n=6)] for seed in (0, 1))
    splf.train(FastBags, first, "cccp", checkpoint=tmp_path / "checkpoint")
    with pytest.raises(splf.InputError, match="other data"):
        splf.train(FastBags, second, "cccp", checkpoint=tmp_path / "checkpoint", resume=True)


def test_ctrl_c_inside_compiled_code_is_not_blamed_on_the_task():
    steps = []

    class Wrapping(Bags):
        def latent_inference(self, w, x, y):
            if steps:  # As Numba raises it.
                inner = SystemError("returned a result with an exception set")
                inner.__cause__ = KeyboardInterrupt()
                raise SystemError("returned a result with an exception set") from inner
            return super().latent_inference(w, x, y)

    with pytest.raises(splf.Interrupted):
        splf.train(Wrapping, bags(n=6), "cccp", on_step=steps.append)


@pytest.mark.parametrize(
    ("fault", "after", "status"),
    [(KeyboardInterrupt, 0, "converged"), (KeyboardInterrupt, 2, "interrupted"), (Crash, 2, "interrupted")],
)
def test_ctrl_c_keeps_the_model_whatever_befalls_its_summary(fault, after, status):
    class Summarising(FastBags):
        def summarise(self, run):
            raise fault

    with pytest.raises(KeyboardInterrupt) as stop:
        splf.train(Summarising, bags(), "spl", on_step=raising(KeyboardInterrupt, after))
    assert stop.value.model.status == status


def test_predict_does_not_write_over_the_tasks_source(tmp_path):
    source = tmp_path / "task.py"
    source.write_bytes(Path(TOYS).read_bytes())
    splf.train(source, bags(n=3), "cccp").save(tmp_path / "model")
    arguments = ("predict", tmp_path / "model", "--task", source, "--data", TOYS, "--out", source)
    assert "also reads" in command_line(*arguments, status=2).stderr


def test_the_time_limit_stops_a_solver_whose_w_stands_still(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    class Still:
        def fit(self, problem, qp, emit):
            w = np.ones(problem.n_features)
            for clock[0] in range(10):
                objective = problem.objective(w)
            return splf.Solution(w, objective)

    assert splf.train(FastBags, bags(), Still, time_limit=5).status == "time limit"


def test_a_signal_that_is_dropped_comes_again():
    class Dropping:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(KeyboardInterrupt), interruptible():
        Dropping()
        for _ in range(1000):
            time.sleep(0.01)


def test_a_signal_counts_once_and_even_when_it_is_turned_into_another_error():
    with pytest.raises(KeyboardInterrupt) as stop, interruptible():
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGTERM)
            raise ImportError from None
    assert isinstance(stop.value.__cause__, ImportError)


def test_a_signal_waits_until_machine_code_is_loaded():
    loader = {"__name__": "llvmlite.binding.executionengine", "signal": signal, "loaded": False}
    with pytest.raises(KeyboardInterrupt), interruptible():
        exec("signal.raise_signal(signal.SIGTERM); loaded = True", loader)
        for _ in range(3000):
            time.sleep(0.01)
    assert loader["loaded"]
