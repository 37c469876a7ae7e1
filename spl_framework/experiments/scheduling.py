"""Sharing runs among workers, so that each computes a split's features as seldom as it can."""

import threading
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from spl_framework.core.errors import DataWarning, SplfError, warn
from spl_framework.execution.dataset import job_count
from spl_framework.execution.workers import Pool, ProcessDied, ProcessWorker, State, Worker, WorkerLost, open_pool
from spl_framework.experiments.runs import Bench, Budget, Figures, Job, Outcome
from spl_framework.experiments.splits import Split
from spl_framework.experiments.store import Store
from spl_framework.registry.catalogue import origin_of

OnRun = Callable[[Outcome, int, int], None]
"""Hears of each run that ends, with how many have ended and how many there are."""

_ATTEMPTS = 3
_SECONDS_BETWEEN_LOOKS = 0.5


def run_all(
    work: Sequence[Job], jobs: int = 1, scheduler: Any = None, store: Store | None = None, on_run: OnRun | None = None
) -> tuple[list[Outcome], int]:
    """Each job's outcome, and how many came from the store. If every first start fails, the first is raised."""
    cores = job_count(jobs)
    answers: dict[Job, Figures | SplfError] = {job: saved for job in work if store and (saved := store.load(job))}
    reused = len(answers)

    def finish(job: Job, answer: Figures | SplfError) -> None:
        answers[job] = answer
        if store and not isinstance(answer, SplfError):
            store.save(job, answer)
        if on_run:
            on_run(_outcome(job, answer), len(answers), len(work))

    if left := [job for job in work if job not in answers]:
        RunQueue(left, finish, open_pool(min(cores, len(left)), scheduler)).drain()
    failures = [answer for job in work if isinstance(answer := answers[job], SplfError)]
    if len(failures) == len(work) and not work[0].budget:
        raise failures[0]
    return [_outcome(job, answers[job]) for job in work], reused


def _outcome(job: Job, answer: Figures | SplfError) -> Outcome:
    figures: Figures = {"error": str(answer)} if isinstance(answer, SplfError) else answer
    return Outcome(job.solver, float(job.plan.C or 0), job.plan.seed, job.split.fold, **figures)


class RunQueue:
    """A thread drives each worker, and takes its next job when it is free."""

    def __init__(self, work: Sequence[Job], finish: Callable[[Job, Figures | SplfError], None], pool: Pool) -> None:
        self.finish, self.pool, self.unfinished = finish, pool, len(work)
        self.waiting: dict[Split, list[Job]] = {job.split: [] for job in work}
        # A higher C takes longer. Jobs are taken from the end, so the last to run are short.
        for job in sorted(work, key=lambda job: job.plan.C or 0):
            self.waiting[job.split].append(job)
        self.plugins = {
            f"{kind} {origin_of(kind, plugin).name}": plugin
            for job in work
            for kind, plugin in (("task", job.split.task), ("solver", job.plan.solver), ("qp", job.plan.qp))
        }
        self.visited: set[Split] = set()
        self.losses: Counter[Job] = Counter()
        self.changed = threading.Condition()
        self.stopped = False
        self.error: BaseException | None = None

    def drain(self) -> None:
        """The caller works too, and never waits for a process to start. On a cluster, it watches for new workers."""
        threads: dict[Worker, threading.Thread] = {}
        try:
            while not self._over():
                for worker in self.pool.workers():
                    if worker not in threads and worker is not self.pool.caller:
                        threads[worker] = threading.Thread(target=self._drive_in_thread, args=(worker,), daemon=True)
                        threads[worker].start()
                if self.pool.caller:
                    self._drive(self.pool.caller)
                with self.changed:
                    self.changed.wait_for(self._over, _SECONDS_BETWEEN_LOOKS)
            for thread in () if self.error or self.pool.caller else threads.values():
                thread.join()
            if self.error:
                raise self.error
        finally:
            self._stop()
            self.pool.close()

    def _over(self) -> bool:
        return self.stopped or not self.unfinished

    def _stop(self, error: BaseException | None = None) -> None:
        with self.changed:
            self.stopped, self.error = True, self.error or error
            self.changed.notify_all()

    def _drive_in_thread(self, worker: Worker) -> None:
        try:
            for subject, plugin in self.plugins.items():
                worker.submit(subject, _load, plugin)()
            self._drive(worker)
        except WorkerLost as lost:
            if not self.stopped:
                warn(f"worker {lost} was lost; its runs go to the others")
        except BaseException as error:
            self._stop(error)

    def _drive(self, worker: Worker) -> None:
        held, run = None, _run if worker is self.pool.caller else _run_recording_warnings
        while job := self._take(held):
            new_split, held = None if job.split is held else job.split, job.split
            try:
                answer, messages = worker.submit("the task", run, new_split, job.plan, job.budget)()
            except WorkerLost:
                self._give_back(job)
                raise
            except ProcessDied as error:
                assert isinstance(worker, ProcessWorker)
                worker.restart()
                answer, messages, held = error, [], None
            for message in messages:
                warn(message)
            self._end(job, answer)

    def _take(self, split: Split | None) -> Job | None:
        """A job of the split that the worker holds, or of the next untouched one, or of the one with most left."""
        with self.changed:
            self.changed.wait_for(lambda: self._over() or any(self.waiting.values()))
            if self._over():
                return None
            if split is None or not self.waiting[split]:
                open_splits = [split for split, jobs in self.waiting.items() if jobs]
                untouched = (split for split in open_splits if split not in self.visited)
                split = next(untouched, None) or max(open_splits, key=lambda split: len(self.waiting[split]))
                self.visited.add(split)
            return self.waiting[split].pop()

    def _end(self, job: Job, answer: Figures | SplfError) -> None:
        with self.changed:
            if not self.stopped:
                self.finish(job, answer)
                self.unfinished -= 1
                self.changed.notify_all()

    def _give_back(self, job: Job) -> None:
        with self.changed:
            self.losses[job] += 1
            if self.losses[job] == _ATTEMPTS:
                self._end(job, SplfError(f"{_ATTEMPTS} workers died during it, perhaps for lack of memory"))
            else:
                self.waiting[job.split].append(job)
                self.changed.notify_all()


def _load(state: State, plugin: Any) -> None:
    """Unpickling the argument shows that the worker has the plugin."""


def _run(state: State, split: Split | None, plan: Any, budget: Budget | None) -> tuple[Figures | SplfError, list[str]]:
    return state.setdefault("bench", Bench()).run(split, plan, budget), []


def _run_recording_warnings(
    state: State, split: Split | None, plan: Any, budget: Budget | None
) -> tuple[Figures | SplfError, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        answer, _ = _run(state, split, plan, budget)
    return answer, [str(warning.message) for warning in caught if warning.category is DataWarning]
