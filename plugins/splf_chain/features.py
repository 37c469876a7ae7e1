"""The attributes of tokens: the default ones of words, or the user's own, and their numbers."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, groupby, repeat
from typing import NamedTuple

import numpy as np

from spl_framework import AnyArray, BoolArray, InputError, IntArray, compiled
from splf_chain.sentences import Sentence

# Where the word that gives each of `_names` stands, counted from the token. Saved models rely on those names.
_OFFSETS = np.array([0] * 12 + [-1] * 3 + [1] * 3 + [-2, 2])
_BEYOND = ""  # The word before a sentence's start and after its end.


class Tokens(NamedTuple):
    """Sentence i has the tokens from ``bounds[i]``, and token t the attributes and values from ``starts[t]``."""

    bounds: IntArray
    starts: IntArray
    attributes: AnyArray
    values: AnyArray


def word_features(words: Sequence[str]) -> list[dict[str, float]]:
    """The default features of each word of a sentence, to which you may add your own."""
    names = [_names(word) for word in (_BEYOND, _BEYOND, *words, _BEYOND, _BEYOND)]
    slots = list(enumerate(_OFFSETS.tolist()))
    return [{names[place + 2 + offset][slot]: 1.0 for slot, offset in slots} for place in range(len(words))]


def _names(word: str) -> tuple[str, ...]:
    lower = word.lower()
    kinds = ["A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word]
    shape, end = "".join([kind for kind, _ in groupby(kinds)]), lower[-3:]
    return (
        *("bias", "word=" + lower, "form=" + word, "shape=" + shape),
        *("prefix1=" + word[:1], "prefix2=" + lower[:2], "prefix3=" + lower[:3]),
        *("suffix1=" + lower[-1:], "suffix2=" + lower[-2:], "suffix3=" + end),
        *("suffix4=" + lower[-4:], "prefix4=" + lower[:4]),
        *("-1:word=" + lower, "-1:shape=" + shape, "-1:suffix3=" + end),
        *("+1:word=" + lower, "+1:shape=" + shape, "+1:suffix3=" + end),
        *("-2:word=" + lower, "+2:word=" + lower),
    )


class Vocabulary:
    """The attributes that have weights. ``of_words`` says whether they are the default ones."""

    def __init__(self, names: Iterable[str] = (), of_words: bool = True) -> None:
        self.numbers = dict(zip(names, count()))
        self.of_words = of_words
        self._rows: dict[str, bytes] = {}  # The numbers of the training words' `_names`, to save looking them up.

    @classmethod
    def learn(cls, sentences: Sequence[Sentence], tagged: BoolArray, min_count: int) -> "Vocabulary":
        """Keep the attributes that ``min_count`` of the ``tagged`` tokens have."""
        everything = cls(of_words=all(sentence.attributes is None for sentence in sentences))
        everything.numbers = defaultdict(count().__next__)
        if everything.of_words:
            words = dict.fromkeys(chain([_BEYOND], *(sentence.words for sentence in sentences)))
            number = everything.numbers.__getitem__
            everything._rows = {word: array("i", map(number, _names(word))).tobytes() for word in words}
        else:
            names = dict.fromkeys(chain.from_iterable(token for each in sentences for token in each.attributes or ()))
            everything.numbers = dict(zip(names, count()))
        tokens = everything.tokens(sentences)
        seen = tokens.attributes[np.repeat(tagged, np.diff(tokens.starts))]
        kept = np.bincount(seen, minlength=len(everything.numbers)) >= min_count
        vocabulary = cls(compress(everything.numbers, kept.tolist()), everything.of_words)
        renumbered = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        table = renumbered[np.frombuffer(b"".join(everything._rows.values()), np.int32)]
        vocabulary._rows = dict(zip(everything._rows, table.view(f"V{4 * len(_OFFSETS)}").tolist(), strict=True))
        return vocabulary

    def tokens(self, sentences: Sequence[Sentence]) -> Tokens:
        if any((sentence.attributes is None) != self.of_words for sentence in sentences if sentence.words):
            has, lacks = ("plain words", "features of their own")[:: 1 if self.of_words else -1]
            raise InputError(f"the model's tokens are {has}, but some here are {lacks}; give all data in one form")
        bounds = np.cumsum([0, *(len(sentence.words) for sentence in sentences)])
        if self.of_words:
            words = [*chain.from_iterable(sentence.words for sentence in sentences), _BEYOND]
            rows = {word: self._rows.get(word) or self._look_up(_names(word)).tobytes() for word in set(words)}
            table = np.frombuffer(b"".join(map(rows.__getitem__, words)), np.int32).reshape(len(words), -1)
            starts, attributes = _from_neighbours(table, bounds, _OFFSETS)
            return Tokens(bounds, starts, attributes, np.ones(len(attributes), np.float32))
        given = [token for sentence in sentences for token in sentence.attributes or ()]
        attributes = self._look_up(chain.from_iterable(given))
        values = np.fromiter(chain.from_iterable(token.values() for token in given), np.float32, len(attributes))
        known = attributes >= 0
        starts = np.append(0, np.cumsum(known))[np.cumsum([0, *map(len, given)])]
        return Tokens(bounds, starts, attributes[known], values[known])

    def _look_up(self, names: Iterable[str]) -> AnyArray:
        return np.fromiter(map(self.numbers.get, names, repeat(-1)), np.int32)


@compiled
def _from_neighbours(table: AnyArray, bounds: IntArray, offsets: IntArray) -> tuple[IntArray, AnyArray]:
    """``table`` has a row for each token's word, and a last one for what lies beyond a sentence."""
    starts, attributes, filled = np.zeros(len(table), np.int64), np.empty(table.size, np.int32), 0
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        for token in range(first, end):
            for slot in range(len(offsets)):
                source = token + offsets[slot]
                attributes[filled] = table[source if first <= source < end else len(table) - 1, slot]
                filled += attributes[filled] >= 0
            starts[token + 1] = filled
    return starts, attributes[:filled].copy()
