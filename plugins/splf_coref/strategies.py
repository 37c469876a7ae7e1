"""Hypothesis strategies for documents that are small enough for brute force."""

import itertools
import json
from pathlib import Path

from hypothesis import strategies

from splf_coref.documents import Record
from splf_coref.formats.corpus import read_records

_PHRASES = ("Anna", "Mr. Holt", "she", "he", "her", "I", "you", "it", "the doctor", "a garden", "the garden", "they")
_BETWEEN = ("saw", "and", ",", "said", "“", "”", ".")


@strategies.composite
def small_records(draw: strategies.DrawFn, given_features: int = 0) -> Record:
    """A document of at most five mentions: text, or pairs with up to this many given features."""
    entities = draw(strategies.lists(strategies.integers(0, 2), min_size=2 if given_features else 1, max_size=5))
    lines = _pair_lines(draw, entities, given_features) if given_features else [_text_line(draw, entities)]
    return next(read_records(lines, Path("generated")))


def _text_line(draw: strategies.DrawFn, entities: list[int]) -> str:
    sentences: list[list[str]] = [[]]
    clusters: dict[int, list[list[int]]] = {}
    for entity in entities:
        start, words = sum(map(len, sentences)), draw(strategies.sampled_from(_PHRASES)).split()
        clusters.setdefault(entity, []).append([start, start + len(words) - 1])
        sentences[-1] += [*words, draw(strategies.sampled_from(_BETWEEN))]
        if sentences[-1][-1] == ".":
            sentences.append([])
    return json.dumps({"sentences": sentences, "clusters": list(clusters.values())})


def _pair_lines(draw: strategies.DrawFn, entities: list[int], width: int) -> list[str]:
    features = strategies.dictionaries(strategies.integers(1, width), strategies.integers(-4, 4), max_size=3)
    return [
        f"{1 if entities[i] == entities[j] else -1} "
        + "".join(f"{index}:{value / 2} " for index, value in draw(features).items())
        + f"# 1 {i + 1} {j + 1}"
        for i, j in itertools.combinations(range(len(entities)), 2)
    ]
