"""A problem cut into parts, each with an object of the back end's that lives where the part's samples do."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, FloatArray
from spl_framework.core.samples import Sample
from spl_framework.execution.dataset import Dataset, compact
from spl_framework.execution.dispatch import Call
from spl_framework.objective.anchors import Anchors, anchors_of
from spl_framework.objective.oracle import Oracle

# Samples are dealt in runs of at most this many, since neighbours often share the work on their features.
_RUN = 64


class Parts:
    """Parts must be alike, or they take hundreds of passes to agree.

    Data is often sorted by class, so the samples are dealt out in turn, and each part builds batches of its own.
    """

    def __init__(self, oracle: Oracle, count: int, make: Callable[[Oracle], Any]) -> None:
        self._oracle, self._make, self._key, self._count = oracle, make, uuid.uuid4().hex, count
        n, samples = oracle.n, oracle.dataset.samples
        run = int(np.clip(n // (_RUN * count), 1, _RUN))
        self._owners = np.resize(np.arange(count, dtype=np.min_scalar_type(count)).repeat(run), n)

        def dealt(part: int) -> Iterator[Sample]:
            return chain.from_iterable(samples[start : start + run] for start in range(part * run, n, count * run))

        self._dispatcher = oracle.dataset.beside(count, _Resident, dealt)
        oracle.delegate = self._whole_pass

    def call(self, method: str, *shared: Any, **by_sample: AnyArray | Anchors) -> list[Any]:
        """Call each part's object. It gets its own samples' share of each array or `Anchors` in `by_sample`."""
        shares = (
            {name: self._narrowed(whole, part) for name, whole in by_sample.items()} for part in range(self._count)
        )
        return self._run("call", [(method, shared, own) for own in shares])

    def joined(self, arrays: Sequence[AnyArray]) -> AnyArray:
        """One array for all samples, from one for each part's."""
        whole = np.empty(self._oracle.n, np.result_type(*arrays))
        for part, array in enumerate(arrays):
            whole[self._owners == part] = array
        return whole

    def _whole_pass(self, w: FloatArray, tight: bool) -> tuple[AnyArray, FloatArray]:
        codes, slacks = zip(*self._run("ask", [(w, tight)] * self._count), strict=True)
        return self.joined(codes), self.joined(slacks)

    def _run(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        self._oracle.check_time()
        calls = [Call(part, "serve", (self._key, self._make, method, own)) for part, own in enumerate(arguments)]
        answers, inferences = zip(*self._dispatcher.run(calls, stateful=True), strict=True)
        self._oracle.count(sum(inferences))
        return list(answers)

    def _narrowed(self, whole: AnyArray | Anchors, part: int) -> Any:
        """Anchors travel as their codes and their bound."""
        if isinstance(whole, Anchors):
            return self._narrowed(compact(whole.codes), part), whole.tight
        return whole[self._owners == part]


class _Resident:
    """The worker's side of a part. A new key, as of the next restart, replaces the back end's object."""

    def __init__(self, task: Any, samples: Sequence[Sample], _: int) -> None:
        self.dataset, self.key = Dataset(task, samples), ""

    def serve(
        self, key: str, make: Callable[[Oracle], Any], method: str, arguments: tuple[Any, ...]
    ) -> tuple[Any, int]:
        if key != self.key:
            self.key, self.oracle = key, Oracle(self.dataset)
            self.made = make(self.oracle)
        before = self.oracle.inferences
        return getattr(self, method)(*arguments), self.oracle.inferences - before

    def call(self, method: str, shared: tuple[Any, ...], own: dict[str, Any]) -> Any:
        anchors = {name: anchors_of(self.dataset, *v) for name, v in own.items() if type(v) is tuple}
        return getattr(self.made, method)(*shared, **own | anchors)

    def ask(self, w: FloatArray, tight: bool) -> tuple[AnyArray, FloatArray]:
        answers = self.oracle.ask(w, None, tight)
        return compact(answers.codes), answers.slacks
