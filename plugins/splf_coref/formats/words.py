"""Checks that what a reader took for words are words, and the joining of word pieces."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spl_framework import InputError
from splf_coref.documents import Document

_FEWEST_TO_JUDGE = 4
_LONGEST_TOY_KEY = 100
_TAG = re.compile(r"NNP?S?|VB[DGNPZ]?|PRP\$?|DT|JJ|RB|NOUN|VERB|PROPN|PRON|DET|AD[JPV]|PUNCT")
_PIECE = re.compile(r"##\w|[▁Ġ][a-z]")
_DELIMITERS = ("[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>")


def not_words(cells: Sequence[str]) -> str:
    """What the cells hold, if it cannot be a text; otherwise nothing."""
    if len(cells) < _FEWEST_TO_JUDGE:
        return ""
    if all(cell == cells[0] for cell in cells):
        return f"only {cells[0][:40]!r}"
    if all(re.search("[0-9]", cell) for cell in cells):
        return f"only numbers or ids, such as {cells[0][:40]!r}"
    if 2 * len(list(filter(_TAG.fullmatch, cells))) > len(cells):
        return "part-of-speech tags"
    return ""


def doubt_about_words(document: Document) -> str:
    words = [token.word for token in document.tokens]
    if document.pairs is not None or not words:
        return ""
    pieces = list(filter(_PIECE.match, words))
    if words[0] == "[CLS]" or len(pieces) > max(1, len(words) / 50):
        return (
            f"word pieces such as {(pieces or words)[0][:40]!r} are read as words; "
            'join them, or give jsonlines with their "subtoken_map"'
        )
    # The scorers' own test keys are short, and have a blank or the document's name for every word.
    if len(words) <= _LONGEST_TOY_KEY and all(word == "_" or document.name.startswith(word) for word in words):
        return ""
    content = not_words(words)
    return content and f"the place of the words holds {content}; the model needs the text, so put it there"


def is_whole(number: Any) -> bool:
    return type(number) is int or (type(number) is float and number.is_integer())


def join_pieces(pieces: list[str], fields: dict[str, Any], path: Path, line: int) -> list[tuple[str, list[int]]]:
    """Each word with its pieces' positions, by the "subtoken_map". Delimiters such as [CLS] belong to no word."""
    owners, whole = fields["subtoken_map"], fields.get("tokens")
    if not isinstance(owners, list) or len(owners) != len(pieces) or not all(map(is_whole, owners)):
        raise InputError(f'"subtoken_map" must give a word number for each of the {len(pieces)} pieces', path, line)
    kept = [position for position, piece in enumerate(pieces) if piece not in _DELIMITERS]
    groups = [list(group) for _, group in itertools.groupby(kept, owners.__getitem__)]
    if any(owners[one[0]] > owners[other[0]] for one, other in itertools.pairwise(groups)) or any(
        re.match(r"##\w", pieces[group[0]]) for group in groups
    ):
        raise InputError('"subtoken_map" does not fit the word pieces; give each piece its word number', path, line)
    if isinstance(whole, list) and len(whole) == len(groups) and all(isinstance(word, str) for word in whole):
        return list(zip(whole, groups, strict=True))
    words = ["".join(re.sub("^(##|[▁Ġ])", "", pieces[position]) for position in group) for group in groups]
    if any(piece.startswith("Ġ") for piece in pieces) and not all(word.isascii() for word in words):
        raise InputError('these word pieces spell bytes, not letters; add the whole words as "tokens"', path, line)
    return list(zip(words, groups, strict=True))
