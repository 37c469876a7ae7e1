"""What each mention is: its head, kind, gender, number and place in its sentence."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from splf_coref.documents import Document, Mention, Token, per_document
from splf_coref.features import lexicon
from splf_coref.formats.brackets import enclosing

# Words further into a mention than this say little, and would make long mentions slow.
_READ_WORDS = 40
_ASIDES = frozenset((",", "--", "—", ";", ":", "("))
_POSSESSIVE_MARKS = frozenset(("'s", "’s", "'", "’"))
_FAMILY_CLASSES = {"he": "he", "she": "she", "it": "thing", "that": "thing", "there": "place"}


@dataclass(slots=True)
class Profile:
    """One mention.

    Attributes
    ----------
    kind
        "name", "noun", or a pronoun's family such as "he".
    sort
        What it refers to: "he", "she", "person", or a class of things such as "town". "?" if nothing says.
    core
        Its words up to the head.
    names
        The capitalised words that end at the head, without titles.
    outer
        The smallest mention round it, or -1.
    """

    start: int
    end: int
    sentence: int
    head: int
    words: tuple[str, ...]
    core: tuple[str, ...]
    lemma: str
    kind: str
    pronoun: bool
    determiner: str
    outer: int
    plural: bool = False
    joined: bool = False
    sort: str = "?"
    role: str = ""
    title: str = ""
    names: tuple[str, ...] = ()


@per_document
def profile_mentions(document: Document) -> list[Profile]:
    tokens, mentions = document.tokens, document.mentions
    words = [token.word.lower() for token in tokens]
    # A capital at the start of a sentence says nothing if the document also has the word without one.
    ordinary = set(filter(str.islower, {token.word for token in tokens}))
    profiles = []
    for mention, around in zip(mentions, enclosing(mentions), strict=True):
        outer = next((other for other in reversed(around) if mentions[other].end >= mention.end), -1)
        profiles.append(_profile(mention, outer, tokens, words, ordinary))
    for profile in profiles:
        profile.role = _role(profile, profiles, tokens, words)
    _sort_names(profiles, words)
    return profiles


def word_at(words: Sequence[str], position: int) -> str:
    return words[position] if 0 <= position < len(words) else "<edge>"


def _profile(mention: Mention, outer: int, tokens: Sequence[Token], words: list[str], ordinary: set[str]) -> Profile:
    start, stop = mention.start, min(mention.end + 1, mention.start + _READ_WORDS)
    head = _parsed_head(tokens, mention, stop)
    if head is None:
        head = _guessed_head(tokens, words, start, stop)
    token, word = tokens[head], words[head].rstrip(".") or words[head]
    known = lexicon.PRONOUNS.get(word) if stop - start == 1 or (head == start and word != "one") else None
    if token.word == "US":
        known = None
    tagged_pronoun = stop - start == 1 and token.tag in ("PRON", "DET", "PRP", "PRP$")
    lemma = token.lemma.lower() or _singular(word)
    is_name = _is_name(token, word, ordinary, head > start and words[head - 1].rstrip(".") in lexicon.TITLES)
    profile = Profile(
        start=start,
        end=mention.end,
        sentence=token.sentence,
        head=head,
        words=tuple(each for each in words[start:stop] if each not in _POSSESSIVE_MARKS),
        core=tuple(words[start : head + 1]),
        lemma=word if is_name else lemma,
        kind=known.family if known else "pronoun" if tagged_pronoun else "name" if is_name else "noun",
        pronoun=bool(known) or tagged_pronoun,
        determiner=known.case if known else _determiner(words[start : head + 1]),
        outer=outer,
    )
    if known:
        profile.plural = known.family in ("we", "they", "those")
        profile.sort = _FAMILY_CLASSES.get(known.family, "person")
        return profile
    profile.joined = _is_joined(tokens, words, profile, stop)
    profile.plural = profile.joined or _is_plural(profile, token, word, lemma)
    profile.sort = lexicon.NOUNS.get(lemma, "?")
    if is_name:
        _read_name(profile, tokens, words)
    elif profile.sort == "?" and lemma.endswith(("man", "woman", "boy", "girl", "maid")) and lemma != "human":
        profile.sort = "she" if lemma.endswith(("woman", "girl", "maid")) else "he"
    elif profile.sort == "?" and "Gender=" in token.morphology:
        profile.sort = "she" if "Gender=Fem" in token.morphology else "he" if "Masc" in token.morphology else "thing"
    return profile


def _parsed_head(tokens: Sequence[Token], mention: Mention, stop: int) -> int | None:
    span = range(mention.start, stop)
    if all(tokens[position].parent < 0 for position in span):
        return None
    roots = [position for position in span if not mention.start <= tokens[position].parent <= mention.end]
    head = next((root for root in roots if tokens[root].role not in ("punct", "case", "det")), (roots or span)[0])
    # Universal Dependencies hangs a name from its first word, where the last tells more.
    while head + 1 < stop and tokens[head + 1].role.startswith("flat"):
        head += 1
    return head


def _guessed_head(tokens: Sequence[Token], words: list[str], start: int, stop: int) -> int:
    """The last word before whatever follows the noun: a preposition, a clause or an aside."""
    head = start
    for position in range(start + 1, stop):
        word, last = words[position], words[head]
        capitalised = tokens[head].word[:1].isupper() and last not in lexicon.DETERMINERS
        after_noun = _singular(last) in lexicon.NOUNS or capitalised or _singular(last) != last
        if word in lexicon.PREPOSITIONS or word in lexicon.RELATIVES:
            break
        if word in _ASIDES or word in ("and", "or"):
            if after_noun:
                break
        elif word in _POSSESSIVE_MARKS or not any(character.isalnum() for character in word):
            continue
        elif head == position - 1 and _opens_modifier(word, last, after_noun, tokens[position].word.islower()):
            break
        else:
            head = position
    return head


def _opens_modifier(word: str, last: str, after_noun: bool, lower_case: bool) -> bool:
    if last in lexicon.DETERMINERS:
        return False
    if word in lexicon.PRONOUNS and word != "one":
        return True
    if after_noun and lower_case and word not in lexicon.NOUNS and word.endswith(("ing", "ed", "ly")):
        return True
    return after_noun and (word in lexicon.AUXILIARIES or word in ("the", "a", "an", "so", "not", "else"))


@functools.lru_cache(maxsize=4096)
def _singular(word: str) -> str:
    if word in lexicon.IRREGULAR_PLURALS:
        return lexicon.IRREGULAR_PLURALS[word]
    if len(word) < 4 or word in lexicon.NOUNS or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("men"):
        return word[:-3] + "man"
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


def _is_name(token: Token, word: str, ordinary: set[str], titled: bool) -> bool:
    if token.tag:
        return token.tag in ("PROPN", "NNP", "NNPS")
    return token.word[:1].isupper() and (titled or (word not in ordinary and _singular(word) not in lexicon.NOUNS))


def _determiner(core: list[str]) -> str:
    if any(word in _POSSESSIVE_MARKS for word in core[:-1]):
        return "owned"
    return lexicon.DETERMINERS.get(core[0], "number" if core[0].isdigit() else "bare")


def _is_joined(tokens: Sequence[Token], words: list[str], profile: Profile, stop: int) -> bool:
    after = range(profile.head + 1, stop)
    if any(tokens[position].role == "conj" and tokens[position].parent == profile.head for position in after):
        return True
    return "and" in words[profile.head + 1 : min(profile.head + 3, stop)]


def _is_plural(profile: Profile, token: Token, word: str, lemma: str) -> bool:
    if token.tag:
        return "Number=Plur" in token.morphology or token.tag in ("NNS", "NNPS")
    if profile.kind == "name":
        return lemma != word and profile.determiner != "bare"
    return lemma != word or profile.core[0] in ("these", "those", "both", "many", "two", "three", "several", "all")


def _read_name(profile: Profile, tokens: Sequence[Token], words: list[str]) -> None:
    first = profile.head
    while first > profile.start and (tokens[first - 1].word[:1].isupper() or words[first - 1] in ("de", "van", "von")):
        first -= 1
    parts = [word.rstrip(".") for word in words[first : profile.head + 1] if word not in lexicon.DETERMINERS]
    profile.title = next((part for part in parts[:-1] if part in lexicon.TITLES), "")
    profile.names = tuple(part for part in parts if part != profile.title)
    if profile.title:
        profile.sort = lexicon.TITLES[profile.title]
    elif profile.sort == "?" and profile.names:
        profile.sort = lexicon.FIRST_NAMES.get(profile.names[0], "?")


def _role(profile: Profile, profiles: list[Profile], tokens: Sequence[Token], words: list[str]) -> str:
    """The parse's role for the head, or else a guess from the words on either side."""
    head = profile.head
    while tokens[head].role.startswith("flat") and 0 <= tokens[head].parent < head:
        head = tokens[head].parent
    if tokens[head].role:
        return tokens[head].role.replace("nsubj:pass", "nsubj")
    before, after = word_at(words, profile.start - 1), word_at(words, profile.end + 1)
    if after in _POSSESSIVE_MARKS or words[profile.end] in _POSSESSIVE_MARKS:
        return "nmod:poss"
    if before in lexicon.PREPOSITIONS and profile.determiner not in ("possessive", "subject"):
        return "obl"
    if profile.determiner == "possessive":
        return "obj" if words[head] == "her" and _ends_phrase(after) else "nmod:poss"
    if profile.determiner == "subject" and profile.kind not in ("you", "it", "there"):
        return "nsubj"
    if profile.outer >= 0 and profiles[profile.outer].head != profile.head:
        return "nmod"
    if after in lexicon.AUXILIARIES or after in lexicon.SPEECH_VERBS or after.endswith("ed"):
        return "nsubj"
    if before in lexicon.SPEECH_VERBS and not word_at(words, profile.start - 2)[:1].isalpha():
        return "nsubj"
    if not before[:1].isalpha() or before in ("and", "but", "that", "when", "if", "while", "which", "then"):
        return "nsubj" if after[:1].isalpha() else "aside"
    return "predicate" if before in lexicon.LINKING else "obj"


def _ends_phrase(word: str) -> bool:
    return not word[:1].isalpha() or word in lexicon.PREPOSITIONS or word in lexicon.DETERMINERS or word == "and"


def _sort_names(profiles: list[Profile], words: list[str]) -> None:
    """Tell what an unknown name is from its fuller forms, the pronouns that follow it and the words before it."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for index, profile in enumerate(profiles):
        if profile.kind != "name" or not profile.names or profile.plural:
            continue
        if profile.sort != "?":
            # A woman is seldom called by her surname alone.
            for name in profile.names[:-1] if profile.sort == "she" else profile.names:
                votes[name][profile.sort] += 3
            continue
        tally = votes[profile.names[0]]
        before = word_at(words, profile.start - 1)
        if profile.role not in ("nsubj", "nmod:poss"):
            tally["place"] += 2 * (before in lexicon.LOCATIVES) + (before in ("of", "from", "the"))
            tally["place"] += profile.determiner == "the"
            if profile.role in ("obl", "nmod", "compound"):
                continue
        elif profile.determiner == "bare":
            tally["person"] += 1
        for later in profiles[index + 1 : index + 4]:
            if later.sentence > profile.sentence + 1 or (not later.pronoun and later.role == "nsubj"):
                break
            if later.kind in ("he", "she"):
                tally[later.kind] += 2 if profile.role == "nsubj" else 1
                break
    for profile in profiles:
        if profile.kind == "name" and profile.sort == "?" and profile.names:
            tally = votes[profile.names[0]]
            if tally["he"] != tally["she"] and tally["he"] + tally["she"] + tally["person"] > tally["place"]:
                profile.sort = "he" if tally["he"] > tally["she"] else "she"
            elif tally.total():
                profile.sort = "place" if tally["place"] >= tally["person"] else "person"
