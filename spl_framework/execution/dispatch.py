"""Placing shards on workers, and sending each call to where its shard is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

from spl_framework.core.errors import SplfError, warn
from spl_framework.core.samples import Sample
from spl_framework.execution.shard import Shard
from spl_framework.execution.workers import State, Wait, Worker, WorkerLost, open_pool
from spl_framework.registry.catalogue import origin_of
from spl_framework.tasks.batches import BatchTask

_ATTEMPTS = 4

# The most samples that go in one message, so that the caller never holds a copy of them all.
_MESSAGE = 2**15

Parts = Mapping[int, tuple[Callable[[], Iterable[Sample]], int]]
"""What gives each shard's samples, and the position of the first in the whole data."""
Piece = tuple[int, list[Sample]]


class Call(NamedTuple):
    shard: int
    method: str
    arguments: tuple[Any, ...]


class Dispatcher:
    """A worker builds its shards once, and answers one message for all of them. A lost worker's go to the others.

    On one machine, batches share threads, since compiled code releases the GIL, and plain Python gets processes.
    """

    def __init__(self, task: Any, parts: Parts, jobs: int, scheduler: Any, kind: Callable[..., Any] = Shard) -> None:
        self.task, self.parts, self.kind = task, parts, kind
        self.owners: dict[int, Worker] = {}
        self.building: dict[Worker, Wait] = {}
        processes = 1 if isinstance(task, BatchTask) else jobs
        self.alone = processes == 1 and scheduler is None
        self.subject = "" if self.alone else f"task {origin_of('task', task).name}"
        self.pool = open_pool(processes, scheduler)
        try:
            # The caller has every shard, so that it can do the work until the processes are up.
            if self.pool.caller:
                listed = [(shard, list(samples())) for shard, (samples, _) in parts.items()]
                _build(self.pool.caller.state, listed, kind, task, self._firsts(parts), jobs)
            self.run([])
        except BaseException:
            self.close()
            raise

    def run(self, calls: Sequence[Call], stateful: bool = False) -> list[Any]:
        """Make each call on its shard, and give the answers in order. The caller stands in for no `stateful` one."""
        caller = self.pool.caller
        if caller and (self.alone or (len(calls) == 1 and not stateful)):
            return _answer(caller.state, calls)
        for _ in range(_ATTEMPTS):
            if not self._place_shards():
                continue
            owners = [self.owners[call.shard] for call in calls]
            owners = [caller if caller and owner in self.building and not stateful else owner for owner in owners]
            # The caller is waited for first, and so works while the others do.
            shares: dict[Worker, list[Call]] = {caller: []} if caller else {}
            for owner, call in zip(owners, calls, strict=True):
                shares.setdefault(owner, []).append(call)
            answers = self._gather(
                {worker: worker.submit(self.subject, _answer, own) for worker, own in shares.items()}
            )
            if len(answers) == len(shares):
                return [answers[owner].pop(0) for owner in owners]
        raise SplfError(
            f"workers died {_ATTEMPTS} times in a row on the same work, perhaps for lack of memory; "
            "read their logs, and add workers or memory"
        )

    def close(self) -> None:
        self.pool.close()
        if self.pool.caller and (threads := self.pool.caller.state.get("threads")):
            threads.shutdown(wait=False, cancel_futures=True)

    def _place_shards(self) -> bool:
        """Whether every shard has a worker now."""
        if unplaced := [shard for shard in self.parts if shard not in self.owners]:
            workers = self.pool.workers()
            # A worker that has replaced a lost one takes its place.
            workers = [worker for worker in workers if worker not in self.owners.values()] or workers
            for place, worker in enumerate(workers[: len(unplaced)]):
                self.owners |= dict.fromkeys(shards := unplaced[place :: len(workers)], worker)
                if worker is not self.pool.caller:
                    self.building[worker] = self._send(worker, shards)
        ready = {worker: wait for worker, wait in self.building.items() if worker.ready()}
        self._gather(ready)
        self.building = {worker: wait for worker, wait in self.building.items() if worker not in ready}
        return len(self.owners) == len(self.parts)

    def _send(self, worker: Worker, shards: Sequence[int]) -> Wait:
        """Hand over the samples, and have the worker start to build their shards."""
        pieces: list[Piece] = []
        for shard in shards:
            samples = iter(self.parts[shard][0]())
            while piece := list(islice(samples, _MESSAGE)):
                if sum(len(held) for _, held in pieces) >= _MESSAGE:
                    received, pieces = worker.submit(self.subject, _receive, pieces), []
                    try:
                        received()
                    except WorkerLost:
                        return received
                pieces.append((shard, piece))
        return worker.submit(self.subject, _build, pieces, self.kind, self.task, self._firsts(shards), worker.threads)

    def _firsts(self, shards: Iterable[int]) -> dict[int, int]:
        return {shard: self.parts[shard][1] for shard in shards}

    def _gather(self, waits: Mapping[Worker, Wait]) -> dict[Worker, Any]:
        """The answers of the workers that were not lost."""
        answers = {}
        for worker, wait in waits.items():
            try:
                answers[worker] = wait()
            except WorkerLost as lost:
                warn(f"worker {lost} was lost; its samples go to the others")
                self.owners = {shard: owner for shard, owner in self.owners.items() if owner is not worker}
        return answers


def _receive(state: State, pieces: Iterable[Piece]) -> None:
    for shard, samples in pieces:
        state.setdefault("received", {}).setdefault(shard, []).extend(samples)


def _build(
    state: State, pieces: Iterable[Piece], kind: Callable[..., Any], task: Any, firsts: Mapping[int, int], threads: int
) -> None:
    _receive(state, pieces)
    samples = state.pop("received")
    if threads > 1 and isinstance(task, BatchTask) and "threads" not in state:
        state["threads"] = ThreadPoolExecutor(threads)
    shards = _map(state, lambda shard: kind(task, samples[shard], firsts[shard]), list(firsts))
    state.setdefault("shards", {}).update(zip(firsts, shards, strict=True))


def _answer(state: State, calls: Sequence[Call]) -> list[Any]:
    return list(_map(state, lambda call: getattr(state["shards"][call.shard], call.method)(*call.arguments), calls))


def _map(state: State, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterable[Any]:
    return state["threads"].map(function, items) if "threads" in state and len(items) > 1 else map(function, items)
