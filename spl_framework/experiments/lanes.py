"""Places that make one run at a time: another process, or a Dask worker."""

import warnings
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor
from typing import Any, Protocol

from spl_framework.core.errors import DataWarning, SplfError, warn
from spl_framework.execution.hosts import become_worker
from spl_framework.execution.remote import Worker, packed, unpacked
from spl_framework.experiments.runs import Bench, Figures, Job
from spl_framework.experiments.splits import Split
from spl_framework.training.plan import Plan

_Answer = tuple[Figures | SplfError, list[str]]
_kept_in_process: dict[str, Any] = {}


class Lane(Protocol):
    """`split` is the one whose features it holds."""

    split: Split | None

    def start(self, plugins: Mapping[str, Any]) -> None:
        """Load the plugins, each under the words that name it."""

    def run(self, job: Job) -> Figures | SplfError: ...


class OwnLane:
    """The calling thread."""

    def __init__(self) -> None:
        self.split: Split | None = None
        self.bench = Bench()

    def start(self, plugins: Mapping[str, Any]) -> None:
        pass

    def run(self, job: Job) -> Figures | SplfError:
        return self.bench.run(_news(self, job), job.plan)


class ProcessLane:
    def __init__(self) -> None:
        self._spawn()

    def start(self, plugins: Mapping[str, Any]) -> None:
        try:
            for subject, plugin in plugins.items():
                self._call(subject, _load, plugin)
        except BrokenExecutor as error:
            raise SplfError("a worker process could not start; try --jobs 1") from error

    def run(self, job: Job) -> Figures | SplfError:
        try:
            return _heard(self._call("the task", _run, _news(self, job), job.plan))
        except BrokenExecutor:
            self.close()
            self._spawn()
            return SplfError("its process died, perhaps for lack of memory; try fewer --jobs")

    def close(self) -> None:
        self.process.shutdown(wait=True, kill_workers=True)

    def _spawn(self) -> None:
        from loky import ProcessPoolExecutor

        self.split: Split | None = None
        self.process = ProcessPoolExecutor(max_workers=1, initializer=become_worker)

    def _call(self, subject: str, function: Any, *arguments: Any) -> Any:
        return self.process.submit(_serve, packed((function, arguments), subject), subject).result()


class ClusterLane:
    """Both methods raise `WorkerLost` if the worker dies."""

    def __init__(self, worker: Worker) -> None:
        self.split: Split | None = None
        self.worker = worker

    def start(self, plugins: Mapping[str, Any]) -> None:
        for subject, plugin in plugins.items():
            self.worker.send(subject, _load, plugin)()

    def run(self, job: Job) -> Figures | SplfError:
        return _heard(self.worker.send("the task", _run, _news(self, job), job.plan)())


def _news(lane: Lane, job: Job) -> Split | None:
    """The job's split, unless the lane has it already."""
    held, lane.split = lane.split, job.split
    return None if held is job.split else job.split


def _heard(answer: _Answer) -> Figures | SplfError:
    for message in answer[1]:
        warn(message)
    return answer[0]


def _serve(parcel: bytes, subject: str) -> Any:
    function, arguments = unpacked(parcel, subject, "a worker process")
    return function(_kept_in_process, *arguments)


def _load(kept: dict[str, Any], plugin: Any) -> None:
    """Unpickling the argument was the work."""


def _run(kept: dict[str, Any], split: Split | None, plan: Plan) -> _Answer:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        figures = kept.setdefault("bench", Bench()).run(split, plan)
    return figures, [str(warning.message) for warning in caught if warning.category is DataWarning]
