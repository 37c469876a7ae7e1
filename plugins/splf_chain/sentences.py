"""Sentences, what a token's label allows, and which tags may follow each other."""

import functools
import math
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from spl_framework import InputError

UNKNOWN = "?"
NO_WORD = "_"

Layout: TypeAlias = Literal["columns", "conllu", "jsonlines", "crfsuite", "text"]
Scheme: TypeAlias = Literal["BIO", "BIOES", "BILOU"]

_BAR = re.compile(r"(?<!\\)\|")
_SPAN_TAG = re.compile(r"[BIESLU](-.+)?")
_WORD_ATTRIBUTE = re.compile(r"(?:w|w\[0\]|word|token|form|word\.lower(?:\(\))?|lower)[=:](.+)")
_PREFIXES: dict[Scheme, str] = {"BIO": "BI", "BIOES": "BIES", "BILOU": "BILU"}


@dataclass(frozen=True)
class Origin:
    """A sentence's part of its file, which is written back with new tags.

    Attributes
    ----------
    lines, rows
        The lines, with the comments and blank lines round them, and which of them hold the tokens.
    column
        Where the tags go: a column from 0, a JSON key, or None for a new last column.
    """

    layout: Layout
    lines: list[str]
    rows: Sequence[int] = ()
    column: int | str | None = None
    tabbed: bool = True


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sequence to tag. ``attributes`` are a user's own features: for each token, names with their values."""

    words: tuple[str, ...]
    attributes: Sequence[Mapping[str, float]] | None = None
    origin: Origin | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.words)


def as_sentence(x: Any) -> Sentence:
    """A list of words, or of each token's features as python-crfsuite takes them, as a `Sentence`."""
    if isinstance(x, Sentence):
        return x
    if isinstance(x, str | bytes | Mapping | set) or not isinstance(x, Iterable):
        raise InputError(f"a sentence is a {type(x).__name__}; give a list of words, or of one dict for each token")
    tokens = tuple(x)
    if all(isinstance(token, str) for token in tokens):
        return Sentence(tokens)
    return with_attributes([_added_up(_attributes(token, "")) for token in tokens])


def with_attributes(attributes: Sequence[Mapping[str, float]], origin: Origin | None = None) -> Sentence:
    """The words are only for people to read. They come from an attribute such as ``w[0]=cat``."""
    found = (next(filter(None, map(_WORD_ATTRIBUTE.match, token)), None) for token in attributes)
    return Sentence(tuple(word[1] if word else NO_WORD for word in found), attributes, origin)


def _attributes(token: Any, prefix: str) -> Iterator[tuple[str, float]]:
    if isinstance(token, list | tuple | set | frozenset):
        names = [prefix + _text(name) for name in token]
        yield from ((name, 1.0) for name in (names if isinstance(token, Sequence) else sorted(names)))
        return
    if not isinstance(token, Mapping):
        raise InputError(f"a token is a {type(token).__name__}; give only words, or a dict or list for each token")
    for key, value in token.items():
        name = prefix + _text(key)
        if isinstance(value, str | bytes):
            yield f"{name}:{_text(value)}", 1.0
        elif isinstance(value, Mapping | list | tuple | set | frozenset):
            yield from _attributes(value, name + ":")
        elif isinstance(value, numbers.Real | np.bool_) and math.isfinite(value):
            yield name, float(value)
        else:
            raise InputError(f"the feature {name!r} is {value!r:.40}; give a finite number, a string, a list or a dict")


def _text(name: Any) -> str:
    if isinstance(name, str):
        return name
    if isinstance(name, bytes):
        return name.decode(errors="backslashreplace")
    raise InputError(f"a feature is named {name!r:.40}; name it by a string, and give a vector as a dict of numbers")


def _added_up(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    values: dict[str, float] = {}
    for name, value in pairs:
        values[name] = values.get(name, 0.0) + value
    return values


@functools.lru_cache(maxsize=4096)
def allowed_tags(cell: str | None) -> tuple[str, ...] | None:
    r"""The tags that a label allows, or None for any. ``\|`` and ``\?`` are plain text, and stay so in the tag."""
    if cell is None or cell == UNKNOWN:
        return None
    if not isinstance(cell, str) or not cell:
        raise InputError(f"a tag is {cell!r:.40}; give a string, or '?' where the tag is not known")
    tags = tuple(dict.fromkeys(_BAR.split(cell)))
    return (cell,) if "" in tags else None if UNKNOWN in tags else tags


def tag_scheme(tags: Iterable[str]) -> Scheme | None:
    """How these tags mark spans, if they all do."""
    marks = {tag for tag in tags if tag != "O"}
    if not all(map(_SPAN_TAG.fullmatch, marks)):
        return None
    prefixes = {tag[0] for tag in marks}
    # Without its closing tag a scheme could end no span, so tags such as B, I and S are plain.
    return next((name for name, known in _PREFIXES.items() if {"B", *known[2:3]} <= prefixes <= set(known)), None)


def may_follow(scheme: Scheme | None, previous: str | None, tag: str | None) -> bool:
    """Whether two neighbouring tags are well formed. None stands for the sentence's start or end."""
    if scheme is None:
        return True
    is_open = previous is not None and previous[0] in "BI"
    if tag is not None and tag[0] in "IEL":
        return is_open and previous is not None and previous[1:] == tag[1:]
    return scheme == "BIO" or not is_open
