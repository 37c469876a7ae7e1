"""What a batch sums for EM agrees with the listed candidates."""

import functools
from collections.abc import Sequence

import numpy as np

from spl_framework import FloatArray, SummingBatch
from spl_framework.testing.laws import Broken, law
from spl_framework.testing.tasks.batch_laws import clues, decoded, no_batch, require_score
from spl_framework.testing.tasks.candidates import ROUNDING, Candidate, Vector, ends, rounding
from spl_framework.testing.tasks.cases import TaskCase, batch_cases
from spl_framework.testing.tasks.sampling import drawn
from spl_framework.testing.tasks.task_bench import TaskBench
from spl_framework.testing.values import brief, number, same


def _no_sums(bench: TaskBench) -> str | None:
    if obstacle := no_batch(bench):
        return obstacle
    try:
        batch = bench.shard(drawn(bench.samples, bench.seed, 1)).batch
    except Exception:  # The law of batch features reports it.
        return None
    return None if isinstance(batch, SummingBatch) else "the batch has no methods sums and posterior"


_law = functools.partial(law, cases=batch_cases, needs=("batch-scores",), obstacle=_no_sums, share=0.4)


@_law("batch-sums", methods=("batch.sums", "batch.sum_features"))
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


@_law("batch-posterior", methods=("batch.posterior",))
def posterior(bench: TaskBench, case: TaskCase) -> None:
    """posterior gives each y its best h and p(y | x).

    Usual cause: p(y | x) is taken from the best h, and not from the sum over every h.
    """
    w, shard = case.w, bench.shard(case.samples)
    given = shard.summing.posterior(w.copy(), case.rows)
    for place, row in enumerate(case.rows):
        known = bench.everything(case.samples[row])
        margin = _margin(w, known.candidates)
        if not abs((total := given.probabilities[place].sum()) - 1) <= 4 * margin:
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


LAWS = (sums, posterior)
