"""Scoring documents: which of a response's mentions are its key's, by their words or, as in CorefUD, by their heads."""

import bisect
import dataclasses
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from spl_framework import IntArray
from splf_coref.documents import Document, Mention
from splf_coref.formats.conllu import Headed, headed_mentions
from splf_coref.formats.text import character_spans
from splf_coref.scores import Clustering, score

Entities = tuple[Document, IntArray]


def score_documents(pairs: Iterable[tuple[Entities, Entities]]) -> dict[str, float]:
    """The figures for each document's (key, response)."""
    exact, by_heads = [], []
    for (key, true), (response, predicted) in pairs:
        recut = key.offsets is not None and key.offsets is not response.offsets
        names = [character_spans(each) if recut else each.mentions for each in (key, response)]
        exact.append((_clustering(names[0], true), _clustering(names[1], predicted)))
        response = _on_tokens_of(key, response) if recut else response
        by_heads.append(match_heads(_linked(key, true), _linked(response, predicted)))
    return score(exact) | {"corefud": score(by_heads)["conll"]}


def _clustering(mentions: Iterable[Hashable], entities: IntArray) -> Clustering:
    return dict(zip(mentions, entities.tolist(), strict=True))


def _on_tokens_of(key: Document, response: Document) -> Document:
    """The response's mentions as the key's tokens that they touch, since the heads come from the key's parse."""
    assert key.offsets is not None
    starts, stops = np.maximum.accumulate(key.offsets).T.tolist()
    spans = [(bisect.bisect_right(stops, a), bisect.bisect_left(starts, b) - 1) for a, b in character_spans(response)]
    mentions = [Mention(((min(first, last), last),)) for first, last in spans]
    return dataclasses.replace(key, mentions=mentions, stated_heads={}, found=True)


def _linked(document: Document, entities: IntArray) -> dict[Headed, int]:
    sizes = Counter(entities.tolist())
    labelled = zip(headed_mentions(document), entities.tolist(), strict=True)
    return {mention: entity for mention, entity in labelled if sizes[entity] > 1}


def match_heads(key: Mapping[Headed, int], response: Mapping[Headed, int]) -> tuple[Clustering, Clustering]:
    """Give each response mention the name of its key mention, if it has one.

    Equal mentions pair first. The rest pair within a head, so as to cover as much of the key mentions as can be.
    """
    left: dict[int, tuple[list[Headed], list[Headed]]] = defaultdict(lambda: ([], []))
    for side, (own, other) in enumerate(((key, response), (response, key))):
        for mention in sorted(own.keys() - other.keys(), key=lambda each: (each.nodes[0], each.nodes[-1], each)):
            left[mention.head][side].append(mention)
    renamed = {}
    for wanted, offered in left.values():
        if wanted and offered:
            from scipy.optimize import linear_sum_assignment

            shares = np.array(
                [[len({*one.nodes} & {*two.nodes}) / len(one.nodes) for two in offered] for one in wanted]
            )
            rows, columns = linear_sum_assignment(-shares)
            renamed.update({offered[column]: wanted[row] for row, column in zip(rows, columns, strict=True)})
    return dict(key.items()), {renamed.get(mention, mention): entity for mention, entity in response.items()}
