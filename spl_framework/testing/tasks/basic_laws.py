"""The laws that all others rest on: methods leave their arguments alone, and give answers of the right form."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from spl_framework import BatchTask, FloatArray, Sample, Validates
from spl_framework.testing.laws import Broken, law
from spl_framework.testing.tasks.candidates import Candidate, ends, require_equal
from spl_framework.testing.tasks.cases import TaskCase, plain_cases, truth_cases
from spl_framework.testing.tasks.task_bench import TaskBench, twin
from spl_framework.testing.values import brief, first_change, number, same, snapshot


@law("no-mutation", plain_cases, share=0.2)
def no_mutation(bench: TaskBench, case: TaskCase) -> None:
    """No method changes w, x or y.

    Usual cause: An in-place operation (+=, *=, sort, or assignment to a slice) on an argument or on a view of it.
    Slices and reshape give views, so copy first.
    """
    if bench.changed_by_fit:
        raise _changed("fit", bench.changed_by_fit)
    sample, w = twin(case.sample), case.w.copy()
    arguments = {"w": w, "x": sample.x, "y": sample.y}
    before = snapshot(arguments)
    for method, call in _calls(bench, sample, w):
        with suppress(Exception):  # The laws that follow report exceptions.
            call()
        if change := first_change(before, snapshot(arguments)):
            bench.culprit = method
            raise _changed(method, change)


def _calls(bench: TaskBench, sample: Sample, w: FloatArray) -> Iterator[tuple[str, Callable[[], Any]]]:
    """The simplest methods come first, so that one which calls another is not blamed for it."""
    task, x, y, made = bench.task, sample.x, sample.y, dict[str, Any]()
    if bench.lists:
        yield "outputs", lambda: list(itertools.islice(task.outputs(x), 4))
        yield "latents", lambda: list(itertools.islice(task.latents(x, y), 4))
    yield "initial_latent", lambda: made.update(h=bench.first(sample).h)
    yield "joint_feature", lambda: task.joint_feature(x, y, made["h"])
    yield "loss", lambda: task.loss(x, y, y, made["h"])
    if isinstance(task, BatchTask):
        rows = np.zeros(1, np.int64)
        yield "batch", lambda: made.update(batch=bench.shard([sample]).own)
        yield "batch.scan", lambda: made["batch"].scan(w, rows)
        yield "batch.predict", lambda: made["batch"].predict(w, rows)
        yield "batch.sums", lambda: made["batch"].sums(w, rows, np.ones(1), False)
        yield "batch.posterior", lambda: made["batch"].posterior(w, rows)
    for method in bench.inferences:
        yield method, lambda method=method: bench.ask(method, w, sample)  # type: ignore[misc]


def _changed(method: str, change: tuple[str, str, str]) -> Broken:
    path, old, new = change
    return Broken(f"{method} changed {path}.", {"before": old, "after": new})


@law("features", plain_cases, needs=("no-mutation",), methods=("joint_feature",))
def features(bench: TaskBench, case: TaskCase) -> None:
    """Φ is finite, repeatable and n_features long.

    Usual cause: A bias or block that n_features does not count; a slice cut short at the end of x; a division by zero
    or log(0); a random or reused buffer.
    """
    task, x = bench.task, case.sample.x
    known = [bench.first(case.sample), *bench.everything(case.sample).candidates]
    vectors = [candidate.phi for candidate in known]
    candidate, vector = known[case.shift % len(known)], vectors[case.shift % len(known)]
    kept = task.joint_feature(x, candidate.y, candidate.h)
    fault = "Two calls of joint_feature gave different vectors."
    require_equal(candidate, {"Φ[{}]": vector, "then": candidate.read(kept)}, fault)
    for other in ends(known[1:], 2):
        task.joint_feature(x, other.y, other.h)
        fault = "A later call of joint_feature overwrote the vector that an earlier one returned."
        require_equal(candidate, {"Φ[{}]": vector, "then": candidate.read(kept)}, fault)


@law("loss", plain_cases, needs=("features",), methods=("loss",))
def loss(bench: TaskBench, case: TaskCase) -> None:
    """The loss is finite, never negative, and 0 for the true y.

    Usual cause: A similarity in place of a loss (== for !=); a difference without abs; a term that depends on h even
    when y is right.
    """
    for candidate in [bench.first(case.sample), *bench.truths(case.sample).candidates]:
        _require_no_loss(candidate)
    for candidate in bench.everything(case.sample).candidates:
        _require_sound_loss(candidate)


@law("answers", plain_cases, needs=("loss",), share=0.5)
def answers(bench: TaskBench, case: TaskCase) -> None:
    """Each inference returns a candidate that the task accepts.

    Usual cause: y and h in the wrong order; h alone where (y, h) is due, or the reverse; an index in place of its
    label.
    """
    for method in bench.inferences:
        with bench.suspecting(method):
            if answer := bench.ask(method, case.w, case.sample):
                _require_valid(bench, answer)
                _require_usable(answer)
                _require_sound_loss(answer)


@law("truth", truth_cases, needs=("answers",), methods=("latent_inference", "initial_latent"), share=0.5)
def truth(bench: TaskBench, case: TaskCase) -> None:
    """The true y, with its first or imputed h, is valid and has no loss.

    Usual cause: latent_inference or initial_latent ignores y, or leaves the range that latents lists.
    """
    sample, known = case.sample, bench.truths(case.sample)
    imputed, first = bench.answer("latent_inference", case.w, sample), bench.first(sample, case.shift)
    for candidate in (imputed, first):
        _require_valid(bench, candidate)
        _require_no_loss(candidate)
    if not same(first.h, (again := bench.first(sample, case.shift)).h) and first.phi.differs_at(again.phi) is not None:
        fault = "initial_latent gave two values for one seed. It must draw only from the rng that it is given."
        raise Broken(fault, {"first": brief(first.h), "then": brief(again.h)})
    alike = (each for each in known.candidates if math.isclose(each.phi.norm, first.phi.norm, rel_tol=1e-3))
    if known.complete and all(first.phi.differs_at(each.phi) is not None for each in alike):
        listed = brief([each.h for each in known.candidates])
        raise Broken("initial_latent gave an h that latents does not list.", {"h": brief(first.h), "listed": listed})


def _require_valid(bench: TaskBench, candidate: Candidate) -> None:
    if isinstance(bench.task, Validates) and not bench.task.is_valid(candidate.sample.x, candidate.y, candidate.h):
        raise Broken(f"is_valid rejects the answer {candidate.source}.", {"answer": str(candidate)})


def _require_usable(answer: Candidate) -> None:
    try:
        _ = answer.phi, answer.loss
    except Broken:
        raise
    except Exception as error:
        values = {"answer": str(answer), "exception": f"{type(error).__name__}: {error}"}
        raise Broken(f"joint_feature or loss cannot take the answer {answer.source}.", values) from None


def _require_no_loss(candidate: Candidate) -> None:
    if candidate.loss != 0:
        values = {"candidate": f"{candidate}, {candidate.source}", "its loss": number(candidate.loss), "expected": "0"}
        raise Broken("The true y has a loss.", values)


def _require_sound_loss(candidate: Candidate) -> None:
    if not 0 <= candidate.loss < math.inf:
        values = {"candidate": f"{candidate}, {candidate.source}", "its loss": number(candidate.loss)}
        raise Broken("A loss is negative or not finite.", values)


LAWS = (no_mutation, features, loss, answers, truth)
