"""Runs of rows, by column. Lines that need no CSV parser are kept whole, so that NumPy can read their numbers."""

import csv
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework import FloatArray
from spl_framework.files import Table, TableRow, read_lines
from splf_table.cells import Cells

OPENING_ROWS = 1000
_LATER_ROWS = 256  # Few enough for their cells to stay in the processor's cache.


@dataclass(frozen=True)
class Block:
    lines: Sequence[Any]
    columns: "Sequence[Cells] | PlainLines"

    def numbers(self, places: Sequence[int]) -> FloatArray | None:
        """These columns at once, if that is quick and they hold nothing but finite numbers."""
        return self.columns.numbers(places) if places and isinstance(self.columns, PlainLines) else None


class PlainLines:
    """Lines of the table's width, with no quotation marks. A column is cut out when it is asked for."""

    def __init__(self, table: Table, texts: Sequence[str]) -> None:
        self.table, self.texts = table, texts

    def __getitem__(self, place: int) -> list[str]:
        if place < 3:  # The usual places of an id, a bag and a label.
            return [text.split(self.table.separator, place + 1)[place].strip() for text in self.texts]
        if place == len(self.table.first.cells) - 1:
            return [text.rpartition(self.table.separator)[2].strip() for text in self.texts]
        return [cells[place].strip() for cells in self._cut]

    @functools.cached_property
    def _cut(self) -> list[list[str]]:
        return [text.split(self.table.separator) for text in self.texts]

    def numbers(self, places: Sequence[int]) -> FloatArray | None:
        texts, separator = self.texts, self.table.separator
        if self.table.decimal_mark == ",":
            if separator == ",":
                return None
            # A point may mark thousands there, so it is made unreadable.
            texts = [text.replace(".", "?").replace(",", ".") for text in texts]
        try:
            values = np.loadtxt(texts, delimiter=separator, usecols=places, comments=None, ndmin=2)
        except ValueError:
            return None
        return values if np.isfinite(values).all() else None


def text_blocks(table: Table, rows: Iterator[TableRow]) -> Iterator[Block]:
    """The same cells as `rows` has. From the first line that is not plain, they are taken from it."""
    yield from _parsed(itertools.islice(rows, OPENING_ROWS), OPENING_ROWS)
    if (following := next(rows, None)) is None:
        return
    separator, cuts, longest = table.separator, len(table.first.cells) - 1, csv.field_size_limit()
    numbered = itertools.islice(enumerate(read_lines(table.path), 1), following.line - 1, None)
    filled = ((line, text) for line, text in numbered if text.strip(separator + " \t"))
    while part := list(itertools.islice(filled, _LATER_ROWS)):
        lines, texts = zip(*part, strict=True)
        if separator == " " or not all(
            text.count(separator) == cuts
            and '"' not in text
            and len(text) < longest
            and text.lstrip(separator + " \t")[0].strip("`").strip()  # Else it may be a code fence, or all blanks.
            for text in texts
        ):
            later = (row for row in itertools.chain([following], rows) if row.line >= lines[0])
            yield from _parsed(later, _LATER_ROWS)
            return
        yield Block(lines, PlainLines(table, texts))


def _parsed(rows: Iterator[TableRow], size: int) -> Iterator[Block]:
    while part := list(itertools.islice(rows, size)):
        yield Block([row.line for row in part], list(zip(*(row.cells for row in part), strict=True)))
