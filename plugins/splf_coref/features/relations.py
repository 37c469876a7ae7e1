"""How two mentions stand to each other, for many pairs at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from spl_framework import AnyArray, BoolArray, IntArray

_BINS = np.searchsorted([1, 2, 3, 4, 5, 7, 10, 15, 23, 35, 60, 120], np.arange(121), side="right")


@dataclass(frozen=True)
class Pairs:
    """Mentions i and j, where j comes first, with the document's `Attributes.numbers`."""

    numbers: Mapping[str, IntArray]
    i: IntArray
    j: IntArray

    def both(self, name: str) -> tuple[IntArray, IntArray]:
        return self.numbers[name][self.i], self.numbers[name][self.j]

    def same(self, name: str) -> BoolArray:
        return np.equal(*self.both(name))

    def gap(self, name: str) -> IntArray:
        return np.subtract(*self.both(name))

    def repeats(self, name: str) -> IntArray:
        """How many mentions between the two have j's value."""
        values = self.numbers[name].astype(np.int64)
        own = values * len(values) + np.arange(len(values))
        keys = np.sort(own)
        return np.searchsorted(keys, own[self.j] + (self.i - self.j)) - np.searchsorted(keys, own)[self.j] - 1

    def between(self, name: str) -> IntArray:
        """How many mentions between the two have this flag."""
        totals = np.cumsum(self.numbers[name])
        return totals[self.i - 1] - totals[self.j]

    def overlap(self, name: str) -> IntArray:
        """Whether two sets of words meet, and whether each has words that the other lacks."""
        columns = self.numbers[name].T
        sizes, theirs = np.count_nonzero(columns, axis=0), columns.take(self.j, axis=1)
        shared = np.zeros(len(self.i), np.int8)
        for ours in np.where(columns, columns, -1).take(self.i, axis=1):
            for other in theirs:
                shared += ours == other
        return _flags(shared > 0, sizes[self.i] > shared, sizes[self.j] > shared)


def _flags(*flags: AnyArray) -> IntArray:
    total = np.zeros(len(flags[0]), np.int32)
    for flag in reversed(flags):
        total += total + flag
    return total


def _binned(distances: IntArray) -> IntArray:
    return _BINS.take(distances, mode="clip")


def _match(pairs: Pairs) -> IntArray:
    """The closest way in which the two are spelt alike."""
    ours, theirs = pairs.both("head_word")
    within = np.any([column[pairs.j] == ours for column in pairs.numbers["content"].T], axis=0)
    around = np.any([column[pairs.i] == theirs for column in pairs.numbers["content"].T], axis=0)
    ways = [pairs.same(name) for name in ("words", "bare", "core")]
    ways += [pairs.same("lemma") & pairs.same("plural"), pairs.same("lemma"), within, around]
    ways += [pairs.same("stem"), pairs.same("initials")]
    return np.select(ways, list(range(1, len(ways) + 1)))


def _nesting(pairs: Pairs) -> IntArray:
    (start, first), (end, last) = pairs.both("start"), pairs.both("end")
    outer, others = pairs.both("outer")
    inside = end <= last
    after_head = start > pairs.numbers["head"][pairs.j]
    return _flags(inside, inside & after_head, inside & (start == first), (outer == others) & (outer >= 0))


def _syntax(pairs: Pairs) -> IntArray:
    (head, other), (governor, others) = pairs.both("head"), pairs.both("governor")
    return _flags(governor == other, others == head, (governor == others) & (governor >= 0))


def _turns(pairs: Pairs) -> IntArray:
    """Who is quoted, how many turns lie between, and whether the narration names one as the other's speaker."""
    turn, other = pairs.both("turn")
    tag, others = pairs.both("tag")
    apart = np.minimum(pairs.gap("turns_before"), 5)
    lead = pairs.numbers["lead"][pairs.i] == pairs.j
    return apart + 8 * _flags(
        turn >= 0, other >= 0, pairs.same("conversation"), tag == pairs.j, others == pairs.i, lead
    )


def _voices(pairs: Pairs) -> IntArray:
    """Whether the two have the same speaker or addressee, and whether one is the other's."""
    (speaker, their_speaker), (addressee, their_addressee) = pairs.both("speaker"), pairs.both("addressee")
    entity, theirs = pairs.both("entity")
    return np.select(
        [theirs == speaker, theirs == addressee, entity == their_speaker, entity == their_addressee], [1, 2, 3, 4]
    ) + 8 * _flags(speaker == their_speaker, speaker == their_addressee, addressee == their_speaker)


def _adjacent(pairs: Pairs) -> IntArray:
    """The word just before i, where at most three words part the two: appositions and predicates."""
    words = pairs.numbers["start"][pairs.i] - pairs.numbers["end"][pairs.j] - 1
    return np.where((words >= 0) & (words <= 3), (pairs.numbers["gap"][pairs.i] >> 3) * 4 + words, -1)


def _owners(pairs: Pairs) -> IntArray:
    """For phrases such as "his wife" and "her husband", whether the possessors seem to be the same."""
    numbers = pairs.numbers
    inner = np.minimum(np.arange(len(numbers["start"])) + 1, len(numbers["start"]) - 1)
    owned = (numbers["outer"][inner] == np.arange(len(inner))) & (numbers["end"][inner] < numbers["head"])
    owner = np.where(owned, numbers["entity"][inner], -1)
    ours, theirs = owner[pairs.i], owner[pairs.j]
    entity, their_entity = pairs.both("entity")
    return _flags(ours >= 0, theirs >= 0, ours == theirs, ours == their_entity, theirs == entity)


def _rivals(pairs: Pairs) -> IntArray:
    """For a third-person pronoun, how well it suits j, and the best phrase, subject and pronoun in between."""
    numbers, family = pairs.numbers, pairs.numbers["family"][pairs.i]
    phrase, subject = numbers["phrase"][:, None] > 0, numbers["subject"][:, None] > 0
    suits = numbers["suits"]
    kinds = (phrase & (suits > 0), phrase & (suits > 1), phrase & subject & (suits > 0), ~phrase & (suits > 0))
    totals = (np.cumsum(kind, axis=0) for kind in kinds)
    ours, theirs = (mentions * suits.shape[1] + family for mentions in (pairs.i - 1, pairs.j))
    between = _flags(*(total.take(ours) > total.take(theirs) for total in totals))
    return np.where(family < 0, -1, 4 * between + suits.take(theirs))


def _known_as(pairs: Pairs, name: str) -> BoolArray:
    """Whether another mention of j's rough entity, before i, has i's value."""
    entities, values = pairs.numbers["entity"].astype(np.int64), pairs.numbers[name]
    keys, firsts = np.unique((entities << 32) + values, return_index=True)
    wanted = (entities[pairs.j] << 32) + values[pairs.i]
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return (keys[places] == wanted) & (firsts[places] < pairs.i)


# Each gives a whole number for each pair, or -1 where it does not apply.
RELATIONS: dict[str, Callable[[Pairs], AnyArray]] = {
    "mentions": lambda pairs: _binned(pairs.i - pairs.j),
    "sentences": lambda pairs: _binned(pairs.gap("sentence")),
    "near": lambda pairs: np.minimum(pairs.gap("sentence"), 2),
    "tokens": lambda pairs: _binned((pairs.numbers["start"][pairs.i] - pairs.numbers["end"][pairs.j] + 1) // 2),
    "subjects": lambda pairs: np.minimum(pairs.between("subject"), 3),
    "phrases": lambda pairs: np.minimum(pairs.between("phrase"), 4),
    "class_rank": lambda pairs: np.minimum(pairs.repeats("class"), 3),
    "entity_rank": lambda pairs: np.minimum(pairs.repeats("entity"), 2),
    "head_rank": lambda pairs: np.minimum(pairs.repeats("lemma"), 2),
    "ruled": lambda pairs: pairs.same("entity"),
    "same_head": lambda pairs: pairs.same("lemma"),
    "names": lambda pairs: pairs.overlap("names"),
    "content": lambda pairs: pairs.overlap("content"),
    "modifiers": lambda pairs: pairs.overlap("modifiers"),
    "match": _match,
    "nesting": _nesting,
    "syntax": _syntax,
    "turns": _turns,
    "voices": _voices,
    "adjacent": _adjacent,
    "owners": _owners,
    "rivals": _rivals,
    "runner_up": lambda pairs: pairs.numbers["runner_up"][pairs.i] == pairs.numbers["entity"][pairs.j],
    "known_as": lambda pairs: _flags(*(_known_as(pairs, name) for name in ("lemma", "class"))),
}
