"""Sharing runs among lanes, so that each lane computes a split's features as seldom as it can."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from spl_framework.core.errors import SplfError, warn
from spl_framework.execution.dataset import job_count
from spl_framework.execution.remote import Link, Worker, WorkerLost
from spl_framework.experiments.lanes import ClusterLane, Lane, OwnLane, ProcessLane
from spl_framework.experiments.runs import Figures, Job, Outcome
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
    """Each job's outcome, and how many came from the store. If every run fails, the first failure is raised."""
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
        crew = Crew(left, finish)
        if scheduler is None:
            crew.work_here(min(cores, len(left)))
        else:
            crew.work_on(scheduler)
    failures = [answer for job in work if isinstance(answer := answers[job], SplfError)]
    if len(failures) == len(work):
        raise failures[0]
    return [_outcome(job, answers[job]) for job in work], reused


def _outcome(job: Job, answer: Figures | SplfError) -> Outcome:
    figures: Figures = {"error": str(answer)} if isinstance(answer, SplfError) else answer
    return Outcome(job.solver, float(job.plan.C or 0), job.plan.seed, job.split.fold, **figures)


class Crew:
    """A thread drives each lane, and takes its next job when it is free."""

    def __init__(self, work: Sequence[Job], finish: Callable[[Job, Figures | SplfError], None]) -> None:
        self.finish, self.unfinished = finish, len(work)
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

    def work_here(self, cores: int) -> None:
        """The caller is one of the lanes, so a short comparison never waits for a process to start."""
        lanes = [ProcessLane() for _ in range(cores - 1)]
        try:
            for lane in lanes:
                self._in_thread(lane)
            self._drive(OwnLane())
            if self.error:
                raise self.error
        finally:
            self._stop()
            for lane in lanes:
                lane.close()

    def work_on(self, scheduler: Any) -> None:
        """Workers that join on the way get a lane too."""
        link = Link(scheduler)
        threads: dict[Worker, threading.Thread] = {}
        try:
            while not self._over():
                for worker in link.workers():
                    if worker not in threads:
                        threads[worker] = self._in_thread(ClusterLane(worker))
                with self.changed:
                    self.changed.wait_for(self._over, _SECONDS_BETWEEN_LOOKS)
            for thread in threads.values() if self.error is None else ():
                thread.join()
            if self.error:
                raise self.error
        finally:
            self._stop()
            link.close()

    def _over(self) -> bool:
        return self.stopped or not self.unfinished

    def _stop(self, error: BaseException | None = None) -> None:
        with self.changed:
            self.stopped, self.error = True, self.error or error
            self.changed.notify_all()

    def _in_thread(self, lane: Lane) -> threading.Thread:
        def drive() -> None:
            try:
                self._drive(lane)
            except WorkerLost as lost:
                if not self.stopped:
                    warn(f"worker {lost} was lost; its runs go to the others")
            except BaseException as error:
                self._stop(error)

        thread = threading.Thread(target=drive, daemon=True)
        thread.start()
        return thread

    def _drive(self, lane: Lane) -> None:
        lane.start(self.plugins)
        while job := self._take(lane):
            try:
                self._end(job, lane.run(job))
            except WorkerLost:
                self._give_back(job)
                raise

    def _take(self, lane: Lane) -> Job | None:
        """A job of the split that the lane holds, or of the next untouched one, or of the one with most left."""
        with self.changed:
            self.changed.wait_for(lambda: self._over() or any(self.waiting.values()))
            if self._over():
                return None
            split = lane.split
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
