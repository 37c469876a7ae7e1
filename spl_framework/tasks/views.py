"""What a task can add to the report. Views are plain data: the report escapes and draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from spl_framework.core.arrays import AnyArray


@dataclass(frozen=True)
class Picture:
    """One image, as the bytes of a PNG file."""

    title: str
    png: bytes
    caption: str = ""


@dataclass(frozen=True)
class Curve:
    """One value for each iteration of the history. NaN leaves a gap."""

    title: str
    values: Sequence[float]
    label: str
    caption: str = ""


@dataclass(frozen=True)
class Box:
    """A box, in fractions of its image's width and height. It is drawn blue when easy and red when hard."""

    left: float
    top: float
    right: float
    bottom: float
    easy: bool = True


@dataclass(frozen=True)
class Tile:
    """A small uint8 image, (height, width) or (height, width, 3), and its box in each frame of the gallery."""

    pixels: AnyArray
    label: str = ""
    boxes: Sequence[Box] = ()


@dataclass(frozen=True)
class Gallery:
    """A grid of tiles. With frames, a slider steps through them and moves the boxes."""

    title: str
    tiles: Sequence[Tile]
    frames: Sequence[str] = ()
    caption: str = ""


@dataclass(frozen=True)
class Span:
    """Tokens ``start`` to ``end``, both included. Spans of a group share a colour.

    ``parent`` is the index of the span that this one links to.
    """

    start: int
    end: int
    group: int
    parent: int | None = None


@dataclass(frozen=True)
class MarkedText:
    """Running text with spans, which may nest or cross."""

    title: str
    tokens: Sequence[str]
    spans: Sequence[Span]
    caption: str = ""


@dataclass(frozen=True)
class TaggedToken:
    """A word over its tag, which was given or imputed. ``mistake`` is a wrong tag that the model predicts for it."""

    word: str
    tag: str
    imputed: bool = False
    mistake: str = ""


@dataclass(frozen=True)
class TaggedText:
    """Sentences, each a heading and its tokens."""

    title: str
    sentences: Sequence[tuple[str, Sequence[TaggedToken]]]
    caption: str = ""


@dataclass(frozen=True)
class TableView:
    """Rows of text, numbers and pictures under a header.

    A picture is shown at half its size, which keeps it sharp, and its title is the text that stands in for it.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float | Picture]]
    caption: str = ""


View: TypeAlias = Picture | Curve | Gallery | MarkedText | TaggedText | TableView
