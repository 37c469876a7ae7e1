"""The fast path agrees with the methods for one sample, and its sums for EM with the listed candidates."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from spl_framework import AnyArray, BatchTask, Choices, FindsRival, FloatArray, Sample, Scan, SummingBatch
from spl_framework.execution.per_sample import opaque
from spl_framework.testing.laws import Broken, law
from spl_framework.testing.tasks.candidates import (
    ROUNDING,
    Candidate,
    Vector,
    ends,
    require_equal,
    require_tie,
    rounding,
)
from spl_framework.testing.tasks.cases import TaskCase, batch_cases
from spl_framework.testing.tasks.inference_laws import approximate
from spl_framework.testing.tasks.task_bench import TaskBench, drawn
from spl_framework.testing.values import brief, number, same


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


@batch_law("batch-features", needs=("loss", "batch-candidates"), methods=_FEATURES)
def features(bench: TaskBench, case: TaskCase) -> None:
    """A batch's features are those of joint_feature, and decode undoes encode.

    Usual cause: The batch scales, orders or offsets the features in another way than joint_feature does, or leaves out
    the bias.
    """
    asked = some_candidates(bench, case)
    codes = encoded(bench, [each for _, each in asked])
    matrix = bench.shard(case.samples).features(np.array([row for row, _ in asked]), codes).to_sparse()
    for place, ((row, candidate), code) in enumerate(zip(asked, codes.tolist(), strict=True)):
        back = decoded(bench, candidate.sample, code)
        if candidate.phi.differs_at(back.phi) is not None or candidate.loss != back.loss:
            values = {"candidate": str(candidate), "its code": brief(code), "decoded": str(back)}
            raise Broken("decode does not undo encode.", values)
        both = {"joint_feature": candidate.phi, "the batch": Vector.in_row(matrix, place)}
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


def some_candidates(bench: TaskBench, case: TaskCase) -> list[tuple[int, Candidate]]:
    """For each row, the first and last that are known, and one between."""
    rng = np.random.default_rng(case.shift)
    return [
        (row, known[place])
        for row in case.rows.tolist()
        for known in [bench.everything(case.samples[row]).candidates]
        for place in (0, int(rng.integers(len(known))), -1)
    ]


def encoded(bench: TaskBench, candidates: Sequence[Candidate]) -> AnyArray:
    codes = [bench.task.encode(each.sample.x, each.y, each.h) for each in candidates]
    return (
        opaque(codes, len(codes)) if bench.structured else np.array(codes, getattr(bench.task, "code_type", np.int64))
    )


def decoded(bench: TaskBench, sample: Sample, code: Any) -> Candidate:
    y, h = bench.task.decode(sample.x, code if bench.structured else int(code))
    return Candidate(bench.task, sample, y, h, f"decoded from {brief(code)}")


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


def _no_sums(bench: TaskBench) -> str | None:
    if obstacle := no_batch(bench):
        return obstacle
    try:
        batch = bench.shard(drawn(bench.samples, bench.seed, 1)).own
    except Exception:  # The law of batch features reports it.
        return None
    return None if isinstance(batch, SummingBatch) else "the batch has no methods sums and posterior"


_sum_law = functools.partial(batch_law, needs=("batch-scores",), obstacle=_no_sums, share=0.4)


@_sum_law("batch-sums", methods=("batch.sums", "batch.sum_features"))
def sums(bench: TaskBench, case: TaskCase) -> str:
    """sums gives log Σ exp(w·Φ), and the weighted sum of the expected Φ.

    Usual cause: The weights or truth_only are ignored; padding is counted; exp overflows, for want of taking out the
    maximum.
    """
    shard, w = bench.shard(case.samples), case.w
    weights = np.random.default_rng(case.shift).choice([1.0, 0.5, 3.0, 0.0], len(case.rows))
    for truth_only in (True, False):
        call = f"sums(weights={brief(weights)}, truth_only={truth_only})"
        given = shard.sums(case.rows, weights, w, truth_only)
        bare = shard.sums(case.rows, None, w, truth_only).log_sums
        features = np.asarray(given.features, np.float64)
        if features.shape != w.shape:
            raise Broken(f"{call} must give one vector as its features.", {"their shape": str(features.shape)})
        knowns = [(bench.truths if truth_only else bench.everything)(case.samples[row]) for row in case.rows]
        margin = max(_margin(w, known.candidates) for known in knowns)
        expected = np.zeros(len(w))
        for place, known in enumerate(knowns):
            scores = np.array([each.score(w) for each in known.candidates])
            # An incomplete list may hold a candidate twice, so only its best one bounds the sum.
            total = np.logaddexp.reduce(scores) if known.complete else scores.max()
            for said in (given.log_sums[place], bare[place]):
                if said < total - margin or (known.complete and said > total + margin):
                    bound = "at least " * (not known.complete) + number(total)
                    values = {"batch says": number(said), "expected": bound}
                    raise Broken(f"{call} has the wrong log-sum in row {case.rows[place]}.", values, clues(case))
            for candidate, share in zip(known.candidates, np.exp(scores - total), strict=True):
                expected[candidate.phi.indices] += weights[place] * share * candidate.phi.values
        if complete := all(known.complete for known in knowns):
            size = weights.sum() * max(each.phi.norm for known in knowns for each in ends(known.candidates, 8))
            if (index := _vector(expected).differs_at(_vector(features), 4 * margin * size)) is not None:
                values = {"batch says": number(features[index]), "expected": number(expected[index])}
                raise Broken(f"{call} has the wrong expected Φ[{index}].", values, clues(case))
            continue
        # The expected Φ is the gradient of the weighted log-sums, and a convex function lies above its tangent.
        for step in (0.05 * w, -0.05 * w):
            rise = weights @ (shard.sums(case.rows, None, w + step, truth_only).log_sums - bare)
            if rise < features @ step - 2 * margin * weights.sum():
                least = number(float(features @ step))
                values = {"log-sums rise by": number(rise), "features say": f"at least {least}"}
                raise Broken(f"The features of {call} are not the gradient of its log-sums.", values, clues(case))
    return "by brute force" if complete else "against its own gradient"


@_sum_law("batch-posterior", methods=("batch.posterior",))
def posterior(bench: TaskBench, case: TaskCase) -> None:
    """posterior gives each y its best h and p(y | x).

    Usual cause: p(y | x) is taken from the best h, and not from the sum over every h.
    """
    w, shard = case.w, bench.shard(case.samples)
    given = shard.summing.posterior(w.copy(), case.rows)
    for place, row in enumerate(case.rows):
        known = bench.everything(case.samples[row])
        margin = _margin(w, known.candidates)
        # Structures are too many to list, so a posterior may hold only the likeliest.
        least = 0 if bench.structured else 1 - 4 * margin
        if not least <= (total := np.sum(given.probabilities[place])) <= 1 + 4 * margin:
            raise Broken(f"The probabilities in row {row} do not add up to 1.", {"their sum": number(total)})
        scores = np.array([each.score(w) for each in known.candidates])
        outputs = {id(each.y): each.y for each in known.candidates}
        for code, score, said in zip(given.codes[place], given.scores[place], given.probabilities[place], strict=True):
            if score == -np.inf:
                continue
            candidate = decoded(bench, case.samples[row], code)
            require_score(case, candidate, score, f"the posterior in row {row}")
            alike = {key for key, y in outputs.items() if same(y, candidate.y)}
            own = scores[[id(each.y) in alike for each in known.candidates]]
            if own.max(initial=-np.inf) > score + margin:
                values = {"posterior has": candidate.scored(w, False), "best for that y": f"w·Φ = {number(own.max())}"}
                raise Broken(f"The posterior in row {row} does not give an output its best h.", values, clues(case))
            share = np.exp(own - np.logaddexp.reduce(scores)).sum()
            if known.complete and len(own) and abs(said - share) > 4 * margin:
                values = {"output": brief(candidate.y), "batch says": number(said), "expected": number(share)}
                raise Broken(f"A probability in row {row} is wrong.", values, clues(case))


def _margin(w: FloatArray, candidates: Sequence[Candidate]) -> float:
    return rounding(w, *ends(candidates, 8)) + ROUNDING


def _vector(dense: FloatArray) -> Vector:
    return Vector(np.flatnonzero(dense), dense[dense != 0])
