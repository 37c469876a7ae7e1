"""A document's mentions as columns of numbers, ready to be compared in bulk."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import IntArray
from splf_coref.documents import Document, first_mentions, per_document
from splf_coref.features import lexicon
from splf_coref.features.mentions import Profile, profile_mentions, word_at
from splf_coref.features.rules import THIRD_PERSON, Guess, agrees, guess_entities
from splf_coref.features.speech import Speech, find_speech

_KEPT_WORDS = 4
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
    rows = [
        _own_labels(profile, document, words) | context
        for profile, context in zip(profiles, _context_labels(profiles, speech, guess, words), strict=True)
    ]
    labels = {name: np.array([stable_hash(row[name]) for row in rows], np.uint32) for name in rows[0]}
    return Attributes(labels, _numbers(document, profiles, speech, guess))


def _steps(value: int) -> int:
    """0, 1, 2, then one step for each doubling."""
    return value if value < 3 else min((value - 1).bit_length() + 1, 7)


def _own_labels(profile: Profile, document: Document, words: list[str]) -> dict[str, Any]:
    token = document.tokens[profile.head]
    phrase = not profile.pronoun
    third = profile.kind in ("he", "she", "it", "they", "that", "those", "there", "pronoun")
    labels = {
        "kind": profile.kind,
        "broad": profile.kind if phrase else "third" if third else "local",
        "form": (profile.kind, profile.determiner),
        "class": (profile.kind, profile.sort, profile.plural, profile.joined),
        "sort": (profile.sort, profile.plural),
        "role": profile.role,
        "head": profile.lemma if phrase else words[profile.head],
        "first": words[profile.start],
        "before": word_at(words, profile.start - 1),
        "after": word_at(words, profile.end + 1),
        "before2": word_at(words, profile.start - 2),
        "after2": word_at(words, profile.end + 2),
        "nested": profile.outer >= 0,
        "tag": token.tag or None,
        "morphology": token.morphology if token.tag else None,
        "governor": words[token.parent] if token.parent >= 0 else None,
        "pronoun": None if phrase else profile.kind,
        "third": profile.kind if third else None,
        "local": None if phrase or third else profile.kind,
        "name": (profile.title, len(profile.names) > 1) if profile.kind == "name" else None,
    }
    of_phrases = {
        "phrase": profile.kind,
        "length": _steps(profile.end - profile.start),
        "tail": word_at(words, profile.head + 1) if profile.end > profile.head else "",
        "modifier": words[profile.head - 1] if profile.head > profile.start else "",
        "last": words[profile.end],
        "ending": profile.lemma[-3:],
    }
    return labels | (of_phrases if phrase else dict.fromkeys(of_phrases))


def _context_labels(
    profiles: list[Profile], speech: Speech, guess: Guess, words: list[str]
) -> Iterable[dict[str, Any]]:
    sizes, heads = Counter(guess.entities), Counter(profile.lemma for profile in profiles)
    named = {entity for entity, profile in zip(guess.entities, profiles, strict=True) if profile.kind == "name"}
    genders: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for entity, profile in zip(guess.entities, profiles, strict=True):
        if profile.sort in ("he", "she"):
            genders[entity][profile.sort] += 1
    tags = {turn.speaker for turn in speech.turns}
    narrated = sum(p.kind == "i" and turn < 0 for p, turn in zip(profiles, speech.turn_of, strict=True)) > 3
    seen: Counter[Hashable] = Counter()
    for index, (profile, entity) in enumerate(zip(profiles, guess.entities, strict=True)):
        keys = (("entity", entity), ("words", profile.words), ("head", profile.lemma, profile.plural))
        voice = "vocative" if guess.vocatives[index] else "quoted" if speech.turn_of[index] >= 0 else "narrated"
        yield {
            "voice": "tag" if index in tags else voice,
            "narrator": narrated,
            "position": _steps(index // 2),
            "seen": tuple(seen[key] > 0 for key in keys),
            "so_far": _steps(seen[keys[0]]),
            "size": _steps(sizes[entity] - 1),
            "head_count": None if profile.pronoun else _steps(heads[profile.lemma] - 1),
            "entity": (entity in named, max(genders[entity], key=genders[entity].__getitem__, default="?")),
            "margin": guess.margins[index],
            "order": min(seen["sentence", profile.sentence], 3),
        }
        seen.update((*keys, ("sentence", profile.sentence)))


def _numbers(document: Document, profiles: list[Profile], speech: Speech, guess: Guess) -> dict[str, IntArray]:
    people = first_mentions([*guess.entities, *guess.speakers, *guess.addressees, *guess.runners_up]).reshape(4, -1)
    turns = [speech.turns[turn] if turn >= 0 else None for turn in speech.turn_of]
    words = [token.word.lower() for token in document.tokens]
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
        "suits": [[round(3.4 * agrees(family, p)) for family in THIRD_PERSON] for p in profiles],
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
        "content": [_kept(_content(p.words, words[p.head])) for p in profiles],
        "modifiers": [_kept(_content(p.core[:-1], "")) for p in profiles],
        "initials": [stable_hash(_initials(p)) >> 1 for p in profiles],
        "stem": [stable_hash(p.lemma[:4]) >> 1 for p in profiles],
        "head_word": [_kept([words[p.head]])[0] for p in profiles],
        "gap": [stable_hash(word_at(words, p.start - 1)) >> 1 for p in profiles],
    }
    return {name: np.array(values, np.int32) for name, values in columns.items()}


def _content(words: Iterable[str], head: str) -> list[str]:
    found = [word for word in words if word[:1].isalnum() and word.rstrip(".") not in _FUNCTION_WORDS and word != head]
    return [head, *found] if head else found


def _kept(words: Iterable[str]) -> list[int]:
    return ([stable_hash(word) >> 1 for word in dict.fromkeys(words)] + [0] * _KEPT_WORDS)[:_KEPT_WORDS]


def _initials(profile: Profile) -> str:
    words = [word for word in profile.words if word[:1].isalpha() and word not in _FUNCTION_WORDS]
    return words[0].replace(".", "") if len(words) == 1 else "".join(word[0] for word in words)
