"""What each format's reader is given, and what it gives back."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spl_framework import InputError
from splf_chain.formats.options import ReadingOptions
from splf_chain.sentences import Layout, Origin, Sentence

MAX_TOKENS = 100_000


@dataclass(frozen=True)
class TextFile:
    """A file's lines, and why they are read. ``known_tags`` are the model's, if there is one yet."""

    path: Path
    saved_lines: list[str]
    purpose: str
    options: ReadingOptions
    known_tags: Collection[str]

    @cached_property
    def lines(self) -> list[str]:
        return [line if line.isascii() else composed(line) for line in self.saved_lines]

    @property
    def column(self) -> str | None:
        return self.options.data_column or self.options.column

    @property
    def must_have_column(self) -> bool:
        """A model's own column need not exist in the files that it is used on."""
        return self.options.data_column is not None or self.purpose == "train"

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(message, self.path, None if row is None else row + 1)

    def check_length(self, n_tokens: int, row: int) -> None:
        if n_tokens > MAX_TOKENS:
            raise self.error(f"this sentence is over the limit of {MAX_TOKENS:,} tokens; split it", row)


@dataclass(slots=True)
class Record:
    """A sentence, its labels if it has any, the row on which it starts, and its document if the file tells."""

    sentence: Sentence
    labels: tuple[str, ...] | None
    row: int
    document: int | str | None = None
    weight: float = 1.0


def composed(text: str) -> str:
    """An accented letter is the same word or tag, whether it was saved as one character or two."""
    return unicodedata.normalize("NFC", text)


def blocks(file: TextFile) -> list[range]:
    """The runs of rows between blank lines."""
    blanks = [row for row, line in enumerate(file.lines) if not line or line.isspace()]
    found = [range(a + 1, b) for a, b in zip([-1, *blanks], [*blanks, len(file.lines)], strict=True) if b > a + 1]
    for block in found:
        file.check_length(len(block), block[0])
    return found


def origins(
    file: TextFile, layout: Layout, sentences: Sequence[Sequence[int]], column: int | str | None, tabbed: bool = True
) -> Iterator[Origin]:
    """Share all of the file's lines out among the sentences, which are given by their tokens' rows."""
    start = 0
    for number, rows in enumerate(sentences, 1):
        end = len(file.lines) if number == len(sentences) else rows[-1] + 1
        yield Origin(layout, file.saved_lines[start:end], [row - start for row in rows], column, tabbed)
        start = end
