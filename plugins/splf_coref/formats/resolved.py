"""The text with its third-person pronouns replaced by their entities' names. The grammar is English."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from spl_framework import IntArray
from splf_coref.chains import NamedText, agrees, usual_pronoun
from splf_coref.documents import Document
from splf_coref.features import lexicon
from splf_coref.features.lexicon import word_set
from splf_coref.features.mentions import word_at

# "I" and "you" would need their verbs changed, and a reflexive would give "Anne hurt Anne".
_PLAIN = word_set("he him she her it they them")
_POSSESSIVE = word_set("his hers its their theirs")
_CONTRACTIONS = {"'ll": "will", "'ve": "have", "'re": "are", "'d": "would", "'s": "is"}
_ADVERBS = word_set("not never ever just already always only also all both once often still quite rather sooner")
_PARTICIPLES = word_set(
    "been had got gotten gone done seen known taken given come become made said told thought found left lost heard "
    "brought bought caught felt kept met paid sent spent won written spoken forgotten fallen grown begun broken "
    "chosen driven eaten drawn thrown worn slept stood understood meant taught held sat sold built better best"
)
_NEVER_OWNED = (
    lexicon.PREPOSITIONS
    | lexicon.RELATIVES
    | (lexicon.AUXILIARIES - {"will", "might"})
    | (frozenset(lexicon.PRONOUNS) - {"one"})
    | word_set(
        "the a an another some any no all and or but nor so if because while until till since though although how why "
        "what whether again away out up down off too now then not yet once alone anything something nothing enough "
        "well ever never always often soon also either aside ashore today yesterday tomorrow be go come feel know see "
        "everywhere anywhere somewhere nowhere everything here upstairs downstairs"
    )
)
_OWNED_UNLESS_LAST = word_set("very more most much quite last next")
_OWNED_IN_LY = word_set("family lovely only early daily lonely friendly holy ugly silly belly reply elderly melancholy")
_TAKE_TWO_OBJECTS = word_set("let lets letting bade give gives gave given giving wish wished help helps helped helping")


def write(clustered: Sequence[tuple[Document, IntArray]]) -> str | list[tuple[str, bytes]]:
    """One document's text, or a file for each of several."""
    if len(clustered) == 1:
        return resolved_text(NamedText(*clustered[0]))
    files, used = [], Counter[str]()
    for document, entities in clustered:
        parts = [re.sub(r'[\x00-\x1f\\:*?"<>|]|^\.', "_", part)[:60] for part in document.name.split("/") if part]
        name = "/".join(parts) or "_"
        while used[name.lower()]:
            used[name.lower()] += 1
            name += f"-{used[name.lower()]}"
        used[name.lower()] = 1
        files.append((f"{name}.txt", resolved_text(NamedText(document, entities)).encode()))
    return files


def resolved_text(text: NamedText) -> str:
    parts: list[str] = []
    done = 0
    for start, stop, replacement in sorted(_replacements(text)):
        if start >= done:
            parts += text.source[done:start], replacement
            done = stop
    return "".join(parts) + text.source[done:]


def _replacements(text: NamedText) -> Iterator[tuple[int, int, str]]:
    words = [token.word.lower().replace("’", "'") for token in text.tokens]
    phrase_starts = {profile.start for profile in text.profiles if profile.end > profile.start}
    for name, named_by, mentions, _ in text.entities:
        profiles = [text.profiles[index] for index in mentions]
        usual = usual_pronoun(profiles)
        for pronoun in profiles:
            at, (start, stop) = pronoun.start, text.offsets[pronoun.start]
            word, written = words[at], text.source[start:stop]
            if not named_by or pronoun.end > at or written.lower() not in _PLAIN | _POSSESSIVE:
                continue
            if not agrees(pronoun, named_by) or named_by.start <= at <= named_by.end:
                continue
            if usual and {usual.kind, pronoun.kind} == {"he", "she"}:
                continue  # The chain mixes two people.
            replacement = name
            contracted = word_at(words, at + 1) in _CONTRACTIONS and text.offsets[at + 1][0] == stop
            if contracted and word in ("her", "their") and words[at + 1] == "'s":  # "Hers" as older books spell it.
                replacement, stop = text.possessive(name, named_by.plural or pronoun.plural), text.offsets[at + 1][1]
            elif word in _POSSESSIVE or (word == "her" and her_is_possessive(words, at, at in phrase_starts)):
                replacement = text.possessive(name, named_by.plural or pronoun.plural)
            elif contracted:
                replacement, stop = f"{name} {_expanded(words, at + 1)}", text.offsets[at + 1][1]
            if written.isupper():
                replacement = replacement.upper()
            elif written[0].isupper():
                replacement = replacement[:1].upper() + replacement[1:]
            yield start, stop, replacement


def her_is_possessive(words: Sequence[str], at: int, starts_phrase: bool) -> bool:
    before, after, then = word_at(words, at - 1), word_at(words, at + 1), word_at(words, at + 2)
    if after in ("_", "*") or (after in ("“", "‘", '"') and before in lexicon.PREPOSITIONS and then.isalpha()):
        after, then = then, word_at(words, at + 3)
    if after == "own" or (starts_phrase and after not in ("and", "or", ",")):
        return True
    if not after[:1].isalnum() or after in _NEVER_OWNED or before in _TAKE_TWO_OBJECTS:
        return False
    if after in ("back", "home"):
        return before in lexicon.PREPOSITIONS or before in ("turned", "turning", "left", "was", "is")
    if after in _OWNED_UNLESS_LAST or (after.endswith("ly") and after not in _OWNED_IN_LY):
        return then[:1].isalpha() and then not in _NEVER_OWNED and then not in ("much", "little")
    return not (after.endswith("ing") and then in ("the", "a", "an", "up", "down", "out"))


def _expanded(words: Sequence[str], at: int) -> str:
    """What a contraction stands for. Only the words after "'d" and "'s" tell which."""
    verb = at + 1
    while word_at(words, verb) in _ADVERBS or (word_at(words, verb).endswith("ly") and len(words[verb]) > 5):
        verb += 1
    word, then = word_at(words, verb), word_at(words, verb + 1)
    participle = word in _PARTICIPLES or (word.endswith("ed") and not word.endswith("eed") and len(word) > 3)
    if words[at] == "'d" and participle:
        return "had"
    has_object = then in lexicon.DETERMINERS or then in lexicon.PRONOUNS
    if words[at] == "'s" and (word in ("been", "got", "had", "become", "come") or (participle and has_object)):
        return "has"
    return _CONTRACTIONS[words[at]]
