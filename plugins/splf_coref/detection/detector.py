"""The detector finds each mention's head, and from there its start and its end. So mentions may nest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spl_framework import AnyArray, FloatArray, IntArray
from splf_coref.choices import Menus, best, learn
from splf_coref.detection import templates
from splf_coref.detection.words import Dictionary, Labels, Words, dictionary_of, has
from splf_coref.documents import Document
from splf_coref.encoder import terms
from splf_coref.encoder.components import Encoder
from splf_coref.features.links import Rows, conjoined, offsets, ranges, stacked
from splf_coref.features.mentions import profile_mentions
from splf_coref.features.templates import Templates

_BITS = 19
_FOLDS = 3
_REACH = {-1: 12, 1: 40}  # How many words a mention may have before and after its head.
_LOWEST_SCORE = -0.4  # Doubtful heads are kept, for the linker to drop.
_MISS_COST = 1.5
_HEAD_PULL, _EDGE_PULL, _EPSILON = 0.02, 0.02, 0.005
_HEADS_AT_ONCE = 4096
_PART = re.compile(r"([he])([-+]\d)?\.(\w+)")
_CROSSED = (("comma",), ("of",), ("preposition", "to"), ("relative", "that"), ("and",), ("pause", "stop", "clause"))


class Candidates(NamedTuple):
    """Rows of (head, start, end) in tokens, and of the head's score and the margins of the start and the end."""

    spans: IntArray
    scores: FloatArray


@dataclass(frozen=True)
class Detector:
    """``weights`` has a row for heads, one for starts and one for ends."""

    dictionary: Dictionary
    weights: FloatArray
    encoder: Encoder | None = None

    def find(self, document: Document) -> Candidates:
        words = Words(document)
        labels = words.labels(self.dictionary)
        vectors = self.encoder.in_slots([document], [words.slots], len(words.counts)) if self.encoder else None
        possible = np.flatnonzero(labels["possible"])
        scores = np.full(len(labels["word"]), -np.inf)
        for slots in _chunks(possible, 8 * _HEADS_AT_ONCE):
            scores[slots] = _head_scores(_head_menus(labels, vectors, slots), self.weights[0], np.arange(len(slots)))
        sides = [_Side(labels, vectors, scores, direction) for direction in _REACH]
        heads = np.flatnonzero(scores > _LOWEST_SCORE)
        edges = [side.edges(heads, w) for side, w in zip(sides, self.weights[1:], strict=True)]
        return _candidates(words.slots, heads, scores[heads], edges)


def columns(encoded: bool) -> int:
    return int(2**_BITS + encoded * terms.DETECTOR_COLUMNS)


def train_detector(documents: Sequence[Document], encoder: Encoder | None = None) -> tuple[Detector, list[Candidates]]:
    """Also gives what is found in each document by weights that were trained on the other folds.

    The detector's weights are the mean of the folds'.
    """
    marked = [_heads(document) for document in documents]
    texts = [Words(document, heads) for document, heads in zip(documents, marked, strict=True)]
    dictionary = dictionary_of(texts)
    each = [text.labels(dictionary) for text in texts]
    labels = {name: np.concatenate([own.pop(name) for own in each]) for name in list(each[0])}
    firsts = offsets([len(text.counts) for text in texts])
    truth = np.concatenate([first + text.slots[own] for first, text, own in zip(firsts, texts, marked, strict=False)])
    folds = _folds(firsts)
    slots = [first + text.slots for first, text in zip(firsts, texts, strict=False)]
    vectors = encoder.in_slots(documents, slots, firsts[-1]) if encoder else None
    weights = np.zeros((3, columns(encoder is not None)))

    possible = np.flatnonzero(labels["possible"])
    menus = _head_menus(labels, vectors, possible, np.isin(possible, truth[:, 0]))
    scores = np.full(firsts[-1], -np.inf)
    for fold in range(_FOLDS):
        held = folds[possible] == fold
        w = learn(menus, np.flatnonzero(~held), _HEAD_PULL, _EPSILON)
        scores[possible[held]] = _head_scores(menus, w, np.flatnonzero(held))
        weights[0] += w / _FOLDS

    heads = np.flatnonzero(scores > _LOWEST_SCORE)
    edges = np.zeros((2, 2, len(heads)))
    for row, direction in enumerate(_REACH, 1):
        side = _Side(labels, vectors, scores, direction)
        reached = truth[np.abs(truth[:, row] - truth[:, 0]) <= side.reach[truth[:, 0]]]
        menus = side.menus(reached[:, 0], reached[:, row])
        for fold in range(_FOLDS):
            w = learn(menus, np.flatnonzero(folds[reached[:, 0]] != fold), _EDGE_PULL, _EPSILON)
            held = folds[heads] == fold
            edges[row - 1][:, held] = side.edges(heads[held], w)
            weights[row] += w / _FOLDS

    cuts = np.searchsorted(heads, firsts)
    found = [
        _candidates(own, heads[a:b], scores[heads[a:b]], list(edges[:, :, a:b]))
        for own, a, b in zip(slots, cuts, cuts[1:], strict=False)
    ]
    return Detector(dictionary, weights.astype(np.float32).astype(np.float64), encoder), found


def _folds(firsts: IntArray) -> IntArray:
    """Each slot's fold: by document, or by stretch of text if there are too few documents."""
    if len(firsts) > _FOLDS:
        return np.repeat(np.arange(len(firsts) - 1) % _FOLDS, np.diff(firsts))
    return np.arange(firsts[-1]) * _FOLDS // int(firsts[-1])


def _heads(document: Document) -> IntArray:
    """A row (head, start, end) for each mention that can have a head of its own, as "A and B" has in "and"."""
    taken: set[int] = set()
    covered = np.zeros(len(document.tokens), bool)
    rows = []
    for profile in sorted(profile_mentions(document), key=lambda profile: profile.end - profile.start):
        head, start, end = profile.head, profile.start, profile.end
        if covered[head]:
            free = (start + np.flatnonzero(~covered[start : end + 1])).tolist()
            words = {at: document.tokens[at].word.lower() for at in free}
            joining = [at for at in free if words[at] in ("and", "or")]
            later = [at for at in free if at > head and words[at][:1].isalpha()]
            head = next(iter(joining or ([] if head in taken else [head]) or later or free), head)
        if head not in taken:
            taken.add(head)
            rows.append((head, start, end))
        covered[start : end + 1] = True
    return np.array(rows, np.int64).reshape(-1, 3)


def _chunks(values: IntArray, size: int) -> list[IntArray]:
    return [values[first : first + size] for first in range(0, len(values), size)]


def _head_menus(labels: Labels, vectors: AnyArray | None, slots: IntArray, is_head: AnyArray | None = None) -> Menus:
    """Each word's options are to be no head, which has no features, and to be one."""
    rows = _rows(templates.HEAD, labels, {"h": slots}, 1, lambda chunk: {})
    rows = Rows(np.repeat(rows.starts, 2)[:-1], rows.columns, rows.values)
    losses = np.empty(0) if is_head is None else np.stack([_MISS_COST * is_head, ~is_head], axis=1).ravel()
    dense = None if vectors is None else terms.of_heads(vectors, slots)
    return Menus(2 * np.arange(len(slots) + 1), rows, columns(dense is not None), losses, dense=dense)


def _head_scores(menus: Menus, w: FloatArray, chosen: IntArray) -> FloatArray:
    return menus.scored(w, chosen)[2][1::2]


def _rows(
    features: Templates,
    labels: Labels,
    anchors: Labels,
    direction: int,
    between: Callable[[Labels], Labels],
) -> Rows:
    def chunk_rows(chunk: slice) -> Rows:
        slots = {name: each[chunk] for name, each in anchors.items()}
        spans = between(slots)

        def part(name: str) -> AnyArray:
            if not (match := _PART.fullmatch(name)):
                return spans[name] + 1
            values = labels[match[3]][slots[match[1]] + direction * int(match[2] or 0)]
            return values + 1 if values.dtype == bool else values

        return conjoined(features, part, len(slots["h"]), _BITS)

    size = 8 * _HEADS_AT_ONCE
    return stacked([chunk_rows(slice(first, first + size)) for first in range(0, max(len(anchors["h"]), 1), size)])


class _Side:
    """The choice of where mentions start (direction -1) or end (+1), given every word's score as a head."""

    def __init__(self, labels: Labels, vectors: AnyArray | None, head_scores: FloatArray, direction: int) -> None:
        self.vectors, self.direction = vectors, direction
        self.labels = {
            **labels,
            "as_edge": labels["as_start" if direction < 0 else "as_end"],
            "head": 1 + np.searchsorted([-0.5, 0.3], head_scores),
        }
        slots, gaps = np.arange(len(head_scores)), np.flatnonzero(has(labels["class"], "edge"))
        stops = gaps[np.clip(np.searchsorted(gaps, slots) - (direction < 0), 0, len(gaps) - 1)]
        self.reach: IntArray = np.minimum(np.abs(stops - slots) - 1, _REACH[direction])
        flags: list[AnyArray] = [has(labels["class"], *names) for names in _CROSSED]
        flags += [
            labels["verbal"],
            head_scores > 0,
            has(labels["class"], "quote"),
            has(labels["class"], "open", "close"),
        ]
        self._totals = np.cumsum(flags, axis=1, dtype=np.int32)

    def menus(self, heads: IntArray, true_edges: IntArray | None = None) -> Menus:
        counts = self.reach[heads] + 1
        starts, lengths = ranges(np.zeros(len(heads), np.int64), counts)
        anchors = {"h": np.repeat(heads, counts), "e": np.repeat(heads, counts) + self.direction * lengths}
        rows, steps = (
            _rows(features, self.labels, anchors, self.direction, self._between)
            for features in (templates.EDGE, templates.STEP)
        )
        losses = np.empty(0) if true_edges is None else 1.0 * (anchors["e"] != np.repeat(true_edges, counts))
        dense = (
            None if self.vectors is None else terms.of_edges(self.vectors, anchors["h"], anchors["e"], self.direction)
        )
        return Menus(starts, rows, columns(dense is not None), losses, steps, dense)

    def _between(self, slots: Labels) -> Labels:
        head, edge = slots["h"], slots["e"]
        length = np.abs(edge - head)
        low, high = (head, edge) if self.direction > 0 else (edge - 1, head - 1)
        counts = self._totals[:, high] - self._totals[:, low]
        verbs, heads, quotes, brackets = counts[len(_CROSSED) :]
        tags = np.zeros(len(head), np.int64)
        for step in range(1, 5):
            tags = tags * 31 + np.where(length >= step, self.labels["tag"][head + self.direction * step], 0)
        return {
            "length": np.searchsorted([1, 2, 3, 4, 5, 7, 10, 15, 23], length, "right"),
            "far": np.minimum(length, 2),
            "tags": np.where(length <= 4, tags, -1),
            "crossed": (1 << np.arange(len(_CROSSED) + 1)) @ (counts[: len(_CROSSED) + 1] > 0),
            "marks": quotes % 2 + 2 * (brackets % 2) + 4 * np.minimum(counts[0], 3),
            "heads": np.minimum(heads, 3),
            "verbs": np.minimum(verbs, 3),
        }

    def edges(self, heads: IntArray, w: FloatArray) -> FloatArray:
        """A row of each head's best edge, and a row of its lead over the second best."""
        found = [np.empty((2, 0))]
        for chunk in _chunks(heads, _HEADS_AT_ONCE):
            begins, _, scores = self.menus(chunk).scored(w, np.arange(len(chunk)))
            top = best(scores, begins)
            highest, scores[top] = scores[top], -np.inf
            margins = highest - np.maximum.reduceat(scores, begins[:-1])
            found.append(np.stack([chunk + self.direction * (top - begins[:-1]), margins]))
        return np.concatenate(found, axis=1)


def _candidates(slots: IntArray, heads: IntArray, scores: FloatArray, edges: Sequence[FloatArray]) -> Candidates:
    """In text order, the longer first. Of two that cross or are equal, the surer stays."""
    (starts, left), (ends, right) = edges
    spans = np.searchsorted(slots, np.stack([heads, starts, ends], axis=1))
    furthest_end, earliest_start = np.full(len(slots), -1), np.full(len(slots), len(slots))
    kept: dict[tuple[int, int], int] = {}
    for index in np.argsort(-sureness(scores, left, right), kind="stable").tolist():
        _, start, end = spans[index].tolist()
        crosses = start < end and (
            furthest_end[start + 1 : end + 1].max() > end or earliest_start[start:end].min() < start
        )
        if not crosses and (start, -end) not in kept:
            kept[start, -end] = index
            furthest_end[start], earliest_start[end] = max(furthest_end[start], end), min(earliest_start[end], start)
    order = np.array([kept[key] for key in sorted(kept)], np.int64)
    return Candidates(spans[order], np.stack([scores, left, right], axis=1)[order])


def sureness(head: FloatArray, left: FloatArray, right: FloatArray) -> FloatArray:
    """One figure for a span, which each doubtful choice lowers."""
    return np.asarray(np.minimum(head, 1.0) + 0.6 * (np.minimum(left, 1.0) + np.minimum(right, 1.0) - 2))
