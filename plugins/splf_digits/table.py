"""Tables with one square image a row, and its label."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spl_framework import InputError, warn
from spl_framework.files import Table, TableRow, read_table
from splf_digits.stack import Stack, grey_images, square_side

_LABEL = ("label", "labels", "class", "digit", "target", "y")
_NAME = ("name", "id", "image id", "image", "file", "filename", "index", "unnamed: 0", "")
_HOW_TO_LABEL = "add a column called label"
_TELLING_ROWS = 100


@dataclass(frozen=True)
class _Columns:
    pixels: list[int]
    label: int | None
    name: int | None


def read_pixel_table(path: Path, needs_labels: bool) -> Stack:
    table = read_table(path, header=_LABEL)
    has_header = _is_header(table)
    rows = table.rest if has_header else itertools.chain([table.first], table.rest)
    rows, preview = itertools.tee(rows)
    columns = _find_columns(table, has_header, preview)
    del preview  # It would keep every row in memory.
    pixels, names, labels = [], [], []
    for row in rows:
        with np.errstate(over="ignore"):  # grey_images reports the infinity.
            pixels.append(table.numbers(row, columns.pixels).astype(np.float32))
        names.append(f"{path.name}:{len(pixels)}" if columns.name is None else row.cells[columns.name])
        if columns.label is not None:
            labels.append(table.label(row, columns.label))
            if needs_labels and not labels[-1]:
                raise InputError(
                    f"the label is missing ({row.cells[columns.label]!r}); fill it in or remove the row", path, row.line
                )
    words = [label for label in labels if label and not table.is_number(label)]
    if len(words) == 1 and len(labels) > 3:
        warn(f"{path}: {words[0]!r} is the only label that is not a number; it counts as a class of its own")
    return Stack(grey_images(np.array(pixels), path), names, labels or None, _HOW_TO_LABEL)


def _is_header(table: Table) -> bool:
    """A header is mostly names, or numbers the columns as pandas does."""
    inner = table.first.cells[2:-1]
    numbers = [cell for cell in inner if table.is_number(cell)]
    return 2 * len(numbers) <= len(inner) or table.counts_up(numbers, highest_start=3)


def _find_columns(table: Table, has_header: bool, rows: Iterator[TableRow]) -> _Columns:
    opening = list(itertools.islice(rows, _TELLING_ROWS))
    if not opening:
        raise InputError("there is no row of pixels; add one image a row below the header", table.path)
    header = table.first.cells
    label = table.column(*_LABEL) if has_header else None
    name = table.column(*_NAME) if has_header else None
    # Row numbers go on for longer than one label of each digit would.
    has_row_numbers = len(opening) > 10 and table.counts_up([row.cells[0] for row in opening])
    if name is None and label != 0 and not square_side(len(header)) and has_row_numbers:
        name = 0
    pixels = [column for column in range(len(header)) if column not in (label, name)]
    if label is None and square_side(len(pixels) - 1):
        label = _label_end(table, itertools.chain(opening, rows), pixels[0], pixels[-1])
        pixels.remove(label)
    if has_header:
        numbers = {column: re.findall(r"\d{1,9}", header[column]) for column in pixels}
        if square_side(len(numbered := [column for column in pixels if numbers[column]])):
            pixels = numbered
        if all(len(numbers[column]) == 1 for column in pixels):
            pixels.sort(key=lambda column: int(numbers[column][0]))
    if not square_side(len(pixels)):
        raise InputError(
            f"the table's {len(header)} column(s) are not a label and a square image; "
            "give one image a row, such as a label and 784 pixels",
            table.path,
            table.first.line,
        )
    return _Columns(pixels, label, name)


def _label_end(table: Table, every_row: Iterator[TableRow], first: int, last: int) -> int:
    """Whether an unnamed label comes first or last. The other end is an image's corner, which is mostly paper."""
    # A table sorted by class opens with rows that are 0 at both ends, which tell nothing.
    rows = list(itertools.islice((row for row in every_row if row.cells[first] != row.cells[last]), _TELLING_ROWS))
    if not rows:
        return first
    for end in (first, last):
        if not any(table.is_number(row.cells[end]) for row in rows):
            return end
    paper = [max(set(row.cells), key=row.cells.count) for row in rows]
    at_first, at_last = (
        sum(row.cells[end] == cell for row, cell in zip(rows, paper, strict=True)) / len(rows) for end in (first, last)
    )
    if max(at_first, at_last) < 0.6:
        raise InputError(
            "the label may be the first column or the last; add a header that calls it label", table.path, rows[0].line
        )
    return first if at_first <= at_last else last
