"""The features that an encoder adds. A change to any of them needs a new ``state_version``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spl_framework import AnyArray, IntArray
from splf_coref.choices import Menus
from splf_coref.documents import Document
from splf_coref.encoder.components import OF_WORDS, Encoder, projected
from splf_coref.encoder.vectors import WordVectors
from splf_coref.features.attributes import attributes, stable_hash
from splf_coref.features.dense import Dense, Term, picked, width_of
from splf_coref.features.links import NEW, Rows, offsets, stacked

# The word, the next, and the one before.
HEAD = (Term(OF_WORDS, 0.35), Term(96, 0.2), Term(48, 0.1))
# The word at the edge, which may be the head; the first outside; and the words taken in.
EDGE = (Term(256, 0.35, 2), Term(256, 0.35), Term(128, 0.25, running=True))

_KINDS = ("name", "noun", "he", "she", "it", "they", "i", "you", "we")
# The later head, by whether it is dropped, is new or takes each kind of antecedent; the earlier, by the later's kind.
LINK = (Term(128, 0.15, 2 + len(_KINDS) + 1), Term(96, 0.15, len(_KINDS) + 1))
_BROAD = ("name", "noun", "third", "local")
_LIKENESS_COLUMNS, _LIKENESS_SCALE, _ALIKE = 4 * len(_BROAD) ** 2, 4.0, 0.3
_ATTENTION_COLUMNS, _ATTENTION_SCALE = 2**12, 3.3
_PAIRS_AT_ONCE = 2**13

LINK_PULL = 0.4
"""A linker with these features overfits sooner, so its C is this share of the usual one."""

DETECTOR_COLUMNS = max(width_of(HEAD), width_of(EDGE))
LINK_COLUMNS = _LIKENESS_COLUMNS + _ATTENTION_COLUMNS + width_of(LINK)

Links = tuple[Document, IntArray, IntArray]
"""A document, and its later and earlier mentions. An earlier one may be NEW, or the number below for a false one."""


def of_heads(vectors: AnyArray, slots: IntArray) -> Dense:
    """For two options a word, of which the second makes it a head."""
    words, block = np.repeat(slots, 2), np.tile([-1, 0], len(slots))
    return Dense(HEAD, vectors, np.stack([picked(words + step, block) for step in (0, 1, -1)]))


def of_edges(vectors: AnyArray, heads: IntArray, edges: IntArray, direction: int) -> Dense:
    far = (edges != heads).astype(np.int32)
    return Dense(EDGE, vectors, np.stack([picked(edges, far), picked(edges + direction), picked(edges, far - 1)]))


def with_links(menus: Menus, encoder: Encoder | None, parts: Sequence[Links]) -> Menus:
    """The menus, whose options are these links, with the encoder's features if there is one."""
    if encoder is None:
        return menus
    tables, picks, sparse, first = [], [], [], 0
    for document, later, earlier in parts:
        link = earlier > NEW
        needed, places = np.unique([later, np.where(link, earlier, later)], return_inverse=True)
        i, j = places.reshape(2, -1)
        heads = _Heads(encoder, document, needed)
        of_later = picked(first + i, np.where(link, 2 + heads.kinds[j], NEW - earlier))
        picks.append([of_later, picked(first + j, np.where(link, heads.kinds[i], -1))])
        cuts = range(0, len(i), _PAIRS_AT_ONCE)
        sparse += [heads.pairs(i[c : c + _PAIRS_AT_ONCE], j[c : c + _PAIRS_AT_ONCE], menus.width) for c in cuts]
        tables.append(heads.vectors)
        first += len(needed)
    dense = Dense(LINK, np.concatenate(tables), np.concatenate(picks, axis=2), stacked(sparse))
    return replace(menus, width=menus.width + LINK_COLUMNS, dense=dense)


class _Heads:
    """The head words of some of a document's mentions."""

    def __init__(self, encoder: Encoder, document: Document, mentions: IntArray) -> None:
        own = attributes(document)
        self.at, self.lemma, self.phrase = (own.numbers[name][mentions] for name in ("head", "lemma", "phrase"))
        self.kinds, self.broad = (
            np.select(
                [own.labels[label][mentions] == stable_hash(each) for each in names], range(len(names)), len(names)
            )
            for label, names in (("kind", _KINDS), ("broad", _BROAD))
        )
        rows = WordVectors(encoder.model, document)[self.at]
        self.vectors = projected(rows, encoder.heads)
        self.units = self.vectors / (np.linalg.norm(self.vectors, axis=1, keepdims=True) + 1e-6)
        self.targets = (self.at[:, None] + rows["offsets"]).astype(np.int32)
        self.weights = np.sqrt(rows["weights"].astype(np.float32))

    def pairs(self, i: IntArray, j: IntArray, first_column: int) -> Rows:
        """The vectors' cosine, and each attention head that leads from one to the other or from both to a third."""
        later, earlier, ours, theirs = self.at[i, None], self.at[j, None], self.targets[i], self.targets[j]
        hits = np.stack([ours == earlier, theirs == later, ours == theirs], axis=1)
        hits[self.at[i] == self.at[j]] = False
        pair, way, head = np.unravel_index(np.flatnonzero(hits), hits.shape)
        attention = np.where(way == 1, 1, self.weights[i[pair], head]) * np.where(
            way == 0, 1, self.weights[j[pair], head]
        )
        attended = _LIKENESS_COLUMNS + ((3 * self.phrase[i[pair]] + way) * hits.shape[2] + head) % _ATTENTION_COLUMNS

        links = np.flatnonzero(i != j)
        i, j = i[links], j[links]
        cosines = np.einsum("ij,ij->i", self.units[i], self.units[j])
        alike = 4 * (len(_BROAD) * self.broad[i] + self.broad[j]) + 2 * (self.lemma[i] == self.lemma[j])
        likeness = np.concatenate([cosines, np.maximum(cosines - _ALIKE, 0)])

        owners = np.concatenate([links, links, pair])
        order = np.argsort(owners, kind="stable")
        columns = first_column + np.concatenate([alike, alike + 1, attended])
        values = np.concatenate([_LIKENESS_SCALE * likeness, _ATTENTION_SCALE * attention])
        starts = offsets(np.bincount(owners, minlength=len(hits)))
        return Rows(starts, columns[order].astype(np.uint32), values[order].astype(np.float32))
