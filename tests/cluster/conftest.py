"""A real scheduler and two real workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Processes:
    def __init__(self, folder):
        self.folder, self.started, self.workers = folder, [], {}
        self.plugins = folder / "plugins"
        self.plugins.mkdir()

    def dask(self, *arguments, **environment):
        with (self.folder / f"{len(self.started)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            environment = os.environ | environment
            self.started.append(subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, env=environment))
        return self.started[-1]

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.dask("scheduler", "--port", "0", "--scheduler-file", str(file))
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, (self.folder / "0.log").read_text()
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def start_worker(self, name, **environment):
        options = ["--name", name, "--nthreads", "2", "--no-nanny", "--local-directory", str(self.folder)]
        self.workers[name] = self.dask("worker", self.address, *options, **environment)

    def kill(self, name):
        worker = self.workers.pop(name)
        worker.kill()
        worker.wait()

    def fill(self):
        """Only the first worker can import what is in `plugins`."""
        if "first" not in self.workers:
            path = filter(None, (str(self.plugins), os.environ.get("PYTHONPATH")))
            self.start_worker("first", PYTHONPATH=os.pathsep.join(path))
        if "second" not in self.workers:
            self.start_worker("second")
        self.client.wait_for_workers(2, timeout=60)

    def address_of(self, name):
        return next(a for a, about in self.client.scheduler_info()["workers"].items() if about["name"] == name)


@pytest.fixture(scope="session")
def processes(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    processes = Processes(tmp_path_factory.mktemp("dask"))
    try:
        processes.start_scheduler()
        with distributed.Client(processes.address, set_as_default=False) as processes.client:
            yield processes
    finally:
        for process in processes.started:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(processes):
    processes.fill()
    return processes


@pytest.fixture
def bags():
    """A task in plain Python, in a file that no worker can import."""
    return Path(__file__).parents[2] / "examples" / "splf-bags" / "first_bags.py"
