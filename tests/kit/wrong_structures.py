"""Structured tasks with one fault each."""

import threading
from dataclasses import replace

import numpy as np
from toy_chains import Chains, DenseChains, FullBatch, PlainChains, RivalChains, hamming

from kit.wrong_tasks import caught_by
from spl_framework import StructuredScan, Structures

SOUND = [Chains, PlainChains, DenseChains, RivalChains]


@caught_by("batch-candidates", "which the batch had given out")
class ReusesItsTags(Chains):
    class Batch(FullBatch):
        def predict(self, w, rows):
            best, buffers = super().predict(w, rows), vars(self).setdefault("buffers", {})
            for row, tags in zip(rows, best.candidates, strict=True):
                buffers.setdefault(row, [])[:] = tags
            return Structures([buffers[row] for row in rows], best.scores)


@caught_by("batch-candidates", "A call of features changed")
class ReusesItsMatrix(DenseChains):
    class Batch(FullBatch):
        def features(self, rows, candidates):
            phi = super().features(rows, candidates).toarray()
            buffer = vars(self).setdefault("buffer", np.empty((99, phi.shape[1])))
            buffer[: len(phi)] = phi
            return buffer[: len(phi)]


class Locked(list):
    def __init__(self, tags):
        super().__init__(tags)
        self._lock = threading.Lock()


@caught_by("batch-candidates", "does not pickle")
class UnpicklableTags(Chains):
    class Batch(FullBatch):
        def predict(self, w, rows):
            best = super().predict(w, rows)
            return Structures([Locked(tags) for tags in best.candidates], best.scores)


@caught_by("batch-candidates", "for each of the")
class AnswersForAllRows(Chains):
    class Batch(FullBatch):
        def scan(self, w, rows):
            return super().scan(w, range(len(self.samples)))


@caught_by("batch-candidates", "a rival has no loss")
class TruthAmongRivals(Chains):
    rival_inference = RivalChains.rival_inference


@caught_by("batch-differences", "The difference in Φ")
class SubtractsBackwards(Chains):
    class Batch(FullBatch):
        def differences(self, rows, candidates, anchors):
            return super().differences(rows, anchors, candidates)


@caught_by("batch-scores", "is not w·joint_feature")
class LossInTheScores(Chains):
    class Batch(FullBatch):
        def scan(self, w, rows):
            scan = super().scan(w, rows)
            return replace(scan, rivals=Structures(scan.rivals.candidates, scan.rivals.scores + scan.losses))


@caught_by("batch-scores", "has the wrong loss")
class HalvesItsLosses(Chains):
    class Batch(FullBatch):
        def losses(self, rows, rivals):
            return super().losses(rows, rivals) / 2


@caught_by("loss-augmented", "missed a candidate")
class ScansWithTooLittleLoss(Chains):
    class Batch(FullBatch):
        def scan(self, w, rows):
            rivals = self.best(w, rows, bonus=lambda y, tags: hamming(y, tags) / 4)
            return StructuredScan(self.best(w, rows, truth_only=True), rivals, self.losses(rows, rivals))


@caught_by("batch-inference", "The batch and predict disagree")
class PredictsWorseInCompany(Chains):
    class Batch(FullBatch):
        def predict(self, w, rows):
            sign = 1 if len(self.samples) == 1 else -1
            best = super().predict(sign * w, rows)
            return Structures(best.candidates, sign * best.scores)


@caught_by("batch-sums", "wrong log-sum")
class SumsOverEveryTag(Chains):
    class Batch(FullBatch):
        def sums(self, w, rows, weights, truth_only):
            return super().sums(w, rows, weights, False)


@caught_by("batch-posterior", "A probability in row")
class SureOfItsBest(Chains):
    class Batch(FullBatch):
        def posterior(self, w, rows):
            return replace(super().posterior(w, rows), probabilities=np.ones((len(rows), 1)))
