"""A holder of shards on a Dask cluster."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spl_framework.core.errors import SplfError, warn
from spl_framework.execution.hosts import Call, Part, Threads
from spl_framework.execution.remote import Link, Worker, WorkerLost
from spl_framework.registry.catalogue import origin_of
from spl_framework.tasks.batches import BatchTask

_ATTEMPTS = 4


class Cluster:
    """Each worker builds some of the shards and keeps them, and answers one message for all of them.

    `scheduler` is an address or a `Client`. A lost worker's shards are built again on the others.
    """

    def __init__(self, task: Any, parts: Sequence[Part], scheduler: Any) -> None:
        self.task, self.parts = task, parts
        self.subject = f"task {origin_of('task', task).name}"
        self.owners: dict[int, Worker] = {}
        self.link = Link(scheduler)
        try:
            self.run([])
        except BaseException:
            self.close()
            raise

    def run(self, calls: Sequence[Call]) -> list[Any]:
        answers: dict[int, Any] = {}
        for _ in range(_ATTEMPTS):
            self._place_shards()
            shares: dict[Worker, list[int]] = {}
            for place, call in enumerate(calls):
                if place not in answers and call.shard in self.owners:
                    shares.setdefault(self.owners[call.shard], []).append(place)
            waits = [worker.send(self.subject, _serve, [calls[p] for p in share]) for worker, share in shares.items()]
            for (worker, share), wait in zip(shares.items(), waits, strict=True):
                try:
                    answers.update(zip(share, wait(), strict=True))
                except WorkerLost:
                    self._forget(worker)
            if len(answers) == len(calls) and (calls or len(self.owners) == len(self.parts)):
                return [answers[place] for place in range(len(calls))]
        raise SplfError(
            f"workers died {_ATTEMPTS} times in a row on the same work, perhaps for lack of memory; "
            "read their logs, and add workers or memory"
        )

    def close(self) -> None:
        self.link.close()

    def _place_shards(self) -> None:
        homeless = [shard for shard in range(len(self.parts)) if shard not in self.owners]
        if not homeless:
            return
        workers = self.link.workers()
        # A worker that has replaced a lost one takes its place.
        workers = [worker for worker in workers if worker not in self.owners.values()] or workers
        shares = [share.tolist() for share in np.array_split(homeless, min(len(workers), len(homeless)))]
        waits = [
            worker.send(self.subject, _build, self.task, {s: self.parts[s] for s in share}, worker.threads)
            for worker, share in zip(workers, shares, strict=False)
        ]
        for worker, share, wait in zip(workers, shares, waits, strict=False):
            try:
                wait()
                self.owners |= dict.fromkeys(share, worker)
            except WorkerLost:
                self._forget(worker)

    def _forget(self, worker: Worker) -> None:
        warn(f"worker {worker.address} was lost; its samples go to the others")
        self.owners = {shard: owner for shard, owner in self.owners.items() if owner is not worker}


def _build(kept: dict[str, Any], task: Any, parts: dict[int, Part], threads: int) -> None:
    # One holder serves all of a worker's shards, so that its threads can share the calls.
    new = Threads(task, list(parts.values()), threads if isinstance(task, BatchTask) else 1)
    if "holder" in kept:
        kept["holder"].shards += new.shards
        new.close()
    else:
        kept.update(holder=new, places={})
    for shard in parts:
        kept["places"][shard] = len(kept["places"])


def _serve(kept: dict[str, Any], calls: Sequence[Call]) -> list[Any]:
    return kept["holder"].run([call._replace(shard=kept["places"][call.shard]) for call in calls])
