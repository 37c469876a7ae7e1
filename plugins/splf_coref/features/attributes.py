"""A document's mentions as columns of numbers, ready to be compared in bulk."""

import functools
import itertools
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import IntArray
from splf_coref.documents import Document, first_mentions, per_document
from splf_coref.features import lexicon
from splf_coref.features.mentions import Profile, profile_mentions, word_at
from splf_coref.features.rules import THIRD_PERSON, Guess, agreements, guess_entities
from splf_coref.features.speech import Speech, find_speech

_KEPT_WORDS = 4
_THIRD = frozenset(("he", "she", "it", "they", "that", "those", "there", "pronoun"))
_FUNCTION_WORDS = {*lexicon.DETERMINERS, *lexicon.PREPOSITIONS, *lexicon.RELATIVES, *lexicon.TITLES, "and"}


@dataclass(frozen=True)
class Attributes:
    """Arrays with a row for each mention.

    Attributes
    ----------
    labels
        Hashed values that feature templates name. 0 means that the attribute does not apply.
    numbers
        Positions and identities, which only relations and the choice of candidates use.
    """

    labels: Mapping[str, IntArray]
    numbers: Mapping[str, IntArray]


def stable_hash(value: object) -> int:
    """The same in every process, and never 0, which is kept for None."""
    return 0 if value is None else zlib.crc32(str(value).encode()) or 1


@per_document
def attributes(document: Document) -> Attributes:
    profiles = profile_mentions(document)
    speech = find_speech(document.tokens, profiles)
    guess = guess_entities(document.tokens, profiles, speech)
    words = [token.word.lower() for token in document.tokens]
    columns = _own_labels(profiles, document, words) | _context_labels(profiles, speech, guess)
    labels = {name: _hashes(column) for name, column in columns.items()}
    return Attributes(labels, _numbers(document, profiles, speech, guess, words))


def _hashes(column: Sequence[Hashable]) -> IntArray:
    known = {value: stable_hash(value) for value in set(column)}
    return np.fromiter(map(known.__getitem__, column), np.uint32, len(column))


@functools.lru_cache(maxsize=1024)
def _steps(value: int) -> int:
    """0, 1, 2, then one step for each doubling."""
    return value if value < 3 else min((value - 1).bit_length() + 1, 7)


def _own_labels(profiles: list[Profile], document: Document, words: list[str]) -> dict[str, Sequence[Hashable]]:
    heads, padded = [document.tokens[p.head] for p in profiles], [*words, "<edge>", "<edge>"]
    broad = [p.kind if not p.pronoun else "third" if p.kind in _THIRD else "local" for p in profiles]
    return {
        "kind": [p.kind for p in profiles],
        "broad": broad,
        "form": [(p.kind, p.determiner) for p in profiles],
        "class": [(p.kind, p.sort, p.plural, p.joined) for p in profiles],
        "sort": [(p.sort, p.plural) for p in profiles],
        "role": [p.role for p in profiles],
        "head": [words[p.head] if p.pronoun else p.lemma for p in profiles],
        "first": [words[p.start] for p in profiles],
        "before": [padded[p.start - 1] for p in profiles],
        "after": [padded[p.end + 1] for p in profiles],
        "before2": [padded[p.start - 2] for p in profiles],
        "after2": [padded[p.end + 2] for p in profiles],
        "nested": [p.outer >= 0 for p in profiles],
        "tag": [token.tag or None for token in heads],
        "morphology": [token.morphology if token.tag else None for token in heads],
        "governor": [words[token.parent] if token.parent >= 0 else None for token in heads],
        "pronoun": [p.kind if p.pronoun else None for p in profiles],
        "third": [p.kind if p.kind in _THIRD else None for p in profiles],
        "local": [p.kind if p.pronoun and p.kind not in _THIRD else None for p in profiles],
        "name": [(p.title, len(p.names) > 1) if p.kind == "name" else None for p in profiles],
        "phrase": [None if p.pronoun else p.kind for p in profiles],
        "length": [None if p.pronoun else _steps(p.end - p.start) for p in profiles],
        "tail": [None if p.pronoun else padded[p.head + 1] if p.end > p.head else "" for p in profiles],
        "modifier": [None if p.pronoun else words[p.head - 1] if p.head > p.start else "" for p in profiles],
        "last": [None if p.pronoun else words[p.end] for p in profiles],
        "ending": [None if p.pronoun else p.lemma[-3:] for p in profiles],
    }


def _context_labels(profiles: list[Profile], speech: Speech, guess: Guess) -> dict[str, Sequence[Hashable]]:
    sizes, heads = Counter(guess.entities), Counter(profile.lemma for profile in profiles)
    named = {entity for entity, profile in zip(guess.entities, profiles, strict=True) if profile.kind == "name"}
    genders: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for entity, profile in zip(guess.entities, profiles, strict=True):
        if profile.sort in ("he", "she"):
            genders[entity][profile.sort] += 1
    tags = {turn.speaker for turn in speech.turns}
    narrated = sum(p.kind == "i" and turn < 0 for p, turn in zip(profiles, speech.turn_of, strict=True)) > 3
    known = {each: (each in named, max(genders[each], key=genders[each].__getitem__, default="?")) for each in sizes}
    so_far = _earlier_equals(guess.entities)
    same_words = _earlier_equals([p.words for p in profiles])
    same_head = _earlier_equals([(p.lemma, p.plural) for p in profiles])
    return {
        "voice": [
            "tag" if index in tags else "vocative" if vocative else "quoted" if turn >= 0 else "narrated"
            for index, (vocative, turn) in enumerate(zip(guess.vocatives, speech.turn_of, strict=True))
        ],
        "narrator": [narrated] * len(profiles),
        "position": [_steps(index // 2) for index in range(len(profiles))],
        "seen": [(a > 0, b > 0, c > 0) for a, b, c in zip(so_far, same_words, same_head, strict=True)],
        "so_far": list(map(_steps, so_far)),
        "size": [_steps(sizes[entity] - 1) for entity in guess.entities],
        "head_count": [None if p.pronoun else _steps(heads[p.lemma] - 1) for p in profiles],
        "entity": [known[entity] for entity in guess.entities],
        "margin": guess.margins,
        "order": [min(count, 3) for count in _earlier_equals([p.sentence for p in profiles])],
    }


def _earlier_equals(values: Iterable[Hashable]) -> list[int]:
    counters: dict[Hashable, Iterator[int]] = defaultdict(itertools.count)
    return [next(counters[value]) for value in values]


def _numbers(
    document: Document, profiles: list[Profile], speech: Speech, guess: Guess, words: list[str]
) -> dict[str, IntArray]:
    people = first_mentions([*guess.entities, *guess.speakers, *guess.addressees, *guess.runners_up]).reshape(4, -1)
    turns = [speech.turns[turn] if turn >= 0 else None for turn in speech.turn_of]
    columns: dict[str, Any] = {
        "start": [p.start for p in profiles],
        "end": [p.end for p in profiles],
        "head": [p.head for p in profiles],
        "governor": [document.tokens[p.head].parent for p in profiles],
        "sentence": [p.sentence for p in profiles],
        "outer": [p.outer for p in profiles],
        "subject": [p.role == "nsubj" for p in profiles],
        "phrase": [not p.pronoun for p in profiles],
        "words": first_mentions(p.words for p in profiles),
        "core": first_mentions(p.core for p in profiles),
        "bare": first_mentions(p.words[p.words[0] in lexicon.DETERMINERS :] if p.words else () for p in profiles),
        "lemma": first_mentions(p.kind if p.kind in lexicon.PRONOUNS else p.lemma for p in profiles),
        "suits": np.round(3.4 * np.array(list(map(agreements, profiles)))),
        "family": [THIRD_PERSON.index(p.kind) if p.kind in THIRD_PERSON else -1 for p in profiles],
        "runner_up": people[3],
        "plural": [p.plural for p in profiles],
        "class": first_mentions((p.sort, p.plural, p.pronoun) for p in profiles),
        "entity": people[0],
        "speaker": people[1],
        "addressee": people[2],
        "turn": speech.turn_of,
        "turns_before": speech.turns_before,
        "conversation": [turn.conversation if turn else -1 for turn in turns],
        "tag": [turn.speaker if turn else -1 for turn in turns],
        "lead": [turn.lead if turn else -1 for turn in turns],
        "names": [_kept(p.names) for p in profiles],
        "content": [_content(p.words, words[p.head]) for p in profiles],
        "modifiers": [_content(p.core[:-1], "") for p in profiles],
        "initials": _hashes([_initials(p.words) for p in profiles]) >> 1,
        "stem": _hashes([p.lemma[:4] for p in profiles]) >> 1,
        "head_word": _hashes([words[p.head] for p in profiles]) >> 1,
        "gap": _hashes([word_at(words, p.start - 1) for p in profiles]) >> 1,
    }
    return {name: np.array(values, np.int32) for name, values in columns.items()}


@functools.lru_cache(maxsize=1024)
def _content(words: tuple[str, ...], head: str) -> tuple[int, ...]:
    found = [word for word in words if word[:1].isalnum() and word.rstrip(".") not in _FUNCTION_WORDS and word != head]
    return _kept((head, *found) if head else tuple(found))


@functools.lru_cache(maxsize=1024)
def _kept(words: tuple[str, ...]) -> tuple[int, ...]:
    return tuple([stable_hash(word) >> 1 for word in dict.fromkeys(words)] + [0] * _KEPT_WORDS)[:_KEPT_WORDS]


@functools.lru_cache(maxsize=1024)
def _initials(phrase: tuple[str, ...]) -> str:
    words = [word for word in phrase if word[:1].isalpha() and word not in _FUNCTION_WORDS]
    return words[0].replace(".", "") if len(words) == 1 else "".join(word[0] for word in words)
