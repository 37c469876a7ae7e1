"""Inference over every box of each photo, for every class."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spl_framework import (
    AnyArray,
    BestLatents,
    Blocks,
    BoolArray,
    Choices,
    ClassBatch,
    FloatArray,
    InputError,
    IntArray,
    LatentScores,
    Scan,
    Sums,
)
from splf_objects.patches.boxes import Boxes
from splf_objects.patches.whitening import STEPS

# A box's vector then has a length of about 1.
_SCALE = 1 / (3 * STEPS)


def heat_maps(blocks: FloatArray, patches: AnyArray) -> FloatArray:
    """Each class's score for each patch, as (classes, rows, columns)."""
    return ((_SCALE * blocks) @ patches.reshape(-1, patches.shape[2]).T).reshape(-1, *patches.shape[:2])


class PatchBatch(ClassBatch):
    """Φ is the box's sum, in the class's block. The background's only box is the whole map.

    There is no bias: at the low C that gives whole objects, it would hand every photo to the largest class.

    Parameters
    ----------
    also_right
        For each row and class, whether the photo has that class besides its label. It is then no rival.
    known
        The true boxes of some rows, to which their imputation is held.
    """

    def __init__(
        self,
        labels: IntArray,
        has_box: BoolArray,
        maps: Sequence[AnyArray],
        also_right: BoolArray,
        known: Mapping[int, Sequence[int]],
    ) -> None:
        super().__init__(labels, len(has_box))
        self._has_box, self._maps, self._also_right, self._known = has_box, maps, also_right, known

    def latent_scores(self, w: FloatArray, rows: IntArray) -> LatentScores:
        scores = [self._scores(w, row).T for row in rows.tolist()]
        return LatentScores(np.ascontiguousarray(np.concatenate(scores)), np.cumsum([0, *map(len, scores)]))

    def best_latents(self, w: FloatArray, rows: IntArray) -> BestLatents:
        blocks = w.reshape(self.n_classes, -1)
        latents, best = np.zeros((len(rows), self.n_classes), np.int64), np.empty((len(rows), self.n_classes))
        for place, row in enumerate(rows.tolist()):
            patches = self._maps[row]
            boxes = Boxes(patches.shape)
            for number, heat in enumerate(heat_maps(blocks, patches)):
                best[place, number], latents[place, number] = (
                    boxes.best(heat) if self._has_box[number] else (heat.mean(), 0)
                )
        return BestLatents(latents, best)

    def class_features(self, rows: IntArray, classes: IntArray, latents: IntArray) -> Blocks:
        values = np.empty((len(rows), self._maps[0].shape[2]), np.float32)
        for place, (row, h) in enumerate(zip(rows.tolist(), latents.tolist(), strict=True)):
            patches = self._maps[row]
            values[place] = _SCALE * Boxes(patches.shape).sum(patches, h)
        return Blocks(values, classes * values.shape[1])

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        scan = super().scan(w, rows)
        codes, scores = scan.truth.codes, scan.truth.scores
        for place, row in enumerate(rows.tolist()):
            if known := self._known.get(row):
                own = self._scores(w, row)[self.labels[row], known]
                codes[place], scores[place] = known[int(own.argmax())] * self.n_classes + self.labels[row], own.max()
        is_right = self._also_right[rows[:, None], scan.rival_codes % self.n_classes]
        return replace(scan, truth=Choices(codes, scores), rival_scores=np.where(is_right, -np.inf, scan.rival_scores))

    def sums(self, w: FloatArray, rows: IntArray, weights: FloatArray | None, truth_only: bool) -> Sums:
        if truth_only and (self._known or self._also_right.any()):
            raise InputError("EM takes no true boxes, and no photo of several classes; use another solver")
        return super().sums(w, rows, weights, truth_only)

    def sum_features(self, rows: IntArray, bounds: IntArray, coefficients: FloatArray, length: int) -> FloatArray:
        total = np.zeros((self.n_classes, length // self.n_classes))
        for row, own in zip(rows.tolist(), np.split(coefficients, bounds[1:-1]), strict=True):
            patches = self._maps[row]
            total += _SCALE * np.tensordot(Boxes(patches.shape).spread(own.T), patches)
        return total.ravel()

    def _scores(self, w: FloatArray, row: int) -> FloatArray:
        blocks, patches = w.reshape(self.n_classes, -1), self._maps[row]
        scores = Boxes(patches.shape).scores(heat_maps(blocks, patches))
        scores[~self._has_box, 1:] = -np.inf
        return scores
