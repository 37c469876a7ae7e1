"""A document as inference sees it: words and mentions, without the answer."""

import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from spl_framework import InputError, IntArray

MAX_MENTIONS = 50_000
MAX_MENTIONS_ALL_PAIRS = 5_000
MAX_NESTING = 100

Value = TypeVar("Value")


@dataclass(slots=True)
class Token:
    """A word, and whatever its file says of it. ``parent`` is the position of its syntactic head, or -1."""

    word: str
    sentence: int
    tag: str = ""
    lemma: str = ""
    morphology: str = ""
    parent: int = -1
    role: str = ""
    speaker: str = ""
    addressee: str = ""


class Mention(NamedTuple):
    """Stretches of tokens, each with both ends included. Only a discontinuous mention has more than one."""

    parts: tuple[tuple[int, int], ...]

    @property
    def start(self) -> int:
        return self.parts[0][0]

    @property
    def end(self) -> int:
        return self.parts[-1][1]


@dataclass(frozen=True)
class GivenPairs:
    """Features that came with the file: a CSR matrix with a row for each pair, sorted by (later, earlier)."""

    later: IntArray
    earlier: IntArray
    features: Any


@dataclass(eq=False, repr=False)
class Document:
    """One text with its mentions in text order, the longer first where two start together.

    Attributes
    ----------
    layout
        What the format's writer needs to give the file back, with the entities taken out.
    before, after
        Neighbouring documents with no mentions. They make no samples, but scorers expect them in the output.
    stated_heads
        The head that the file gives a mention, counted from 1 within it. It is written back, and is no feature.
    may_end_in_part
        Whether the name is a ``doc_key``, in which e2e-coref joins name and part as ``name_2``.
    marked
        False for raw text, whose mentions are still to be found.
    found
        Whether a model found the mentions, so that the layout knows nothing of them.
    source, offsets
        The original text, if the tokens were cut from one, and a row (start, stop) for each token's characters in it.
    """

    name: str
    tokens: Sequence[Token]
    mentions: Sequence[Mention]
    format: str
    layout: Any = None
    pairs: GivenPairs | None = None
    before: list["Document"] = field(default_factory=list)
    after: list["Document"] = field(default_factory=list)
    stated_heads: dict[Mention, int] = field(default_factory=dict)
    may_end_in_part: bool = False
    marked: bool = True
    found: bool = False
    source: str | None = None
    offsets: IntArray | None = None

    def __repr__(self) -> str:
        return f"Document({self.name!r}, {len(self.mentions)} mentions)"

    def text(self, index: int) -> str:
        parts = self.mentions[index].parts
        return " ".join(token.word for start, end in parts for token in self.tokens[start : end + 1])


class Record(NamedTuple):
    """A document as read: each mention's entity (None if the file does not say), and the line where it starts."""

    document: Document
    entities: IntArray | None
    line: int


class Resolved(NamedTuple):
    """A document with its mentions, and the entity of each. It is the y of a sample of raw text."""

    document: Document
    entities: IntArray


def check_size(mentions: int, limit: int, path: Path, line: int) -> None:
    if mentions > limit:
        raise InputError(f"the document has over the limit of {limit:,} mentions; split it into parts", path, line)


def first_mentions(labels: Iterable[Any]) -> IntArray:
    """Name each entity by its first mention, so that equal clusterings are equal arrays."""
    first: dict[Any, int] = {}
    return np.array([first.setdefault(label, index) for index, label in enumerate(labels)], dtype=np.int32)


def members(entities: IntArray) -> list[list[int]]:
    """Each entity's mentions, with the entities in order of first mention."""
    groups: dict[int, list[int]] = {}
    for index, entity in enumerate(entities.tolist()):
        groups.setdefault(entity, []).append(index)
    return list(groups.values())


def per_document(compute: Callable[[Document], Value]) -> Callable[[Document], Value]:
    """Keep a result for as long as its document lives, outside the document so that it is never pickled."""
    results: weakref.WeakKeyDictionary[Document, Value] = weakref.WeakKeyDictionary()

    @functools.wraps(compute)
    def cached(document: Document) -> Value:
        if document not in results:
            results[document] = compute(document)
        return results[document]

    return cached
