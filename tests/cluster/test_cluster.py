import importlib
import itertools
import json
import os
import socket
import sys
import time

import numpy as np
import pytest
from typer.testing import CliRunner

import spl_framework as splf
from spl_framework import compare
from spl_framework.cli import app
from spl_framework.core import spool
from spl_framework.execution import cluster as dask_workers
from spl_framework.execution import dispatch
from spl_framework.execution.dataset import Dataset
from spl_framework.training.plan import fit_task

pytestmark = pytest.mark.xdist_group("cluster")

# The time goes on round trips, so on passes and not on samples.
ROUGH = {"epsilon": 0.02}


def demo(task, count=48):
    return task.demo(np.random.default_rng(0))[:count]


def digits():
    task = splf.make_task("digits", preset="paper", classes=(1, 7))
    task.batch_size = 16
    return task


def figures(comparison):
    return [(run.solver, run.C, run.fold, run.objective, run.metrics) for run in comparison.runs]


@pytest.mark.parametrize("solver", ["spl-plus", "em"])
def test_a_batched_task_gives_the_local_weights_bit_for_bit(cluster, solver):
    task = digits()
    local = splf.train(task, demo(task), solver, **ROUGH)
    spread = splf.train(task, demo(task), solver, scheduler=cluster.client, **ROUGH)
    assert local.w.any() and spread.w.tobytes() == local.w.tobytes()
    assert cluster.client.status == "running"


def test_the_command_line_takes_an_address_and_a_task_file(cluster, bags):
    command = ["train", "--task", str(bags), "--solver", "cccp", "--epsilon", "0.2", "--json"]
    local, spread = (
        json.loads(CliRunner().invoke(app, command + more).stdout) for more in ([], ["--scheduler", cluster.address])
    )
    assert (spread["objective"], spread["metrics"]) == (local["objective"], local["metrics"])


def test_a_pass_carries_no_samples_and_closing_frees_the_workers(cluster):
    samples = demo(digits())
    task = fit_task(digits(), samples)
    with Dataset(task, samples, scheduler=cluster.client) as dataset:
        pool = dataset.dispatcher.pool
        settling = pool.sent
        dataset.scan(np.ones(task.n_features), dataset.all_rows, tight=False)
        assert len(set(dataset.dispatcher.owners.values())) == 2
        assert settling > sum(sample.x.nbytes for sample in samples) > 20 * (pool.sent - settling)
    deadline = time.monotonic() + 20
    while any(cluster.client.run(lambda dask_worker: len(dask_worker.state.actors)).values()):
        assert time.monotonic() < deadline


def test_samples_on_disk_and_in_pieces_give_the_local_result(cluster, tmp_path, monkeypatch):
    samples = splf.make_task("motif").demo(np.random.default_rng(0))
    command = ["train", "--task", "motif", "--solver", "cccp", "--qp", "dual:shards=2", "--epsilon", "0.05", "--json"]
    for label in "bound", "control":
        own = [sample.x for sample in samples if sample.y == label][:60]
        (file := tmp_path / f"{label}.fa").write_text("".join(f">s{k}\n{x}\n" for k, x in enumerate(own)))
        command += ["--data", f"{label}={file}"]
    written, write = [], spool.Spool._write
    monkeypatch.setattr(spool.Spool, "_write", lambda self: written.append(write(self)))
    monkeypatch.setattr(spool, "_PAGE", 16)
    monkeypatch.setattr(dispatch, "_MESSAGE", 25)
    local = json.loads(CliRunner().invoke(app, command).stdout)
    assert not written
    spread = json.loads(CliRunner().invoke(app, [*command, "--scheduler", cluster.address]).stdout)
    assert written and all(spread[key] == local[key] for key in ("objective", "metrics", "summary"))


def test_a_message_and_its_reply_may_have_any_length(cluster):
    def echo(_, text):
        return text

    pool = dask_workers.DaskPool(cluster.client)
    worker, rng = pool.workers()[0], np.random.default_rng(0)
    try:
        worker.submit("a test", echo, rng.bytes(dask_workers._SLICE // 2))()
        overheads = pool.sent - dask_workers._SLICE // 2, pool.received - dask_workers._SLICE // 2
        for overhead, more in itertools.product(overheads, (-1, 0, 1, dask_workers._SLICE)):
            text = rng.bytes(dask_workers._SLICE - overhead + more)
            assert worker.submit("a test", echo, text)() == text
    finally:
        pool.close()


def test_a_plugin_that_fails_on_a_worker_is_blamed_as_it_is_here(cluster, bags):
    task = splf.make_task(bags)
    samples = demo(task, 40)
    samples[33].x[:] = np.nan
    with pytest.raises(splf.InputError, match="sample 34 has features that are NaN"):
        splf.train(task, samples, "cccp", scheduler=cluster.client)


@pytest.mark.parametrize("work", [splf.train, compare])
def test_a_missing_plugin_is_named_with_its_worker(cluster, bags, monkeypatch, work):
    (cluster.plugins / "only_on_first.py").write_text(bags.read_text())
    monkeypatch.syspath_prepend(cluster.plugins)
    task = importlib.import_module("only_on_first").FirstBags()
    with pytest.raises(splf.PluginError) as caught:
        work(task, demo(task, 40), scheduler=cluster.client)
    assert all(part in str(caught.value) for part in ("FirstBags", "only_on_first", cluster.address_of("second")))


def test_another_version_on_a_worker_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(dask_workers, "OWN_DISTRIBUTION", "numpy")
    here = os.getpid()
    monkeypatch.setattr(dask_workers, "version", lambda _: "1.0" if os.getpid() == here else "2.0")
    with pytest.raises(splf.PluginError, match=r"worker tcp://127.0.0.1:\d+ has numpy 2.0; install version 1.0"):
        splf.train(digits(), demo(digits()), scheduler=cluster.client)


def test_killing_a_worker_in_mid_training_costs_only_time(cluster):
    task, steps = digits(), []

    def kill_after_the_second(step):
        steps.append(step)
        if len(steps) == 2:
            cluster.kill("second")

    with pytest.warns(splf.DataWarning, match="was lost"):
        spread = splf.train(task, demo(task), "spl", scheduler=cluster.address, on_step=kill_after_the_second, **ROUGH)
    assert len(steps) > 2 and spread.w.tobytes() == splf.train(task, demo(task), "spl", **ROUGH).w.tobytes()


def test_a_sharded_dual_gives_the_local_weights_and_outlives_a_worker(cluster):
    task, steps, how = digits(), [], {"solver": "cccp", "qp": "dual:shards=2", "C": 1, **ROUGH}
    local = splf.train(task, demo(task), **how)
    assert splf.train(task, demo(task), scheduler=cluster.client, **how).w.tobytes() == local.w.tobytes()

    def kill_after_the_first(step):
        steps.append(step)
        if len(steps) == 1:
            cluster.kill("second")

    with pytest.warns(splf.DataWarning, match="was lost"):
        spread = splf.train(task, demo(task), scheduler=cluster.client, on_step=kill_after_the_first, **how)
    assert len(steps) > 1 and spread.converged
    assert spread.objective == pytest.approx(local.objective, abs=ROUGH["epsilon"] * local.settings["C"])


def test_killing_a_worker_in_mid_comparison_costs_only_time(cluster):
    task, grid = digits(), {"solvers": ["cccp", "spl"], "C": [1, 10], "folds": 2, **ROUGH}

    def kill_once(*_):
        if "second" in cluster.workers:
            cluster.kill("second")

    with pytest.warns(splf.DataWarning, match="was lost"):
        spread = compare(task, demo(task), scheduler=cluster.client, on_run=kill_once, **grid)
    assert not spread.failed and figures(spread) == figures(compare(task, demo(task), **grid))


def test_an_unreachable_scheduler_is_one_message(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = CliRunner().invoke(app, ["train", "--task", "digits", "--scheduler", address])
    assert result.exit_code == 2 and f"no Dask scheduler answers at '{address}'" in result.stderr


@pytest.mark.parametrize("address", ["htp://127.0.0.1:1", "tcp://127.0.0.1:port", "127.0.0.1", ""])
def test_a_malformed_address_is_refused_before_a_client_is_made(monkeypatch, address):
    monkeypatch.setattr(pytest.importorskip("distributed").Client, "__init__", lambda *_, **__: pytest.fail("made"))
    monkeypatch.delattr("distributed.Client.__del__")
    with pytest.raises(splf.InputError, match="no Dask scheduler answers"):
        dask_workers.DaskPool(address)


def test_a_scheduler_with_no_worker_is_one_message(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(dask_workers, "FIRST_WORKER_SECONDS", 0.1)
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as empty,
        pytest.raises(splf.SplfError, match=r"has had no worker .* dask worker"),
    ):
        splf.train(digits(), demo(digits()), scheduler=empty.scheduler_address)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(splf.InputError, match=r"spl-framework\[dask\]"):
        splf.train(digits(), demo(digits()), scheduler="unused")
