"""Sequences written as overlapping words with spaces between, as language models of DNA take them."""

import itertools
from collections.abc import Iterable

_TELLING_SEQUENCES = 200
_TELLING_WORDS = 50
_SHARE = 0.8
_FEWEST_SHARED_BASES = 12


def find_overlap(texts: Iterable[str]) -> int:
    """How many bases each word repeats of the one before. 0 for plain blocks, such as codons or GenBank's tens."""
    rows = (text.split()[:_TELLING_WORDS] for text in itertools.islice(texts, _TELLING_SEQUENCES))
    # Repeats such as poly-A overlap however they are cut, so they are no evidence.
    pairs = {(a, b) for words in rows for a, b in itertools.pairwise(words) if a != b}
    lengths = sorted(len(a) for a, _ in pairs) or [0]
    for overlap in range(min(lengths[len(lengths) // 2] - 1, 100), 0, -1):
        agreeing = sum(a[-overlap:] == b[:overlap] for a, b in pairs)
        if agreeing >= _SHARE * len(pairs) and agreeing * overlap >= _FEWEST_SHARED_BASES:
            return overlap
    return 0


def merged(text: str, overlap: int) -> str | None:
    """The sequence that the words spell, or None if two of them disagree."""
    words = text.split()
    if overlap and any(a[-overlap:] != b[:overlap] for a, b in itertools.pairwise(words)):
        return None
    return "".join([*words[:1], *(word[overlap:] for word in words[1:])])
