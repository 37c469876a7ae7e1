"""The linker of found mentions. Each is dropped, starts an entity, or takes an antecedent."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spl_framework import FloatArray, IntArray
from splf_coref.choices import Menus, learn
from splf_coref.detection import templates
from splf_coref.detection.detector import Candidates, sureness
from splf_coref.documents import Document, Mention, Resolved, first_mentions
from splf_coref.encoder import terms
from splf_coref.encoder.components import Encoder
from splf_coref.features.attributes import attributes
from splf_coref.features.links import NEW, candidates, hashed_rows, offsets, stacked
from splf_coref.features.templates import NEW as STARTING
from splf_coref.graphs import components

_BITS = 18
_DROP = NEW - 1
_MISS_COST, _FALSE_COST = 1.0, 0.7
_EDGE_COST = 0.25  # A mention with the right head and a wrong edge still serves a reader.
_PULL, _EPSILON = 0.03, 0.005
_MENTIONS_AT_ONCE = 2048


class Found:
    """A document's words with the detector's candidates as its mentions."""

    def __init__(self, words: Document, found: Candidates) -> None:
        self.document = replace(words, mentions=[Mention(((start, end),)) for _, start, end in found.spans.tolist()])
        head, left, right = found.scores.T
        numbers = attributes(self.document).numbers
        same_head = numbers["lemma"]
        usual = (np.bincount(same_head, np.minimum(head, 1.5)) / np.maximum(np.bincount(same_head), 1))[same_head]
        self._labels = {
            "score": 1 + np.searchsorted(np.arange(-0.2, 1.5, 0.2), head),
            "rough_score": 1 + np.searchsorted([0.0, 0.4, 0.9], head),
            "left": 1 + np.searchsorted([0.25, 0.6, 1.0], left),
            "right": 1 + np.searchsorted([0.25, 0.6, 1.0], right),
            "sure": 1 + np.searchsorted(np.arange(-0.75, 1.0, 0.25), sureness(head, left, right)),
            "usual": 1 + np.searchsorted([0.0, 0.3, 0.6, 1.0], usual),
            "repeats": np.minimum(np.bincount(numbers["words"])[numbers["words"]], 3),
        }

    def menus(self, mentions: range) -> tuple[Menus, IntArray, IntArray]:
        """Their menus, with no losses; and for each option, its mention and its antecedent, NEW or _DROP."""
        lists = candidates(self.document)[mentions.start : mentions.stop]
        counts = [len(each) + 1 for each in lists]
        later = np.repeat(mentions, counts)
        earlier = np.concatenate([part for each in lists for part in ([_DROP], each)])
        kinds = np.minimum(earlier, 0) - _DROP
        parts = [
            hashed_rows(
                self.document, later[own], np.where(earlier < 0, later, earlier)[own], each, _BITS, self._labels
            )
            for kind, each in enumerate((templates.DROP, STARTING, templates.LINK))
            for own in [kinds == kind]
        ]
        rows = stacked(parts).take(np.argsort(np.argsort(kinds, kind="stable")))
        return Menus(offsets(counts), rows, 2**_BITS, np.empty(0)), later, earlier

    def link(self, w: FloatArray, encoder: Encoder | None) -> tuple[list[Mention], IntArray]:
        """The mentions that are kept, and their entities."""
        count = len(self.document.mentions)
        chosen = np.empty(count, np.int64)
        for first in range(0, count, _MENTIONS_AT_ONCE):
            menus, later, earlier = self.menus(range(first, min(first + _MENTIONS_AT_ONCE, count)))
            menus = terms.with_links(menus, encoder, [(self.document, later, earlier)])
            codes = menus.predict(w, np.arange(len(menus))).codes
            chosen[first : first + len(menus)] = earlier[menus.starts[:-1] + codes]
        linked, kept = np.flatnonzero(chosen >= 0), np.flatnonzero(chosen != _DROP)
        entities = components(count, linked, chosen[linked])
        return [self.document.mentions[index] for index in kept.tolist()], first_mentions(entities[kept].tolist())


def columns(encoded: bool) -> int:
    return int(2**_BITS + encoded * terms.LINK_COLUMNS)


def train_linker(
    found: Sequence[Found], keys: Sequence[Resolved], wrong_link_cost: float, encoder: Encoder | None
) -> FloatArray:
    if not found:
        return np.zeros(columns(encoder is not None))
    parts, pairs = zip(*(_with_losses(*each, wrong_link_cost) for each in zip(found, keys, strict=True)), strict=True)
    starts = offsets(np.concatenate([np.diff(part.starts) for part in parts]))
    menus = Menus(starts, stacked([p.rows for p in parts]), 2**_BITS, np.concatenate([p.losses for p in parts]))
    del parts
    pull = _PULL * (terms.LINK_PULL if encoder else 1)
    return learn(terms.with_links(menus, encoder, pairs), np.arange(len(menus)), pull, _EPSILON)


def _with_losses(found: Found, key: Resolved, wrong_link_cost: float) -> tuple[Menus, terms.Links]:
    """The loss for marked mentions, and a cost for dropping a true mention or keeping a false one."""
    truth = {(each.start, each.end): entity for each, entity in zip(key.document.mentions, key.entities, strict=True)}
    entities = np.array([truth.get((each.start, each.end), -1) for each in found.document.mentions])
    menus, later, earlier = found.menus(range(len(entities)))
    real, link = entities[later] >= 0, earlier >= 0
    right = real & link & (entities[later] == entities[np.maximum(earlier, 0)])
    missed = np.logical_or.reduceat(right, menus.starts[:-1])[later]
    if_real = np.where(right, 0.0, missed + wrong_link_cost * link + _MISS_COST * (earlier == _DROP))
    near = np.isin(attributes(found.document).numbers["head"], attributes(key.document).numbers["head"])
    if_false = np.where(near, _EDGE_COST, _FALSE_COST)[later] * (earlier != _DROP) + wrong_link_cost * link
    return replace(menus, losses=np.where(real, if_real, if_false)), (found.document, later, earlier)
