"""The links that a model may choose from, with their sparse features."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from spl_framework import AnyArray, FloatArray, IntArray
from spl_framework.linalg import kernel
from splf_coref.documents import Document, per_document
from splf_coref.features.attributes import Attributes, attributes, stable_hash
from splf_coref.features.relations import RELATIONS, Pairs
from splf_coref.features.templates import Templates

NEW = -1
"""The antecedent of a mention that starts an entity."""

_CHUNK = 2**15
_BLOCK = 72  # Rows that are hashed side by side, within the processor's cache.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NEAREST = 20
# Beyond the nearest mentions, the latest few that share each of these with the mention.
_RECALLED = {"words": 2, "lemma": 6, "entity": 3, "class": 4, "stem": 2, "initials": 1}
_RECALLED_ENTITIES = 8


@dataclass(frozen=True)
class Rows:
    """A sparse matrix in CSR layout. Where ``values`` is empty every entry is 1, which halves its size."""

    starts: IntArray
    columns: IntArray
    values: FloatArray

    def scores(self, w: FloatArray, rows: IntArray) -> FloatArray:
        scores = np.empty(len(rows))
        _score(self.starts, self.columns, self.values, np.ascontiguousarray(w, np.float64), rows, scores)
        return scores

    def take(self, rows: IntArray) -> "Rows":
        firsts = self.starts[rows]
        starts = offsets(self.starts[rows + 1] - firsts)
        columns, values = np.empty(starts[-1], self.columns.dtype), self.values
        _gather(self.columns, firsts, starts, columns)
        if values.size:
            _gather(self.values, firsts, starts, values := np.empty(starts[-1], values.dtype))
        return Rows(starts, columns, values)

    def matrix(self, width: int) -> Any:
        """As a SciPy matrix. Features that hash to one column stay apart, since sorting them would be slow."""
        from scipy.sparse import csr_array

        values = self.values.copy() if self.values.size else np.ones(len(self.columns), np.float32)
        return csr_array((values, self.columns.astype(np.int32), self.starts.astype(np.int32)), (len(self), width))

    def __len__(self) -> int:
        return len(self.starts) - 1


@kernel
def _score(
    starts: IntArray, columns: IntArray, values: FloatArray, w: FloatArray, rows: IntArray, out: FloatArray
) -> None:
    for place in range(len(rows)):
        # Unsigned positions spare a test for negative indices at every entry.
        first, stop = np.uint64(starts[rows[place]]), np.uint64(starts[rows[place] + 1])
        # Two sums in turn overlap their additions, and keep out vector gathers, which take twice as long.
        total = other = 0.0
        if len(values):
            for entry in range(first, stop):
                total, other = other, total + w[np.uint32(columns[entry])] * values[entry]
        else:
            for entry in range(first, stop):
                total, other = other, total + w[np.uint32(columns[entry])]
        out[place] = total + other


@kernel
def _gather(entries: AnyArray, firsts: IntArray, starts: IntArray, taken: AnyArray) -> None:
    for row in range(len(firsts)):
        source, target = np.uint64(firsts[row]), np.uint64(starts[row])
        for step in range(np.uint64(starts[row + 1] - starts[row])):
            taken[target + step] = entries[source + step]


def offsets(lengths: AnyArray | Sequence[int]) -> IntArray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def stretches(starts: IntArray, rows: IntArray) -> tuple[IntArray, IntArray]:
    """The positions from ``starts[r]`` to ``starts[r + 1]`` for each row in turn, and where each row's begin."""
    return ranges(starts[rows], starts[rows + 1] - starts[rows])


def ranges(firsts: IntArray, lengths: IntArray) -> tuple[IntArray, IntArray]:
    begins = offsets(lengths)
    return begins, np.repeat(firsts - begins[:-1], lengths) + np.arange(begins[-1])


def stacked(parts: Sequence[Rows]) -> Rows:
    return Rows(
        offsets(np.concatenate([np.diff(part.starts) for part in parts])),
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.values for part in parts]),
    )


def hashed_rows(
    document: Document,
    later: IntArray,
    earlier: IntArray,
    templates: Templates,
    bits: int,
    more_labels: Mapping[str, IntArray] | None = None,
) -> Rows:
    """A row of 2**bits columns for each pair."""
    own = attributes(document)
    described = Attributes({**own.labels, **(more_labels or {})}, own.numbers)
    cuts = range(0, max(len(later), 1), _CHUNK)
    return stacked([_hashed(described, later[c : c + _CHUNK], earlier[c : c + _CHUNK], templates, bits) for c in cuts])


def _hashed(described: Attributes, later: IntArray, earlier: IntArray, templates: Templates, bits: int) -> Rows:
    pairs = Pairs(described.numbers, later.astype(np.intp), earlier.astype(np.intp))

    def part(name: str) -> AnyArray:
        side, _, label = name.rpartition(".")
        return described.labels[label][getattr(pairs, side)] if side else RELATIONS[name](pairs) + 1

    return conjoined(templates, part, len(later), bits)


def conjoined(templates: Templates, part: Callable[[str], AnyArray], count: int, bits: int) -> Rows:
    """Rows with a hashed feature for each template, but for those with a part whose value is 0."""
    names, keys, starts, members = _numbered(templates)
    parts = np.empty((len(names), count), np.uint64)
    for number, name in enumerate(names):
        parts[number] = part(name)
    begins, columns = np.zeros(count + 1, np.int64), np.empty(count * len(templates), np.uint32)
    mixed, applies = np.empty((len(templates), _BLOCK), np.uint64), np.empty((len(templates), _BLOCK), bool)
    _mix(parts, keys, starts, members, np.uint64(64 - bits), mixed, applies, begins, columns)
    return Rows(begins, columns[: begins[-1]].copy(), np.empty(0, np.float32))


@cache
def _numbered(templates: Templates) -> tuple[list[str], AnyArray, IntArray, IntArray]:
    """The parts' names, each template's first key, and each template's parts by number in CSR layout."""
    names = sorted({name for template in templates for name in template})
    keys = np.array([stable_hash(" ".join(template)) << 32 for template in templates], np.uint64)
    members = np.array([names.index(name) for template in templates for name in template])
    return names, keys, offsets([len(template) for template in templates]), members


@kernel
def _mix(
    parts: AnyArray,
    keys: AnyArray,
    starts: IntArray,
    members: IntArray,
    shift: np.uint64,
    mixed: AnyArray,
    applies: AnyArray,
    begins: IntArray,
    columns: AnyArray,
) -> None:
    filled = np.uint64(0)
    for first in range(0, parts.shape[1], _BLOCK):
        size = np.uint64(min(_BLOCK, parts.shape[1] - first))
        for template in range(len(keys)):
            for row in range(size):
                mixed[template, row], applies[template, row] = keys[template], True
            for member in range(starts[template], starts[template + 1]):
                own = members[member]
                for row in range(size):
                    part = parts[own, np.uint64(first) + row]
                    mixed[template, row] = (mixed[template, row] ^ part) * _MIXER
                    applies[template, row] &= part != 0
        for row in range(size):
            for template in range(len(keys)):
                columns[filled] = mixed[template, row] >> shift
                filled += np.uint64(applies[template, row])
            begins[np.uint64(first + 1) + row] = filled


def given_rows(document: Document, later: IntArray, earlier: IntArray, width: int) -> Rows:
    """The file's own features for each pair. A pair that it leaves out has none."""
    assert document.pairs is not None
    count, matrix = len(document.mentions), document.pairs.features[:, :width]
    keys = document.pairs.later.astype(np.int64) * count + document.pairs.earlier
    wanted = np.where(earlier == NEW, -1, later.astype(np.int64) * count + earlier)
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    with_empty = Rows(
        np.append(matrix.indptr, matrix.nnz).astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
    )
    return with_empty.take(np.where(keys[places] == wanted, places, len(keys)))


@per_document
def candidates(document: Document) -> list[IntArray]:
    """For each mention, NEW and then its possible antecedents in text order.

    They are few however long the document is, so time and memory grow in step with its length.
    """
    if document.pairs is not None:
        cuts = np.searchsorted(document.pairs.later, np.arange(1, len(document.mentions)))
        return [np.append(NEW, earlier).astype(np.int32) for earlier in np.split(document.pairs.earlier, cuts)]
    numbers, count = attributes(document).numbers, len(document.mentions)
    everyone, alike = np.arange(count), np.zeros(count, np.int64)
    holders, places = np.nonzero(numbers["content"])
    pairs = [
        np.stack([everyone, np.full(count, NEW)]),
        _latest(everyone, alike, _NEAREST),
        *(_latest(everyone, numbers[name], most) for name, most in _RECALLED.items()),
        _latest(holders, numbers["content"][holders, places], 3),
        *(_latest(everyone, numbers["entity"], 2, numbers[role]) for role in ("speaker", "addressee")),
        _of_recent_entities(numbers["entity"].tolist()),
    ]
    later, earlier = np.concatenate(pairs, axis=1)
    keys = np.sort((later << 32) + earlier - NEW)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    found, cuts = ((keys & 0xFFFFFFFF) + NEW).astype(np.int32), offsets(np.bincount(keys >> 32)).tolist()
    return [found[first:stop] for first, stop in itertools.pairwise(cuts)]


def _latest(mentions: IntArray, values: IntArray, most: int, wanted: IntArray | None = None) -> IntArray:
    """Rows of later and earlier: each mention, and the latest few before it that have its value, or the wanted one."""
    keys = np.sort((values.astype(np.int64) << 32) + mentions)
    lowest = (values if wanted is None else wanted).astype(np.int64) << 32
    stops = np.searchsorted(keys, lowest + mentions)
    counts = np.minimum(stops - np.searchsorted(keys, lowest), most)
    return np.stack([np.repeat(mentions, counts), keys[ranges(stops - counts, counts)[1]] & 0xFFFFFFFF])


def _of_recent_entities(entities: list[int]) -> IntArray:
    """Each mention, and the last mention of each recent rough entity that has had three or more."""
    sizes, latest, counts, earlier = [0] * len(entities), dict[int, int](), [], list[int]()
    for index, entity in enumerate(entities):
        counts.append(len(latest))
        earlier += latest.values()
        sizes[entity] += 1
        if sizes[entity] > 2:
            latest.pop(entity, None)
            latest[entity] = index
            if len(latest) > _RECALLED_ENTITIES:
                del latest[next(iter(latest))]
    return np.stack([np.repeat(np.arange(len(entities)), counts), np.array(earlier, np.int64)])
