"""The fast path agrees with the methods for one sample."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spl_framework import BatchTask, Choices, FindsRival, Sample, Scan
from spl_framework.testing.laws import Broken, law
from spl_framework.testing.tasks.candidates import Candidate, Vector, require_equal, require_tie, rounding
from spl_framework.testing.tasks.cases import TaskCase, batch_cases
from spl_framework.testing.tasks.inference_laws import approximate
from spl_framework.testing.tasks.task_bench import TaskBench
from spl_framework.testing.values import number


class _Row(NamedTuple):
    """What a batch said of one sample: each candidate, with the score and loss that it reported."""

    truth: tuple[Candidate, float]
    prediction: tuple[Candidate, float]
    rivals: list[tuple[Candidate, float, float]]


def no_batch(bench: TaskBench) -> str | None:
    return None if isinstance(bench.task, BatchTask) else "no method batch"


batch_law = functools.partial(law, cases=batch_cases, obstacle=no_batch, share=0.5)
_FEATURES = ("joint_feature", "batch", "batch.features", "batch.class_features", "encode", "decode")
_SCANNING = ("batch.scan", "batch.predict", "batch.best_latents", "batch.latent_scores")


@batch_law("batch-features", needs=("loss",), methods=_FEATURES)
def features(bench: TaskBench, case: TaskCase) -> None:
    """A batch's features are those of joint_feature, and decode undoes encode.

    Usual cause: The batch scales, orders or offsets the features in another way than joint_feature does, or leaves out
    the bias.
    """
    task, rng = bench.task, np.random.default_rng(case.shift)
    asked = [
        (row, known[place])
        for row in case.rows.tolist()
        for known in [bench.everything(case.samples[row]).candidates]
        for place in (0, int(rng.integers(len(known))), -1)
    ]
    codes = np.array([task.encode(each.sample.x, each.y, each.h) for _, each in asked], np.int64)
    matrix = bench.shard(case.samples).features(np.array([row for row, _ in asked]), codes).to_sparse()
    for place, ((row, candidate), code) in enumerate(zip(asked, codes.tolist(), strict=True)):
        back = decoded(bench, candidate.sample, code)
        if candidate.phi.differs_at(back.phi) is not None or candidate.loss != back.loss:
            values = {"candidate": str(candidate), "its code": str(code), "decoded": str(back)}
            raise Broken("decode does not undo encode.", values)
        own = slice(*matrix.indptr[place : place + 2])
        both = {"joint_feature": candidate.phi, "the batch": Vector.of(matrix.indices[own], matrix.data[own])}
        require_equal(candidate, both, f"Φ[{{}}] differs in row {row}.", clues(case))


@batch_law("batch-scores", needs=("batch-features",), methods=_SCANNING)
def scores(bench: TaskBench, case: TaskCase) -> None:
    """The scores and losses that a batch reports are those of its candidates.

    Usual cause: w is reshaped in the wrong order; the loss is added into the scores; scores are kept from an earlier w;
    or an array that was returned is written to again.
    """
    for row, said in zip(case.rows, _ask_batch(bench, case), strict=True):
        for part, (candidate, score) in (("scan's truth", said.truth), ("predict", said.prediction)):
            require_score(case, candidate, score, f"{part} in row {row}")
        for candidate, score, loss in said.rivals:
            require_score(case, candidate, score, f"a rival in row {row}")
            if abs(loss - candidate.loss) > rounding(np.zeros_like(case.w), candidate):
                values = {"rival": str(candidate), "scan says": number(loss), "loss says": number(candidate.loss)}
                raise Broken(f"A rival in row {row} has the wrong loss.", values, clues(case))


@batch_law(
    "batch-inference",
    needs=("latent-inference", "prediction", "loss-augmented", "rival"),
    obstacle=lambda bench: no_batch(bench) or approximate(bench),
    methods=_SCANNING,
)
def inference(bench: TaskBench, case: TaskCase) -> None:
    """A batch finds candidates as good as those found for one sample.

    Usual cause: Padding that can win (fill it with −inf); a maximum over the wrong axis; the loss left out of the
    choice.
    """
    w, tight = case.w, isinstance(bench.task, FindsRival)
    for row, said in zip(case.rows, _ask_batch(bench, case), strict=True):
        rivals = [candidate for candidate, _, _ in said.rivals]
        if said.truth[0].loss != 0:
            raise Broken(f"scan's truth in row {row} has a loss.", {"its truth": said.truth[0].scored(w, True)})
        if tight and (free := next((each for each in rivals if each.loss <= 0), None)):
            fault = f"A rival in row {row} has no loss. In a task with rival_inference, scan must leave those out."
            raise Broken(fault, {"rival": free.scored(w, True)})
        best_rival = max(rivals, key=lambda each: each.value(w, True), default=None)
        for method, found, with_loss in (
            ("latent_inference", said.truth[0], False),
            ("predict", said.prediction[0], False),
            ("rival_inference" if tight else "loss_augmented_inference", best_rival, True),
        ):
            single = bench.ask(method, w, case.samples[row])
            fault = f"The batch and {method} disagree in row {row}."
            require_tie({method: single, "the batch": found}, w, with_loss, fault, clues(case))


def decoded(bench: TaskBench, sample: Sample, code: int) -> Candidate:
    y, h = bench.task.decode(sample.x, int(code))
    return Candidate(bench.task, sample, y, h, f"decoded from {code}")


def require_score(case: TaskCase, candidate: Candidate, score: float, part: str) -> None:
    if not abs(score - candidate.score(case.w)) <= rounding(case.w, candidate):
        values = {"candidate": str(candidate), "batch says": number(score), "w·Φ is": number(candidate.score(case.w))}
        raise Broken(f"The score of {part} is not w·joint_feature.", values, clues(case))


def clues(case: TaskCase) -> Iterator[str]:
    if len(case.rows) < len(case.samples):
        yield "only some rows were asked for: a place in `rows` is mistaken for the row itself"
    if len(case.samples) > 1:
        yield "the batch holds several samples: one sample's values are mixed with another's"


def _ask_batch(bench: TaskBench, case: TaskCase) -> Iterator[_Row]:
    """Calls with −w come before and after, to show up a stale cache and a reused buffer."""
    shard, unlabelled = bench.shard(case.samples), bench.shard([replace(each, y=None) for each in case.samples])
    answers: list[tuple[Scan, Choices]] = [
        (shard.scan(case.rows, w, False), unlabelled.predict(case.rows, w)) for w in (-case.w, case.w, -case.w)
    ]
    scan, best = answers[1]
    for place, row in enumerate(case.rows):
        sample = case.samples[row]
        rivals = zip(scan.rival_codes[place], scan.rival_scores[place], scan.rival_losses[place], strict=True)
        yield _Row(
            (decoded(bench, sample, scan.truth.codes[place]), scan.truth.scores[place]),
            (decoded(bench, sample, best.codes[place]), best.scores[place]),
            [(decoded(bench, sample, code), score, loss) for code, score, loss in rivals if score > -np.inf],
        )
