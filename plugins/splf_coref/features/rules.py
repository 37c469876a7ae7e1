"""A first clustering by rule, from the text alone.

A link sees only two mentions. These rough entities tell it what else is known of each: that this "he" is
probably Mr. Bennet, or that this "I" and that "you" are the same speaker.
"""

import functools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from splf_coref.documents import Token
from splf_coref.features import lexicon
from splf_coref.features.mentions import Profile, word_at
from splf_coref.features.speech import Speech

THIRD_PERSON = ("he", "she", "they", "it")

_WINDOW = 40
_PROMINENCE = {"nsubj": 3.0, "nmod:poss": 1.5, "obj": 1.5}
_FADING = 0.65
_DEFINITE = ("the", "this", "that", "possessive", "owned", "bare")


@dataclass(frozen=True)
class Guess:
    """For each mention: its rough entity, whether it is a form of address, and who says it to whom.

    An entity is named by one of its mentions, or by a key where the text has none for it.
    """

    entities: list[Hashable]
    vocatives: list[bool]
    speakers: list[Hashable]
    addressees: list[Hashable]
    runners_up: list[Hashable]
    margins: list[int | None]


def guess_entities(tokens: Sequence[Token], profiles: list[Profile], speech: Speech) -> Guess:
    words = [token.word.lower() for token in tokens]
    entities = _match_strings(profiles)
    vocatives = [
        _is_vocative(profile, tokens, words) and (turn >= 0 or bool(tokens[profile.start].speaker))
        for profile, turn in zip(profiles, speech.turn_of, strict=True)
    ]
    runners_up: list[Hashable] = [None] * len(profiles)
    margins: list[int | None] = [None] * len(profiles)
    suits = dict(zip(THIRD_PERSON, zip(*map(agreements, profiles), strict=True), strict=False))
    for index, profile in enumerate(profiles):
        if profile.kind in THIRD_PERSON:
            prominence = _prominence(index, profiles, suits[profile.kind], speech, entities, vocatives)
            ranked = sorted(prominence.items(), key=lambda item: -item[1])
            (entities[index], best), (runners_up[index], second) = [*ranked, (index, 1e-9), (None, 0.0)][:2]
            margins[index] = int(4 * max(second, 0) / best) if best > 0 else -1
        elif profile.kind in ("i", "we", "you") and speech.turn_of[index] < 0:
            entities[index] = _participant(profile.kind, *_declared(tokens[profile.start]))
    by_turn = _participants(profiles, speech, entities, vocatives)
    pairs = [
        by_turn[turn] if turn >= 0 else _declared(tokens[profile.start])
        for profile, turn in zip(profiles, speech.turn_of, strict=True)
    ]
    for index, profile in enumerate(profiles):
        if profile.kind in ("i", "we", "you"):
            entities[index] = _participant(profile.kind, *pairs[index])
        elif vocatives[index] and profile.kind == "noun":
            entities[index] = pairs[index][1]
    return Guess(entities, vocatives, [pair[0] for pair in pairs], [pair[1] for pair in pairs], runners_up, margins)


def _declared(token: Token) -> tuple[Hashable, Hashable]:
    return ("voice", token.speaker), ("voice", token.addressee) if token.addressee else ("hearer", token.speaker)


def _participant(kind: str, speaker: Hashable, addressee: Hashable) -> Hashable:
    return speaker if kind == "i" else addressee if kind == "you" else ("we", speaker)


def _is_vocative(profile: Profile, tokens: Sequence[Token], words: list[str]) -> bool:
    before, after = word_at(words, profile.start - 1), word_at(words, profile.end + 1)
    opens = not before[:1].isalnum() or before in ("oh", "o") or tokens[profile.start - 1].sentence != profile.sentence
    addressable = profile.determiner == "bare" or profile.words[:1] == ("my",)
    human = profile.sort in ("?", *lexicon.ANIMATE)
    return opens and not after[:1].isalnum() and addressable and human and not profile.pronoun and profile.outer < 0


def _match_strings(profiles: list[Profile]) -> list[Hashable]:
    """Join names that fit together, and definite phrases that repeat."""
    entities: list[Hashable] = []
    phrases: dict[Hashable, Hashable] = {}
    bearers: dict[str, list[int]] = defaultdict(list)
    for index, profile in enumerate(profiles):
        entity: Hashable = index
        if not profile.pronoun:
            key = (profile.title, profile.names) if profile.names and not profile.plural else profile.words
            if key in phrases and (profile.kind == "name" or profile.determiner in _DEFINITE):
                entity = phrases[key]
            elif profile.names:
                others = sorted({other for name in profile.names for other in bearers[name][-_WINDOW:]}, reverse=True)
                entity = next((entities[other] for other in others if names_fit(profile, profiles[other])), index)
                for name in profile.names:
                    bearers[name].append(index)
            phrases[key] = entity
        entities.append(entity)
    return entities


def names_fit(one: Profile, other: Profile) -> bool:
    if one.plural != other.plural or {one.sort, other.sort} == {"he", "she"}:
        return False
    if one.title and other.title and one.title != other.title:
        return False
    return {*one.names} <= {*other.names} or {*other.names} <= {*one.names}


def agreements(other: Profile) -> tuple[float, ...]:
    """How well each pronoun of `THIRD_PERSON` suits a mention, from 0 to 1."""
    return _agreements(other.pronoun, other.kind, other.plural, other.sort)


@functools.cache
def _agreements(pronoun: bool, kind: str, plural: bool, sort: str) -> tuple[float, ...]:
    if pronoun or plural:
        return tuple(float(family == (kind if pronoun else "they")) for family in THIRD_PERSON)
    either = {"person": 0.5, "?": 0.3 if kind == "name" else 0.15}.get(sort, 0.0)
    he, she = (1.0 if sort == family else either for family in ("he", "she"))
    return he, she, float(sort == "group"), float(sort not in lexicon.ANIMATE)


def _prominence(
    index: int,
    profiles: list[Profile],
    suits: Sequence[float],
    speech: Speech,
    entities: list[Hashable],
    vocatives: list[bool],
) -> dict[Hashable, float]:
    profile = profiles[index]
    is_object = profile.role in ("obj", "obl") and profile.determiner != "reflexive"
    prominence: dict[Hashable, float] = defaultdict(float)
    for other in range(index - 1, max(index - _WINDOW, 0) - 1, -1):
        if not (weight := suits[other]) or (other == profile.outer and profile.start <= profiles[other].head):
            continue
        candidate = profiles[other]
        weight *= _PROMINENCE.get(candidate.role, 1.0) * _FADING ** min(profile.sentence - candidate.sentence, 30)
        weight *= (1.4 if candidate.pronoun else 1.0) * 0.96 ** (index - other)
        if (speech.turn_of[index] < 0) != (speech.turn_of[other] < 0) or vocatives[other]:
            weight *= 0.03
        if is_object and candidate.role == "nsubj":
            weight *= -0.5 if other == index - 1 and profile.start - candidate.end <= 4 else 1.0
        prominence[entities[other]] = max(prominence[entities[other]], weight) + 0.7 * weight
    return prominence


def _participants(
    profiles: list[Profile], speech: Speech, entities: list[Hashable], vocatives: list[bool]
) -> list[tuple[Hashable, Hashable]]:
    """Each turn's speaker and addressee. Where the text does not say, two people take turns."""
    turns = speech.turns
    called = {speech.turn_of[i]: entities[i] for i, p in enumerate(profiles) if vocatives[i] and p.kind == "name"}
    speakers: list[Hashable] = [entities[turn.speaker] if turn.speaker >= 0 else None for turn in turns]

    def within(number: int, step: int) -> bool:
        return 0 <= number + step < len(turns) and turns[number + step].conversation == turns[number].conversation

    for number, turn in enumerate(turns):
        last = speakers[number - 1] if within(number, -1) else None
        lead = profiles[turn.lead] if turn.lead >= 0 else None
        options = [
            entities[turn.lead] if lead and (lead.sort != "?" or lead.kind == "name") else None,
            called.get(number - 1) if within(number, -1) else None,
            speakers[number - 2] if within(number, -2) else None,
            called.get(number + 1) if within(number, 1) else None,
            speakers[number + 2] if within(number, 2) else None,
            *reversed(speakers[max(number - 6, 0) : number]),
        ]
        following = speakers[number + 1] if within(number, 1) else None
        ruled_out = (None, called.get(number), *(() if lead else (last, following)))
        if speakers[number] is None:
            speakers[number] = next((option for option in options if option not in ruled_out), ("turn", number))
    pairs = []
    for number, speaker in enumerate(speakers):
        near = [speakers[number + step] for step in (-1, 1, -2, 2, -3, 3) if within(number, step)]
        near += reversed(speakers[max(number - 6, 0) : number])
        others = (other for other in (called.get(number), *near) if other is not None and other != speaker)
        pairs.append((speaker, next(others, ("hearer", speaker))))
    return pairs
