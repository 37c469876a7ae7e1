"""What a `StructuredBatch` must do beyond any other batch."""

import pickle
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np

from spl_framework.testing.laws import Broken
from spl_framework.testing.tasks.batch_laws import batch_law, clues, encoded, some_candidates
from spl_framework.testing.tasks.candidates import ROUNDING, Vector
from spl_framework.testing.tasks.cases import TaskCase
from spl_framework.testing.tasks.task_bench import TaskBench, drawn
from spl_framework.testing.values import brief, first_change, number, snapshot


def _unstructured(bench: TaskBench) -> str | None:
    return None if bench.structured else "not a StructuredTask"


def _no_differences(bench: TaskBench) -> str | None:
    with suppress(Exception):  # The law of candidates reports it.
        if bench.structured and not bench.shard(drawn(bench.samples, bench.seed, 1)).subtracts():
            return "the batch has no method differences"
    return _unstructured(bench)


@batch_law("batch-candidates", needs=("loss",), obstacle=_unstructured, share=0.3)
def candidates(bench: TaskBench, case: TaskCase) -> None:
    """Candidates pickle, and no later call changes them or their features.

    Usual cause: Slices of one buffer that the batch fills again at each call. Make a new array in every call.
    """
    shard, rows, w = bench.shard(case.samples), case.rows, case.w
    with bench.suspecting("batch.scan"):
        scan = shard.scan(rows, w, False)
        rows_with_rival = np.flatnonzero(scan.rival_scores[:, 0] > -np.inf)
        truth, rivals = scan.truth.codes, scan.rival_codes[rows_with_rival, 0]
    kept: dict[str, Any] = {"scan's truth": list(truth), "scan's rivals": list(rivals)}
    calls = {
        "predict": lambda: list(shard.predict(rows, w).codes),
        "features": lambda: shard.features(rows, truth),
        "differences": lambda: shard.differences(rows[rows_with_rival], rivals, truth[rows_with_rival]),
        "scan": lambda: list(shard.scan(rows, w, False).truth.codes),
    }
    if not (shard.subtracts() and len(rivals)):
        del calls["differences"]
    for turn in ("first", "second"):
        for method, call in calls.items():
            with bench.suspecting(f"batch.{method}"):
                before, answer = snapshot(kept), call()
                if change := first_change(before, snapshot(kept)):
                    fault = f"A call of {method} changed {change[0]}, which the batch had given out."
                    raise Broken(fault, {"before": change[1], "after": change[2]})
            kept[f"the {turn} answer of {method}"] = answer
        w, truth = -w, encoded(bench, [bench.everything(case.samples[row]).candidates[-1] for row in rows])
    with bench.suspecting("batch.scan"):
        for candidate in [*scan.truth.codes, *rivals, *kept["the first answer of predict"]]:
            try:
                pickle.loads(cloudpickle.dumps(candidate))
            except Exception as error:
                values = {"candidate": brief(candidate), "exception": f"{type(error).__name__}: {error}"}
                raise Broken("A candidate does not pickle, so a worker cannot send it.", values) from None


@batch_law("batch-differences", needs=("batch-features",), obstacle=_no_differences, methods=("batch.differences",))
def differences(bench: TaskBench, case: TaskCase) -> None:
    """differences gives the candidate's Φ less the anchor's.

    Usual cause: The signs are swapped; or a part is skipped because the two agree at one of its ends, such as the
    transition out of a tag that differs.
    """
    rng = np.random.default_rng(case.shift)
    rows, asked = zip(*some_candidates(bench, case), strict=True)
    truths = [bench.truths(case.samples[row]).candidates for row in rows]
    anchors = [known[int(rng.integers(len(known)))] for known in truths]
    shard = bench.shard(case.samples)
    matrix = shard.differences(np.array(rows), encoded(bench, asked), encoded(bench, anchors)).to_sparse()
    for place, (row, candidate, anchor) in enumerate(zip(rows, asked, anchors, strict=True)):
        one, other, said = candidate.phi, anchor.phi, Vector.in_row(matrix, place)
        expected = Vector.of(np.append(one.indices, other.indices), np.append(one.values, -other.values))
        if (index := said.differs_at(expected, ROUNDING * max(one.norm, other.norm))) is not None:
            values = {
                "candidate": str(candidate),
                "anchor": str(anchor),
                "batch says": number(said.at(index)),
                "expected": f"{number(one.at(index))} − {number(other.at(index))}",
            }
            raise Broken(f"The difference in Φ[{index}] is wrong in row {row}.", values, clues(case))
