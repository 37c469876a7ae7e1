"""A task answers the same whatever it was asked before, and wherever it has been in between."""

import functools
import pickle
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle

from spl_framework import Model, Sample, load_model
from spl_framework.registry.catalogue import origin_of
from spl_framework.testing.laws import law
from spl_framework.testing.tasks.candidates import Candidate, require_equal, require_tie
from spl_framework.testing.tasks.cases import TaskCase, sample_cases
from spl_framework.testing.tasks.inference_laws import WITH_LOSS
from spl_framework.testing.tasks.task_bench import TaskBench, ask, twin


@law("no-memory", sample_cases, needs=("answers",), share=0.2)
def no_memory(bench: TaskBench, case: TaskCase) -> None:
    """An inference's answer does not depend on earlier calls.

    Usual cause: A cache of scores or answers that is keyed by the sample or by id(w), and not by the values of w; or an
    unseeded random choice.
    """
    # Solvers update w in place, so a cache that knows w by its identity goes stale too.
    for method in bench.inferences:
        with bench.suspecting(method):
            used, w = twin(case.sample), -case.w
            bench.ask(method, w, used)
            w[:] = case.w
            after = bench.ask(method, w, used)
            fresh = ask(twin(bench.unused), method, case.w.copy(), twin(case.sample))
            fault = f"{method} answers differently after a call with −w."
            require_tie({"first call": fresh, "after −w": after}, case.w, method in WITH_LOSS, fault)


@law("saving", sample_cases, needs=("no-memory",), methods=("state", "restore"), share=0.3)
def saving(bench: TaskBench, case: TaskCase) -> None:
    """Saving and loading a model changes nothing.

    Usual cause: fit sets something that state leaves out or restore does not set. JSON turns tuples into lists, and its
    keys must be strings.
    """
    _require_twin(bench, case, _reloaded(bench), case.sample, "loaded")


@law("pickling", sample_cases, needs=("no-memory",), methods=("__init__", "fit"), share=0.1)
def pickling(bench: TaskBench, case: TaskCase) -> None:
    """The task and its samples work after pickling, as on a worker.

    Usual cause: An open file, a lock or a generator in the task or in x; a table that is keyed by id().
    """
    parcel = cloudpickle.dumps((bench.task, case.sample))
    # Loading a class by value overwrites its methods with copies that have lost their file, so prefer a reference.
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        parcel = pickle.dumps((bench.task, case.sample))
    task, sample = pickle.loads(parcel)
    _require_twin(bench, case, task, sample, "unpickled")


@functools.lru_cache(maxsize=1)
def _reloaded(bench: TaskBench) -> Any:
    origin = origin_of("task", bench.task)
    with tempfile.TemporaryDirectory() as folder:
        Model(bench.task, bench.noise(0), 0.0).save(path := Path(folder) / "model.splf")
        return load_model(path, bench.plugin, **{key: origin.options[key] for key in origin.reading}).task


def _require_twin(bench: TaskBench, case: TaskCase, other: Any, sample: Sample, label: str) -> None:
    for method in bench.inferences:
        original, copied = bench.ask(method, case.w, case.sample), ask(other, method, case.w, sample)
        fault = f"{method} answers differently in the {label} task."
        require_tie({"original": original, label: copied}, case.w, method in WITH_LOSS, fault)
    own = bench.answer("predict", case.w, case.sample)
    theirs = Candidate(other, case.sample, own.y, own.h, f"in the {label} task")
    require_equal(own, {"original": own.phi, label: theirs.phi}, f"Φ[{{}}] is different in the {label} task.")
