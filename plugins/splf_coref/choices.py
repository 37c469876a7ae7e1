"""Choosing one of a few options, each a row of features: an antecedent, a head, or the edge of a mention."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import AnyArray, Choices, DataWarning, FloatArray, IntArray, Sample, Scan
from spl_framework.linalg import kernel
from splf_coref.features.dense import Dense, running_sums
from splf_coref.features.links import Rows, ranges, stretches

_RIVALS = 3


@dataclass(frozen=True)
class Menus:
    """Menu m has the options from ``starts[m]`` to ``starts[m + 1]``, and an option's code is its place among them.

    Attributes
    ----------
    rows, losses
        For each option, its features, and its loss if the answer is known.
    steps
        If given, an option also has these features of itself and of every option before it in its menu.
    dense
        An encoder's features.
    """

    starts: IntArray
    rows: Rows
    width: int
    losses: FloatArray
    steps: Rows | None = None
    dense: Dense | None = None

    def __len__(self) -> int:
        return len(self.starts) - 1

    def scored(self, w: FloatArray, menus: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
        """Where each menu begins among the options of these menus, those options, and their scores."""
        begins, options = stretches(self.starts, menus)
        scores = self.rows.scores(w, options)
        if self.steps is not None:
            scores += running_sums(self.steps.scores(w, options), begins)
        if self.dense is not None:
            scores += self.dense.scores(w, begins, options)
        return begins, options, scores

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        begins, _, scores = self.scored(w, rows)
        count = min(_RIVALS, np.diff(begins).max(initial=2) - 1) or 1
        # The first column is the truth's.
        codes, gains = np.zeros((len(rows), 1 + count), np.int64), np.full((len(rows), 1 + count), -np.inf)
        _rank(scores, begins, self.losses, firsts := self.starts[rows], codes, gains)
        rivals = codes[:, 1:]
        rival_scores = np.where(gains[:, 1:] == -np.inf, -np.inf, scores[begins[:-1, None] + rivals])
        return Scan(Choices(codes[:, 0], gains[:, 0]), rivals, rival_scores, self.losses[firsts[:, None] + rivals])

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        begins, _, scores = self.scored(w, rows)
        top = best(scores, begins)
        top = np.where(scores[top] > scores[begins[:-1]], top, begins[:-1])  # The first option wins a tie.
        return Choices(top - begins[:-1], scores[top])

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        firsts = self.starts[rows]
        options = firsts + codes.astype(np.int64)
        features = self.rows.take(options).matrix(self.width)
        if self.steps is not None:
            begins, passed = ranges(firsts, options - firsts + 1)
            steps = self.steps.take(passed)
            features += Rows(steps.starts[begins], steps.columns, steps.values).matrix(self.width)
        return features if self.dense is None else features + self.dense.matrix(firsts, options, self.width)


def best(values: FloatArray, begins: IntArray) -> IntArray:
    """The position of each stretch's highest value: the last, and so the nearest antecedent, among equals."""
    _find_best(values, begins, positions := np.empty(len(begins) - 1, np.int64))
    return positions


@kernel
def _find_best(values: FloatArray, begins: IntArray, positions: IntArray) -> None:
    for stretch in range(len(positions)):
        top: Any = np.uint64(0)
        highest = -np.inf
        for place in range(np.uint64(begins[stretch]), np.uint64(begins[stretch + 1])):
            if values[place] >= highest or values[place] != values[place]:
                top, highest = place, values[place]
        positions[stretch] = top


@kernel
def _rank(
    scores: FloatArray, begins: IntArray, losses: FloatArray, firsts: IntArray, codes: IntArray, gains: FloatArray
) -> None:
    """Each menu's best right option, and then its best wrong ones by score plus loss. Later options win ties."""
    last = gains.shape[1] - 1
    for menu in range(len(firsts)):
        begin, first, total = np.uint64(begins[menu]), np.uint64(firsts[menu]), 0.0
        for code in range(np.uint64(begins[menu + 1] - begins[menu])):
            loss = losses[first + code]
            gain, rank = scores[begin + code] + loss, last if loss else 0
            total += gain
            if gain >= gains[menu, rank]:
                while rank > 1 and gain >= gains[menu, rank - 1]:
                    codes[menu, rank], gains[menu, rank] = codes[menu, rank - 1], gains[menu, rank - 1]
                    rank -= 1
                codes[menu, rank], gains[menu, rank] = code, gain
        if total != total:
            gains[menu, 0] = total


def learn(menus: Menus, chosen: IntArray, pull: float, epsilon: float) -> FloatArray:
    """Weights from these menus, with C = pull × their number. Where several options are right, one is latent."""
    from spl_framework import Interrupted, train

    chosen = chosen[np.maximum.reduceat(menus.losses, menus.starts[:-1])[chosen] > 0] if len(chosen) else chosen
    if not len(chosen):
        return np.zeros(menus.width)
    samples = [Sample(menu, 0) for menu in chosen.tolist()]
    try:
        # The engine's advice on C and epsilon is not for a user who cannot set these.
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            C = max(pull * len(samples), 100.0)
            return train(_MenuTask(menus), samples, "cccp:tight=true", C=C, epsilon=epsilon).w
    except Interrupted:
        raise KeyboardInterrupt from None  # Its model is not the user's.


@dataclass(frozen=True)
class _Subset:
    menus: Menus
    chosen: IntArray

    def scan(self, w: FloatArray, rows: IntArray) -> Scan:
        return self.menus.scan(w, self.chosen[rows])

    def predict(self, w: FloatArray, rows: IntArray) -> Choices:
        return self.menus.predict(w, self.chosen[rows])

    def features(self, rows: IntArray, codes: AnyArray) -> Any:
        return self.menus.features(self.chosen[rows], codes)


class _MenuTask:
    """x is a menu's number and h an option's code. The losses hold the answer, so y is always 0."""

    batch_size = 16384

    def __init__(self, menus: Menus) -> None:
        self.menus, self.n_features = menus, menus.width
        right = menus.losses == 0
        self._last_right = (best(right.astype(np.float64), menus.starts) - menus.starts[:-1]).tolist()
        self._observed = bool(right.sum() == len(menus))

    def batch(self, samples: Sequence[Sample[int]]) -> _Subset:
        return _Subset(self.menus, np.array([sample.x for sample in samples]))

    def encode(self, x: int, y: int, h: int) -> int:
        return h

    def decode(self, x: int, code: int) -> tuple[int, int]:
        return 0, int(code)

    def initial_latent(self, x: int, y: int, rng: np.random.Generator) -> int:
        return int(self._last_right[x])

    def is_fully_observed(self, x: int, y: int) -> bool:
        return self._observed

    def joint_feature(self, x: int, y: int, h: int) -> Any:
        return self.menus.features(np.array([x]), np.array([h]))

    def loss(self, x: int, y: int, y_pred: int, h_pred: int) -> float:
        return float(self.menus.losses[self.menus.starts[x] + h_pred])

    def latent_inference(self, w: FloatArray, x: int, y: int) -> int:
        return int(self.menus.scan(w, np.array([x])).truth.codes[0])

    def rival_inference(self, w: FloatArray, x: int, y: int) -> tuple[int, int]:
        return self.decode(x, self.menus.scan(w, np.array([x])).rival_codes[0, 0])

    def loss_augmented_inference(self, w: FloatArray, x: int, y: int) -> tuple[int, int]:
        _, options, scores = self.menus.scored(w, np.array([x]))
        return 0, int(np.argmax(scores + self.menus.losses[options]))

    def predict(self, w: FloatArray, x: int) -> tuple[int, int]:
        return self.decode(x, self.menus.predict(w, np.array([x])).codes[0])
