import csv
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import spl_framework as splf
from spl_framework import compare
from spl_framework.cli import app
from spl_framework.experiments.scheduling import RunQueue


def demo(task, seed=0):
    return task.demo(np.random.default_rng(seed))


def timeless(comparison):
    return [replace(run, seconds=0) for run in comparison.runs]


class FirstLatents:
    """Its objective tells which first latent values it was given."""

    def fit(self, problem, qp, emit):
        features = problem.initial_anchors().features.weighted_sum(problem.sample_weights)
        return splf.Solution(np.zeros(problem.n_features), float(np.abs(features).sum()), "converged")


class FailsAtTen(FirstLatents):
    def fit(self, problem, qp, emit):
        if problem.C == 10:
            raise ArithmeticError("<script>[red]")
        return super().fit(problem, qp, emit)


class DiesAtTen(FirstLatents):
    def fit(self, problem, qp, emit):
        if problem.C == 10:
            os._exit(1)
        return super().fit(problem, qp, emit)


@pytest.fixture
def others_work_first(monkeypatch):
    """The caller would finish a small comparison before another process is up, so it waits for two runs there."""
    ran, drive, end = threading.Semaphore(0), RunQueue._drive, RunQueue._end

    def drive_late(queue, worker):
        if worker is queue.pool.caller:
            assert ran.acquire(timeout=120) and ran.acquire(timeout=120)
        drive(queue, worker)

    monkeypatch.setattr(RunQueue, "_drive", drive_late)
    monkeypatch.setattr(RunQueue, "_end", lambda *arguments: end(*arguments) or ran.release())


def test_each_run_is_what_train_gives(toy):
    test = demo(toy, 1)
    comparison = compare(toy, demo(toy), ["cccp", "spl:mu=2"], test=test, C=[10, 1], seeds=2, seed=3)
    assert [(run.C, run.seed, run.solver) for run in comparison.runs] == [
        (C, seed, solver) for C in (1, 10) for seed in (3, 4) for solver in ("cccp", "spl:mu=2")
    ]
    for run in comparison.runs[-3:]:
        model = splf.train(toy, demo(toy), run.solver, C=run.C, seed=run.seed)
        assert (run.objective, run.oracle_passes) == (model.objective, model.oracle_passes)
        assert run.metrics["test"] == model.evaluate(test)
        assert run.tolerance == pytest.approx(0.001 * run.C)


def test_a_seed_gives_every_solver_the_same_start(toy):
    a, b, next_a, next_b = compare(toy, demo(toy), [FirstLatents(), FirstLatents()], seeds=2).runs
    assert (a.solver, b.solver) == ("FirstLatents", "FirstLatents (2)")
    assert a.objective == b.objective != next_a.objective == next_b.objective


def test_features_are_computed_once_a_fold(monkeypatch):
    task = splf.make_task("digits", preset="paper", classes=(1, 7))
    sizes, batch = [], type(task).batch
    monkeypatch.setattr(type(task), "batch", lambda self, samples: sizes.append(len(samples)) or batch(self, samples))
    compare(task, demo(task)[:60], [FirstLatents(), FailsAtTen()], C=[1, 2], seeds=2, folds=3)
    assert sizes == [40, 20] * 3


def test_nothing_that_is_scored_was_fitted_on(toy):
    comparison = compare(toy, demo(toy), [FirstLatents()], test=demo(toy, 1), C=[1, 2], folds=2, pick_C=True)
    for runs, expected, n_train in (
        (comparison.runs, {"train": 1, "held_out": 0, "test": 0}, 10),
        (comparison.trials, {"train": 1, "held_out": 0}, 8),
    ):
        assert len(runs) == 4
        for run in runs:
            assert {part: named["fitted_on"] for part, named in run.metrics.items()} == expected
            assert run.n_train == n_train


def test_c_is_picked_without_the_test_data(toy):
    class GoodAtTen(FirstLatents):
        def fit(self, problem, qp, emit):
            return splf.Solution(np.array([-1.0, 0, 1, 0]) * (1 if problem.C == 10 else -1), 1.0, "converged")

    def mirrored(samples):
        return [replace(sample, y=1 - sample.y) for sample in samples]

    class Summed(type(toy)):
        def joint_feature(self, x, y, h):
            return super().joint_feature(np.full(3, x.sum()), y, h)

    task = Summed(toy.options)
    comparison = compare(task, demo(toy), [GoodAtTen()], test=mirrored(demo(toy)), C=[1, 10, 100], pick_C=True)
    assert [pick["C"] for pick in comparison.picks] == [10]
    assert max(comparison.runs, key=lambda run: run.metrics["test"]["error"]).C == 10


def test_em_is_ranked_only_against_em(toy):
    comparison = compare(toy, demo(toy), ["em", "cccp", "spl-em", "spl"], C=10, epsilon=0.01)
    assert [(wins["solver"], wins["baseline"]) for wins in comparison.wins] == [("spl-em", "em"), ("spl", "cccp")]
    assert comparison.runs[0].tolerance == pytest.approx(0.01 * 10 * np.log(2))


@pytest.mark.parametrize(("epsilon", "noted"), [(0.2, True), (0.001, False)])
def test_a_tolerance_that_hides_large_gaps_is_pointed_out(toy_file, epsilon, noted):
    command = ["compare", "--task", str(toy_file), "--solver", "cccp", "--solver", "spl", "-C", "1"]
    result = CliRunner().invoke(app, [*command, "--epsilon", str(epsilon)])
    assert result.exit_code == 0 and ("--epsilon" in result.stdout) == noted


def test_two_jobs_give_the_same_results(toy, request):
    grid = {"solvers": ["cccp"], "C": [1, 10], "folds": 2}
    alone = compare(toy, demo(toy), **grid)
    request.getfixturevalue("others_work_first")
    assert timeless(compare(toy, demo(toy), jobs=2, **grid)) == timeless(alone)


def test_a_process_that_dies_fails_its_run_alone(toy, others_work_first):
    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    try:
        comparison = compare(toy, demo(toy), [DiesAtTen()], C=[1, 2, 10], jobs=2)
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[__name__])
    assert [run.status for run in comparison.runs] == ["converged", "converged", "failed"]
    assert "process died" in comparison.failed[0].error


def test_a_failed_run_is_recorded_and_tried_again(toy, tmp_path):
    for reused in (0, 3):
        comparison = compare(toy, demo(toy), [FirstLatents(), FailsAtTen()], C=[1, 10], out=tmp_path)
        assert comparison.reused == reused
        assert [(run.solver, run.C) for run in comparison.failed] == [("FailsAtTen", 10)]
    assert comparison.wins == [{"solver": "FailsAtTen", "baseline": "FirstLatents", "wins": 0, "ties": 1, "losses": 0}]
    page = (tmp_path / "index.html").read_text()
    assert "&lt;script&gt;[red]" in page and "<script>" not in page


def test_if_every_run_fails_the_cause_is_raised(toy):
    samples = demo(toy)
    samples[4].x[:] = np.nan
    with pytest.raises(splf.InputError, match="sample 5"):
        compare(toy, samples, ["cccp"], C=[1, 2])


def test_an_interrupted_comparison_carries_on(toy, tmp_path):
    def interrupt(run, ended, total):
        if ended == 2:
            raise KeyboardInterrupt

    grid = {"solvers": ["cccp"], "C": [1, 2, 3]}
    with pytest.raises(KeyboardInterrupt):
        compare(toy, demo(toy), out=tmp_path, on_run=interrupt, **grid)
    min((tmp_path / "runs").iterdir()).write_text('{"status": "conv')
    resumed = compare(toy, demo(toy), out=tmp_path, **grid)
    assert resumed.reused == 1 and timeless(resumed) == timeless(compare(toy, demo(toy), **grid))


def test_a_run_is_reused_only_if_all_that_decided_it_is_the_same(toy, toy_file, toy_source, tmp_path, monkeypatch):
    monkeypatch.setattr("spl_framework.experiments.comparison.Comparison.save", lambda *_: None)

    def reused(task=toy, samples=None, solver="cccp", **changes):
        settings = {"C": 1, "epsilon": 0.1, "test": demo(toy, 1)} | changes
        return compare(task, samples or demo(toy), [solver], out=tmp_path, **settings).reused

    nudged, reweighted = demo(toy), demo(toy)
    nudged[7].x[1] += 1e-12
    reweighted[7].weight = 2
    edited = tmp_path / "toy.py"
    edited.write_text(toy_source.replace("1.0", "2.0"))
    assert [reused(), reused(), reused(solver="cccp:max_iterations=500")] == [0, 1, 1]
    for change in (
        {"samples": nudged},
        {"samples": reweighted},
        {"test": demo(toy, 2)},
        {"task": splf.make_task(toy_file, note="other")},
        {"task": splf.make_task(edited)},
        {"solver": "cccp:max_iterations=499"},
        {"qp": "osqp"},
        {"C": 2},
        {"epsilon": 0.2},
        {"seed": 1},
    ):
        assert reused(**change) == 0, change
    monkeypatch.setattr("spl_framework.experiments.store.version", lambda _: "99")
    assert reused() == 0


def test_the_command_writes_its_files_and_another_process_reuses_them(toy_file, tmp_path):
    name = "=1+1<script>[red]"
    command = ["compare", "--task", str(toy_file), "-o", f"note={name}", "--solver", "cccp", "--solver", "spl"]
    command += ["-C", "1", "--folds", "2", "--out", str(tmp_path)]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 0 and f"test {name}" in result.stdout and "±" in result.stdout
    assert "<script>" not in (tmp_path / "index.html").read_text()
    with (tmp_path / "runs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith("=") for row in rows for cell in (*row, *row.values()))
    saved = json.loads((tmp_path / "comparison.json").read_text())
    assert [float(row["objective"]) for row in rows] == pytest.approx([run["objective"] for run in saved["runs"]])
    again = subprocess.run([sys.executable, "-m", "spl_framework", *command, "--json"], capture_output=True, check=True)
    assert json.loads(again.stdout) == saved | {"reused": 4}


def test_a_failed_run_fails_the_command_after_the_others_are_shown():
    command = ["compare", "--task", "coref", "-o", "model=forest", "--solver", "cccp", "--solver", "spl:balance=true"]
    result = CliRunner().invoke(app, [*command, "--epsilon", "0.5", "--json"])
    assert result.exit_code == 1 and "1 of 2 runs failed" in result.stderr
    assert [run["status"] for run in json.loads(result.stdout)["runs"]] == ["converged", "failed"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-C", "0"], "C cannot be 0"),
        (["-C", "nan"], "C cannot be nan"),
        (["--solver", "cccpp"], "did you mean cccp"),
        (["--pick-C"], "no C to pick from"),
        (["--folds", "21"], "20 samples cannot be cut into 21 parts"),
        (["--seeds", "1000000"], "over the limit"),
        (["--out", __file__], "cannot be written"),
    ],
)
def test_bad_usage_is_refused_before_any_run(toy_file, monkeypatch, arguments, message):
    monkeypatch.delattr(RunQueue, "drain")
    result = CliRunner().invoke(app, ["compare", "--task", str(toy_file), *arguments])
    assert result.exit_code == 2 and message in result.stderr


def test_a_bad_flag_is_refused_before_the_data_is_read():
    result = CliRunner().invoke(app, ["compare", "--task", "digits", "--data", "no/such/folder", "-C", "0"])
    assert result.exit_code == 2 and "C cannot be 0" in result.stderr


@pytest.mark.parametrize("wrong", [{"seeds": [0, 1]}, {"folds": 2.5}, {"seeds": "2"}, {"C": "10"}])
def test_a_value_of_the_wrong_type_is_refused_as_it_was_given(toy, wrong):
    with pytest.raises(splf.InputError) as caught:
        splf.compare(toy, toy.demo(np.random.default_rng(0)), ["cccp"], **wrong)
    assert f"cannot be {next(iter(wrong.values()))!r}" in str(caught.value)


def test_numpy_counts_are_saved_as_numbers(toy, tmp_path):
    splf.compare(toy, toy.demo(np.random.default_rng(0)), "cccp", seeds=np.int64(1), seed=np.int64(3), out=tmp_path)
    saved = json.loads((tmp_path / "comparison.json").read_text())
    assert (saved["seeds"], saved["seed"], saved["runs"][0]["seed"]) == (1, 3, 3)
