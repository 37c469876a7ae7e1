"""Each inference is optimal: by brute force where all candidates can be listed, and else against all that are known.

Only values are compared, so ties are no failure.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from spl_framework import FindsRival, FloatArray
from spl_framework.testing.laws import Broken, Law, law
from spl_framework.testing.tasks.candidates import Candidate, rounding
from spl_framework.testing.tasks.cases import TaskCase, sample_cases, truth_cases
from spl_framework.testing.tasks.task_bench import Known, TaskBench
from spl_framework.testing.values import number, same

WITH_LOSS = ("loss_augmented_inference", "rival_inference")
# Weights for other answers, as (multiple of w, multiple of noise). Those near w find what a greedy search just missed.
_NEIGHBOURS = ((1.0, 0.2), (1.0, 0.6), (0.3, 0.3), (-1.0, 0.0), (0.0, 3.0))
_RESTS_ON = ("truth", "no-memory", "batch-scores")


def optimal(method: str, bench: TaskBench, case: TaskCase) -> str:
    outcomes = [_optimal_at_w(method, bench, case) for _ in case.turns()]
    return "by brute force" if all(outcomes) else "against other answers"


def _optimal_at_w(method: str, bench: TaskBench, case: TaskCase) -> bool:
    """Says whether every candidate was tried."""
    w, with_loss = case.w, method in WITH_LOSS
    known = _competitors(method, bench, case)
    field = [each for each in known.candidates if method != "rival_inference" or each.loss > 0]
    answer = bench.ask(method, w, case.sample)
    best = max(field, key=lambda each: each.value(w, with_loss), default=None)
    if answer and method == "rival_inference" and answer.loss <= 0:
        raise Broken("rival_inference returned a candidate that has no loss.", {"its answer": answer.scored(w, True)})
    if best and not answer:
        raise Broken(f"{method} returned None, but there is a rival.", {"a rival": best.scored(w, with_loss)})
    if answer and best:
        excess, margin = answer.value(w, with_loss) - best.value(w, with_loss), rounding(w, answer, best)
        values = {"its answer": answer.scored(w, with_loss)}
        if excess < -margin:
            values |= {"better": f"{best.scored(w, with_loss)}\n({best.source})"}
            clues = _clues(answer, best, field, known.complete, w, with_loss)
            raise Broken(f"{method} missed a candidate that is better by {number(-excess)}.", values, clues)
        if excess > margin and known.complete:
            raise Broken(
                f"{method} beats every listed candidate. Its answer is not allowed, or outputs and latents omit it.",
                values | {"best listed": best.scored(w, with_loss)},
                ["the answer is missing from the list: compare the limits of the search with those of latents"],
            )
    return known.complete


def _competitors(method: str, bench: TaskBench, case: TaskCase) -> Known:
    sample, truth_only = case.sample, method == "latent_inference"
    known = bench.truths(sample) if truth_only else bench.everything(sample)
    if known.complete:
        return known
    spread = float(np.abs(case.w).max()) / 3 or 1.0
    found = [bench.ask(other, case.w, sample) for other in bench.inferences if other != method]
    for turn, (own, noise) in enumerate(_NEIGHBOURS, 1):
        w = own * case.w + noise * spread * bench.noise(case.shift + 97 * turn)
        found += [bench.ask(other, w, sample, " under other weights") for other in dict.fromkeys((method, "predict"))]
    others = [each for each in found if each and (not truth_only or same(each.y, sample.y))]
    return Known([*known.candidates, *others], False)


def _clues(
    answer: Candidate, best: Candidate, field: Sequence[Candidate], complete: bool, w: FloatArray, with_loss: bool
) -> Iterator[str]:
    """What the inference may be maximising instead, and where the candidate that it missed lies."""
    margin = rounding(w, answer, best)
    scores, losses = np.array([(each.score(w), each.loss * with_loss) for each in field]).T

    def maximises(of_score: float, of_loss: float) -> bool:
        own = of_score * answer.score(w) + of_loss * answer.loss * with_loss
        return bool(own >= (of_score * scores + of_loss * losses).max() - margin)

    if with_loss and maximises(1, 0):
        yield "the answer is the best by w·Φ alone: the loss is left out"
    if with_loss and maximises(1, -1):
        yield "the answer is the best by w·Φ − Δ: the loss has the wrong sign"
    if maximises(-1, -1):
        yield "the answer is the worst candidate: argmin stands for argmax, or a sign is wrong"
    if with_loss and maximises(-1, 1):
        yield "the answer is the best by Δ − w·Φ: the score has the wrong sign"
    if complete:
        siblings = [each for each in field if each.y is best.y]
        if best is siblings[-1]:
            yield "the h that was missed is the last that latents lists: the search stops one short"
        if best is siblings[0]:
            yield "the h that was missed is the first that latents lists: the search starts one late"
        if best.y is field[-1].y:
            yield "the y that was missed is the last that outputs lists"
    if best.value(w, with_loss) <= 0:
        yield "no candidate scores above 0: the search starts from a best score of 0, and not of −inf"
    if with_loss and best.score(w) > answer.score(w) and best.loss < answer.loss:
        yield "the answer has too much loss: the search weighs it more than the method loss does, or skips the true y"
    if with_loss and best.score(w) <= answer.score(w) and best.loss > answer.loss:
        yield "the answer has too little loss: the search weighs the loss less than the method loss does"


def approximate(bench: TaskBench) -> str | None:
    return "the task declares approximate_inference" if getattr(bench.task, "approximate_inference", False) else None


@law(
    "slack-bound",
    sample_cases,
    needs=("latent-inference", "prediction", "loss-augmented"),
    obstacle=approximate,
    methods=("outputs", "predict", "loss_augmented_inference"),
    share=0.4,
)
def slack_bound(bench: TaskBench, case: TaskCase) -> None:
    """The slack is at least the loss of the prediction.

    Usual cause: The three inferences do not search the same candidates; often outputs cannot give the true y.
    """
    for w in case.turns():
        truth, guess, worst = (bench.answer(method, w, case.sample) for method in bench.inferences[:3])
        if (slack := worst.value(w, True) - truth.score(w)) < guess.loss - 2 * rounding(w, truth, guess, worst):
            values = {"loss-augmented": worst.scored(w, True), "imputed truth": truth.scored(w, False)}
            fault = f"The slack is {number(slack)}, below the prediction's loss of {number(guess.loss)}."
            raise Broken(fault, {**values, "prediction": guess.scored(w, True)})


def _no_rival(bench: TaskBench) -> str | None:
    return approximate(bench) if isinstance(bench.task, FindsRival) else "no method rival_inference"


def _optimality(name: str, method: str, claim: str, usual_cause: str) -> Law:
    return Law(
        name,
        claim,
        usual_cause,
        functools.partial(optimal, method),
        truth_cases if method == "latent_inference" else sample_cases,
        _RESTS_ON,
        _no_rival if method == "rival_inference" else approximate,
        (method,),
        share=0.6,
    )


LAWS = (
    _optimality(
        "latent-inference",
        "latent_inference",
        "latent_inference gives the h with the highest w·Φ for the true y.",
        "A range that ends one short; a greedy choice; a score that is not the w·Φ of joint_feature.",
    ),
    _optimality(
        "prediction",
        "predict",
        "predict gives the (y, h) with the highest w·Φ.",
        "A range that ends one short; a greedy choice; a bias that joint_feature has and the search lacks; a block of "
        "w that the search reads transposed; back-pointers followed in the wrong order.",
    ),
    _optimality(
        "loss-augmented",
        "loss_augmented_inference",
        "loss_augmented_inference gives the (y, h) with the highest w·Φ + Δ.",
        "The search leaves out the loss, or adds one that is not the method loss; or it has a fault of predict.",
    ),
    _optimality(
        "rival",
        "rival_inference",
        "rival_inference gives the highest w·Φ + Δ among the candidates that have a loss.",
        "The true y is not masked; or the wrong outputs differ in loss, and the search leaves it out.",
    ),
    slack_bound,
)
