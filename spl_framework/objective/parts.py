"""A problem cut into parts, each with an object of the back end's that lives where the part's samples do."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray
from spl_framework.core.samples import Sample
from spl_framework.execution.dataset import Dataset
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
        run, samples = int(np.clip(oracle.n // (_RUN * count), 1, _RUN)), oracle.dataset.samples
        self._owners = (np.arange(oracle.n) // run % count).astype(np.min_scalar_type(count))

        def dealt() -> list[list[Sample]]:
            starts = (range(part * run, oracle.n, count * run) for part in range(count))
            return [[sample for start in own for sample in samples[start : start + run]] for own in starts]

        self._dispatcher = oracle.dataset.beside(count, _Resident, dealt)

    def call(self, method: str, *shared: Any, **by_sample: AnyArray | Anchors) -> list[Any]:
        """Call each part's object. It gets its own samples' share of each array or `Anchors` in `by_sample`."""
        self._oracle.check_time()
        calls = []
        for part in range(self._count):
            own = {name: self._narrowed(whole, part) for name, whole in by_sample.items()}
            calls.append(Call(part, "call", (self._key, self._make, method, shared, own)))
        answers, inferences = zip(*self._dispatcher.run(calls, stateful=True), strict=True)
        self._oracle.count(sum(inferences))
        return list(answers)

    def joined(self, arrays: Sequence[AnyArray]) -> AnyArray:
        """One array for all samples, from one for each part's."""
        whole = np.empty(self._oracle.n, arrays[0].dtype)
        for part, array in enumerate(arrays):
            whole[self._owners == part] = array
        return whole

    def _narrowed(self, whole: AnyArray | Anchors, part: int) -> Any:
        """Anchors travel as their codes and their bound."""
        if isinstance(whole, Anchors):
            return self._narrowed(whole.codes, part), whole.tight
        return whole[self._owners == part]


class _Resident:
    """The worker's side of a part. A new key, as of the next restart, replaces the back end's object."""

    def __init__(self, task: Any, samples: Sequence[Sample], _: int) -> None:
        self.dataset, self.key = Dataset(task, samples), ""

    def call(
        self, key: str, make: Callable[[Oracle], Any], method: str, shared: tuple[Any, ...], own: dict[str, Any]
    ) -> tuple[Any, int]:
        if key != self.key:
            self.key, self.oracle = key, Oracle(self.dataset)
            self.made = make(self.oracle)
        own = {name: anchors_of(self.dataset, *value) if type(value) is tuple else value for name, value in own.items()}
        before = self.oracle.inferences
        return getattr(self.made, method)(*shared, **own), self.oracle.inferences - before
