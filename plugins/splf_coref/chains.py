"""Entities as a reader wants them: each with a name, and its mentions as stretches of the text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spl_framework import IntArray
from splf_coref.documents import Document, members
from splf_coref.features import lexicon
from splf_coref.features.mentions import Profile, profile_mentions
from splf_coref.formats.text import character_spans, with_source
from splf_coref.tokens import on_one_line

_LONGEST_NAME = 7  # Tokens.
_AFTER_NAME = frozenset((",", ";", ":", "(", "[", "--", "—", "–", *lexicon.RELATIVES))
_POSSESSIVE_MARKS = ("'s", "’s", "'", "’")
_NOT_NAMES = frozenset(("no", "any", "every", "each", "which", "what", "whose", "who", "such", "nothing", "one"))
_PERSONAL = ("he", "she", "i", "you", "we")


class TextMention(NamedTuple):
    """``text`` is the input's ``[start:end]``."""

    start: int
    end: int
    text: str


class Chain(NamedTuple):
    """An entity's best name, and its mentions in text order."""

    name: str
    mentions: list[TextMention]


class Entity(NamedTuple):
    """``named_by`` is the mention that gives the name, or None if the name is only the first mention's words."""

    name: str
    named_by: Profile | None
    mentions: list[int]
    is_character: bool


class NamedText:
    """A document's text, each mention's span in it and profile, and the entities in order of first mention."""

    def __init__(self, document: Document, entities: IntArray) -> None:
        document = with_source(document)
        assert document.source is not None and document.offsets is not None
        self.source, self.tokens, self.offsets = document.source, document.tokens, document.offsets.tolist()
        self.spans, self.profiles = character_spans(document), profile_mentions(document)
        self._apostrophe = max("'’", key=self.source.count)
        self._lower_case = {token.word for token in self.tokens if token.word.islower()}
        self._owners: dict[int, str] = {}  # For a token such as "her", the proper name that it stands for.
        groups = members(entities)
        for entity in map(self._entity, groups):
            if entity.named_by and entity.named_by.kind == "name":
                own = (self.profiles[index] for index in entity.mentions)
                self._owners.update((p.start, entity.name) for p in own if p.pronoun and agrees(p, entity.named_by))
        self.entities = [self._entity(group) for group in groups]

    def chains(self) -> list[Chain]:
        mentions = [TextMention(start, end, self.source[start:end]) for start, end in self.spans]
        return [Chain(entity.name, [mentions[index] for index in entity.mentions]) for entity in self.entities]

    def possessive(self, name: str, plural: bool) -> str:
        return name + self._apostrophe + ("" if plural and name.endswith("s") else "s")

    def _entity(self, group: list[int]) -> Entity:
        profiles = [self.profiles[index] for index in group]
        persons = sum(
            each.kind in _PERSONAL or (not each.pronoun and each.sort in lexicon.ANIMATE) for each in profiles
        )
        named = [(self._name(each), each) for each in profiles if _can_name(each)]
        if not named:
            start, end = self.spans[group[0]]
            return Entity(on_one_line(self.source[start:end]), None, group, 3 * persons > len(group))
        counts, usual = Counter(name for name, _ in named), usual_pronoun(profiles)

        def merit(candidate: tuple[str, Profile]) -> tuple[bool | int, ...]:
            name, profile = candidate
            is_name = profile.kind == "name"
            # "My dear" and "sir" mean nothing away from whoever says them.
            stands_alone = is_name or (profile.words[0] not in ("my", "your", "our") and len(profile.words) > 1)
            return usual is None or agrees(usual, profile), is_name, stands_alone, counts[name], not name.isupper()

        name, profile = max(named, key=merit)
        return Entity(name, profile, group, 3 * persons > len(group))

    def _name(self, profile: Profile) -> str:
        """The mention as it would stand in the middle of a sentence, without what only describes it."""
        first, last = profile.start, profile.end
        after = range(profile.head + 1, min(last, first + _LONGEST_NAME) + 1)
        last = next((at - 1 for at in after if self.tokens[at].word in _AFTER_NAME and not profile.joined), last)
        if last - first >= _LONGEST_NAME * (1 + profile.joined):
            last = profile.head
        if last > first and self.tokens[last].word in _POSSESSIVE_MARKS:
            last -= 1
        name = on_one_line(self.source[self.offsets[first][0] : self.offsets[last][1]])
        name = re.sub(r"(?<!\w)_|_(?!\w)", "", name)  # Half of a pair that marks italics.
        opening, space, rest = name.partition(" ")
        word = opening.lower()
        if rest and word in ("his", "her") and first in self._owners:
            return f"{self.possessive(self._owners[first], False)} {rest}"
        if rest and word in ("a", "an", "another", "this", "that", "these", "those") and not profile.joined:
            return f"the {rest}"
        before = self.tokens[first - 1]
        leads = first == 0 or before.sentence != profile.sentence or not before.word[-1:].isalnum()
        common = word in lexicon.DETERMINERS or (profile.kind == "noun" and (word in self._lower_case or not rest))
        return word + space + rest if leads and common and opening.istitle() else name


def _can_name(profile: Profile) -> bool:
    """A predicate would give "the doctor was a doctor"."""
    if profile.pronoun or profile.head - profile.start >= _LONGEST_NAME:
        return False
    opening = profile.core[0]
    is_clause = opening in lexicon.PRONOUNS and opening not in lexicon.DETERMINERS
    described = profile.role == "predicate" and profile.determiner == "a"
    return not (is_clause or described or opening in _NOT_NAMES or profile.sort == "nobody")


def usual_pronoun(profiles: Sequence[Profile]) -> Profile | None:
    third = [profile for profile in profiles if profile.kind in ("he", "she", "it", "they")]
    counts = Counter(profile.kind for profile in third)
    return max(third, key=lambda profile: counts[profile.kind], default=None)


def agrees(pronoun: Profile, name: Profile) -> bool:
    """False where gender or number shows that a pronoun cannot stand for a mention."""
    if pronoun.kind in ("he", "she"):
        return not name.plural and name.sort != ("she" if pronoun.kind == "he" else "he")
    if pronoun.kind == "they":
        return name.plural or name.sort not in ("he", "she")
    return pronoun.kind == "it" and (name.plural or name.sort not in ("he", "she"))
