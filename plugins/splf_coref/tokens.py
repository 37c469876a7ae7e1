"""Cutting raw text into words and sentences as the training corpus does, and joining a corpus's words again.

`regex` gives Unicode's word boundaries and `sentencex` the ends of sentences. The rest is what treebanks add.
"""

import bisect
import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex
import sentencex

from spl_framework import InputError, IntArray
from splf_coref.documents import Token

_LINE = regex.compile(r"([^\r\n\f\v\x85\u2028\u2029]*)(?:\r\n|.|\Z)", regex.DOTALL)
_BULLET = regex.compile(r"\s*[-*•#]+ ")
_WIDEST_WRAP = 160
_SOFT_HYPHEN = "\xad"  # Unicode joins it to the character before, so it can stand for a line break within a word.
_BREAK_IN_WORD = regex.compile(r"(?<=\p{L}-)[ \t]*(?:\r\n?|\n)[ \t]*(?=\p{L})")
_BLANK = regex.compile(r"[\s\p{Cc}\ufeff\u200b\u200e\u200f\u2060]")
# sentencex would keep a whole quotation as one sentence, which corpora do not.
_ENCLOSING = regex.compile(r"""["“”‘«»`()_*]|(?<!\w)['’]|['’](?!\w)|\[(?!\d+\])|(?<!\[\d{1,4})\]""")
# It knows a title only after a space.
_BEFORE_TITLE = regex.compile(r"(?:(?<=-)-|[–—/>])(?=\p{Lu}\p{Ll}{1,4}\.)")
# It also takes these words for abbreviations, such as Maine's, and does not know one title.
_MISSED_END = regex.compile(r"\b(?:me|ill|miss|mass|wash|man|sat|sun|wed|art|fig)\.(?=\ +\p{Lu})")
_FALSE_END = regex.compile(r"\bMs\.")
_WORD = regex.compile(
    r"""(?:https?://|www\.)[^\s<>"“”]*[\w/] | [\w.+-]{1,64}@\w[\w.-]*\w
    | \d+(?::\d\d)+ | -{2,} | \.{2,} | \.(?:\ \.){2,} | [!?]+ | `` | ''
    | (?<!\w)['’](?i:em|t|n|s|d|ll|re|ve|m|\d\ds?)(?:\b(?!['’]\W)|(?<=[tT])(?=is\b|was\b))
    | (?w:\S.*?\b)""",
    regex.VERBOSE | regex.V1,
)
_UNDERSCORE = regex.compile(r"(?<![\p{L}\d])_|_(?![\p{L}\d])")
# Unicode keeps these inside a word: clitics, and a stop or colon whose space was left out.
_INNER_CUT = regex.compile(
    r"(?<=\w)(?=(?i:n['’]t|['’](?:s|d|ll|re|ve|m))\b)(?<!\d(?=['’]s))|(?<=^(?i:can))(?=not$)|(?<=^(?i:gon|wan))(?=na$)"
    r"|(?<=\p{Ll}{2})(?=[.:]\p{Lu}\p{Ll})|(?<=\p{Ll}{2}[.:])(?=\p{Lu}\p{Ll})"
)
_DOTTED = regex.compile(r"(?:\p{L}{1,2}\.)+\p{L}")
_HYPHENS = ("-", "‐", "‑")
# A corpus that splits at hyphens still keeps these with their word.
_PREFIXES = regex.compile("(?i)anti|co|counter|cross|de|e|ex|mid|mini|multi|neo|non|pan|post|pre|pro|re|semi|sub|un")
_CLOSING = frozenset(("”", "’", "»", ")", "]", '"', "'", "''", "_", "*"))
STRAIGHT = str.maketrans("“”‘’", "\"\"''")
_TREEBANK = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
_NO_SPACE_BEFORE = regex.compile(r"[.,;:!?%)\]}”’»]+|''|(?i:n['’]t|['’](?:s|d|ll|re|ve|m))")
_NO_SPACE_AFTER = frozenset(("(", "[", "{", "“", "‘", "«", "``", "`", "$", "£"))


class Habits(NamedTuple):
    """Where corpora differ.

    Attributes
    ----------
    splits_hyphens
        Whether "well-known" is three tokens.
    straight_quotes, treebank_quotes, treebank_brackets
        Whether it has no curly quotes, spells double ones with two characters, and spells "(" as -LRB-.
    """

    splits_hyphens: bool = False
    straight_quotes: bool = False
    treebank_quotes: bool = False
    treebank_brackets: bool = False

    @classmethod
    def of(cls, texts: Iterable[Sequence[Token]]) -> "Habits":
        words = Counter([token.word for tokens in texts for token in tokens])
        whole = sum(count for word, count in words.items() if "-" in word and regex.search(r"\w-\w", word))
        return cls(
            splits_hyphens=words["-"] > whole,
            straight_quotes=all(word.isascii() or word == word.translate(STRAIGHT) for word in words),
            treebank_quotes=words["``"] > words['"'] + words["“"],
            treebank_brackets=words["-LRB-"] > words["("],
        )

    @classmethod
    def restored(cls, names: Any) -> "Habits":
        """The inverse of `names`."""
        if not isinstance(names, list) or not all(name in cls._fields for name in names):
            raise InputError("the model's record of its corpus's tokens is damaged; train it again")
        return cls(*(name in names for name in cls._fields))

    def names(self) -> list[str]:
        return [name for name, held in zip(self._fields, self, strict=True) if held]


def tokenise(text: str, habits: Habits) -> tuple[list[Token], IntArray]:
    """The tokens, and a row (start, stop) for each one's characters in the text."""
    tokens: list[Token] = []
    offsets: list[int] = []
    sentence = -1
    for begin, end in _paragraphs(text):
        # Every step replaces one character by one, so positions hold.
        paragraph = _BLANK.sub(" ", _BREAK_IN_WORD.sub(lambda gap: _SOFT_HYPHEN * len(gap[0]), text[begin:end]))
        for spans in _sentences(paragraph, habits):
            sentence += 1
            for start, stop in spans:
                tokens.append(Token(_spelled(paragraph, start, stop, habits), sentence))
                offsets += begin + start, begin + start + len(text[begin + start : begin + stop].rstrip())
    return tokens, np.array(offsets, np.int64).reshape(-1, 2)


def on_one_line(text: str) -> str:
    """With single spaces, and none where a line broke after a word's hyphen."""
    return " ".join(_BREAK_IN_WORD.sub("", text).split())


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """A line runs on into the next if that starts in lower case, or if it is about as long as wrapped lines are."""
    lines = [(match.start(), match[1].rstrip()) for match in _LINE.finditer(text)]
    width = np.percentile([len(line) for _, line in lines if line] or [0], 90)
    begin = 0
    for (start, line), (after, following) in itertools.pairwise([*lines, (len(text), "")]):
        word = "".join(following.split(maxsplit=1)[:1])
        full = width <= _WIDEST_WRAP and len(line) + len(word) >= 0.7 * width and not _BULLET.match(following)
        if not (line and word and (full or word[0].islower())):
            if line:
                yield begin, start + len(line)
            begin = after


def _sentences(paragraph: str, habits: Habits) -> Iterator[list[tuple[int, int]]]:
    bare = _BEFORE_TITLE.sub(" ", _ENCLOSING.sub(" ", paragraph))
    ends = {each["start_index"] + len(each["text"].rstrip()) for each in sentencex.get_sentence_boundaries("en", bare)}
    ends |= {match.end() for match in _MISSED_END.finditer(bare)}
    ends -= {match.end() for match in _FALSE_END.finditer(bare)}
    spans = _joined(paragraph, list(_pieces(paragraph)), ends, habits)
    stops = [stop for _, stop in spans]
    first = 0
    for end in sorted(ends):
        last = after = bisect.bisect_right(stops, end)
        while after < len(spans) and _closes(paragraph, *spans[after]):
            after += 1
        if first < last and after < len(spans):
            goes_on = paragraph[spans[after][0]].islower() and (
                after > last or bare[end - 2 : end].endswith(("!", "?", ".."))
            )
            if paragraph[spans[after][0]] not in ",;:" and not goes_on:
                yield spans[first:after]
                first = after
    if spans:
        yield spans[first:]


def _closes(paragraph: str, start: int, stop: int) -> bool:
    return paragraph[start:stop] in _CLOSING and paragraph[start - 1] != " "


def _pieces(paragraph: str) -> Iterator[tuple[int, int]]:
    # Underscores round a word mark italics, and Unicode would make them part of it.
    for match in _WORD.finditer(_UNDERSCORE.sub("*", paragraph)):
        start, word = match.start(), match[0].rstrip()
        plain = word.isalpha() and not word.endswith(("not", "na"))
        cuts = [] if plain or "/" in word or "@" in word else [cut.start() for cut in _INNER_CUT.finditer(word)]
        yield from itertools.pairwise(start + cut for cut in (0, *cuts, len(word)))


def _joined(paragraph: str, pieces: list[tuple[int, int]], ends: set[int], habits: Habits) -> list[tuple[int, int]]:
    """Give abbreviations their stops, and compounds their hyphens."""
    spans: list[tuple[int, int]] = []
    hyphenated = False
    for (start, stop), (following, _) in itertools.pairwise([*pieces, (len(paragraph), 0)]):
        piece, joins, hyphenated = paragraph[start:stop], hyphenated, False
        if not joins and spans and spans[-1][1] == start and paragraph[start - 1].isalnum():
            if piece == ".":
                word = paragraph[spans[-1][0] : start]
                inner = stop not in ends and len(word) <= 6 and word.isalpha() and paragraph[stop : stop + 1] in " ,;:)"
                joins = inner or bool(_DOTTED.fullmatch(word))
            elif piece.rstrip(_SOFT_HYPHEN) in _HYPHENS and following == stop and paragraph[stop : stop + 1].isalnum():
                joins = hyphenated = not habits.splits_hyphens or bool(
                    _PREFIXES.fullmatch(paragraph, spans[-1][0], start)
                )
        spans.append((spans.pop()[0] if joins else start, stop))
    return spans


def _spelled(paragraph: str, start: int, stop: int, habits: Habits) -> str:
    word = paragraph[start:stop].replace(" ", "").replace(_SOFT_HYPHEN, "") or "-"
    # How accents and apostrophes were typed must not change the chains.
    word = unicodedata.normalize("NFC", word.replace("’", "'") if word[1:] else word)
    if habits.treebank_quotes and word in ("“", "”", '"'):
        opens = word == "“" or (word == '"' and paragraph[start - 1 : start] in " ([")
        return "``" if opens else "''"
    if habits.treebank_brackets:
        word = _TREEBANK.get(word, word)
    return word.translate(STRAIGHT) if habits.straight_quotes else word


def detokenise(tokens: Sequence[Token]) -> tuple[str, IntArray]:
    """A text for tokens that came without one, spaced as English is, and their offsets in it."""
    brackets = {name: bracket for bracket, name in _TREEBANK.items()}
    parts: list[str] = []
    offsets, length = [], 0
    glued, quoted = True, {'"': False, "'": False}
    for index, token in enumerate(tokens):
        word = brackets.get(token.word, token.word)
        opens, closes = word in _NO_SPACE_AFTER, bool(_NO_SPACE_BEFORE.fullmatch(word))
        if word in quoted:
            before, after = tokens[max(index - 1, 0)], tokens[min(index + 1, len(tokens) - 1)]
            first, last = before is token or before.sentence != token.sentence, after.sentence != token.sentence
            possessive = word == "'" and before.word.endswith(("s", "in"))
            opens = quoted[word] = first or not (last or quoted[word] or possessive)
            closes = not opens
        space = "" if glued or closes or word == "-" else " "
        parts += space, word
        length += len(space) + len(word)
        offsets.append((length - len(word), length))
        glued = opens or word == "-"
    return "".join(parts), np.array(offsets, np.int64).reshape(-1, 2)
