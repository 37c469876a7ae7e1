"""Holders of shards on this machine."""

import functools
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol

import numpy as np  # noqa: F401  Loads the BLAS that `one_blas_thread` has to find.
from threadpoolctl import ThreadpoolController

from spl_framework.core.errors import PluginError
from spl_framework.core.samples import Sample
from spl_framework.execution.shard import Shard


class Part(NamedTuple):
    samples: Sequence[Sample]
    first: int


class Call(NamedTuple):
    shard: int
    method: str
    arguments: tuple[Any, ...]


class Host(Protocol):
    def run(self, calls: Sequence[Call]) -> list[Any]:
        """Make each call on its shard, and give the answers in order."""

    def close(self) -> None: ...


@functools.cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def one_blas_thread() -> Any:
    """A context in which only ``jobs`` decides how many cores are used, and so sums keep one order."""
    return _thread_pools().limit(limits=1, user_api="blas")


class Threads:
    """For batches, whose compiled code releases the GIL. With one job, everything runs in the caller."""

    def __init__(self, task: Any, parts: Sequence[Part], jobs: int) -> None:
        self.pool = ThreadPoolExecutor(jobs) if jobs > 1 else None
        try:
            self.shards: list[Shard] = self._map(lambda part: Shard(task, *part), parts)
        except BaseException:
            self.close()
            raise

    def run(self, calls: Sequence[Call]) -> list[Any]:
        return self._map(lambda call: getattr(self.shards[call.shard], call.method)(*call.arguments), calls)

    def close(self) -> None:
        if self.pool:
            self.pool.shutdown(wait=False, cancel_futures=True)

    def _map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        return list(self.pool.map(function, items) if self.pool and len(items) > 1 else map(function, items))


class Processes:
    """For plain Python, which holds the GIL. The caller is one of the jobs, and each keeps its own shards."""

    def __init__(self, task: Any, parts: Sequence[Part], jobs: int) -> None:
        import cloudpickle
        from loky import ProcessPoolExecutor

        try:
            parcels = [cloudpickle.dumps((task, parts[job::jobs])) for job in range(1, jobs)]
        except Exception as error:
            raise PluginError(f"the task or its samples cannot be pickled ({error}); use --jobs 1") from error
        # Samples are cheap to hold, so the caller has every shard and does the work until the others are up.
        self.local = Threads(task, parts, 1)
        self.workers = [ProcessPoolExecutor(max_workers=1) for _ in parcels]
        self.starts = [worker.submit(_settle, parcel) for worker, parcel in zip(self.workers, parcels, strict=True)]

    def run(self, calls: Sequence[Call]) -> list[Any]:
        jobs = len(self.workers) + 1
        try:
            ready = [True] + [start.done() and start.result() for start in self.starts]
            owners = [call.shard % jobs if ready[call.shard % jobs] and len(calls) > 1 else 0 for call in calls]
            shares = [[call for call, owner in zip(calls, owners, strict=True) if owner == job] for job in range(jobs)]
            futures = [
                worker.submit(_serve, [call._replace(shard=call.shard // jobs) for call in share]) if share else None
                for worker, share in zip(self.workers, shares[1:], strict=True)
            ]
            answers = [iter(self.local.run(shares[0]))] + [
                iter(future.result() if future else ()) for future in futures
            ]
        except BrokenExecutor as error:
            raise PluginError("a worker process died, perhaps for lack of memory; try --jobs 1") from error
        return [next(answers[owner]) for owner in owners]

    def close(self) -> None:
        for worker in self.workers:
            worker.shutdown(wait=True, kill_workers=True)


_resident: list[Threads] = []


def become_worker() -> None:
    """Set up a worker process, which ends when its parent does."""

    def follow_parent(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # Ctrl-C reaches the whole process group, and only the caller should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A plugin's prints must not reach the caller's JSON.
    os.dup2(2, 1)
    threading.Thread(target=follow_parent, args=(os.getppid(),), daemon=True).start()
    one_blas_thread()


def _settle(parcel: bytes) -> bool:
    become_worker()
    try:
        task, parts = pickle.loads(parcel)
    except Exception as error:
        raise PluginError(f"a worker cannot unpickle the task or its samples ({error}); use --jobs 1") from None
    _resident.append(Threads(task, parts, 1))
    return True


def _serve(calls: Sequence[Call]) -> list[Any]:
    return _resident[0].run(calls)
