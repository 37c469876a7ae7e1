"""A worker keeps state and is sent calls. It is this process, another process or a Dask worker."""

import functools
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any

from spl_framework.core.errors import PluginError
from spl_framework.execution.blas import one_blas_thread

State = dict[str, Any]
Wait = Callable[[], Any]
_process_state: State = {}


class WorkerLost(Exception):
    """A cluster's worker died or left, with its state. The others can take over."""


class ProcessDied(PluginError):
    """The caller does not take over, since the same work could end it too."""


class Worker:
    """This process, which makes a call when its answer is waited for."""

    threads = 1

    def __init__(self) -> None:
        self.state: State = {}

    def submit(self, subject: str, function: Callable[..., Any], *arguments: Any) -> Wait:
        """Start ``function(state, *arguments)``. `subject` names the plugins in the arguments, for messages."""
        return functools.partial(function, self.state, *arguments)

    def ready(self) -> bool:
        """False while the caller would do better to work than to wait."""
        return True

    def close(self) -> None:
        """Stop it, even in the middle of a call."""


class ProcessWorker(Worker):
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """The next call starts a new process."""
        from loky import ProcessPoolExecutor

        self.executor = ProcessPoolExecutor(max_workers=1, initializer=_set_up_process, initargs=(os.getpid(),))

    def submit(self, subject: str, function: Callable[..., Any], *arguments: Any) -> Wait:
        def checked(step: Callable[..., Any], *given: Any) -> Any:
            try:
                return step(*given)
            except BrokenExecutor as error:
                raise ProcessDied("a worker process died, perhaps for lack of memory; try fewer --jobs") from error

        message = dumps((function, arguments), subject)
        future = self.latest = checked(self.executor.submit, _serve_in_process, message, subject)
        return lambda: pickle.loads(checked(future.result))

    def ready(self) -> bool:
        return self.latest.done()

    def close(self) -> None:
        self.executor.shutdown(wait=True, kill_workers=True)


class Pool:
    """The caller and ``jobs - 1`` processes. A cluster's pool has no `caller`."""

    caller: Worker | None = None

    def __init__(self, jobs: int) -> None:
        self.caller = Worker()
        self.members = [self.caller, *(ProcessWorker() for _ in range(jobs - 1))]

    def workers(self) -> list[Worker]:
        return self.members

    def close(self) -> None:
        for worker in self.members:
            worker.close()


def open_pool(jobs: int, scheduler: Any) -> Pool:
    """`scheduler` is None, or a Dask scheduler's address or `Client`."""
    if scheduler is None:
        return Pool(jobs)
    from spl_framework.execution.cluster import DaskPool

    return DaskPool(scheduler)


def dumps(value: Any, subject: str) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise PluginError(
            f"{subject} or its samples cannot be pickled ({error}); run it with --jobs 1 and no --scheduler"
        ) from error


def serve(state: State, message: bytes, subject: str, place: str) -> bytes:
    """The worker's side of a call."""
    try:
        function, arguments = pickle.loads(message)
    except Exception as error:
        raise PluginError(
            f"{subject} cannot be loaded on {place} ({type(error).__name__}: {error}); "
            "install the same version of the plugin there, or run it with --jobs 1 and no --scheduler"
        ) from error
    with one_blas_thread():
        return dumps(function(state, *arguments), subject)


def _serve_in_process(message: bytes, subject: str) -> bytes:
    return serve(_process_state, message, subject, "a worker process")


def _exit_with(caller: int) -> None:
    """Not by `os.getppid`, which on Windows never changes, and may name a launcher."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(caller)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


def _set_up_process(caller: int) -> None:
    from loky import process_executor

    # Loky takes a worker that has grown by 300 MB for a leak, and would replace it with one that has no state.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    # Ctrl-C reaches the whole process group, and only the caller should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A plugin's prints must not reach the caller's JSON.
    os.dup2(2, 1)
    threading.Thread(target=_exit_with, args=(caller,), daemon=True).start()
