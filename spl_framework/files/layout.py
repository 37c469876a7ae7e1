"""Where a table lies in a text file: its separator, its width and its first row."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spl_framework.core.errors import InputError

# A tie goes to the earlier one, so that decimal commas do not split a table that has semicolons.
SEPARATORS = ("\t", ";", ",", "|")
_NUMBER = re.compile(r"[+\-−]?(\d+([.,]\d*)?|[.,]\d+)([eE][+\-−]?\d+)?")


@dataclass(frozen=True, slots=True)
class TableRow:
    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def counts_up(cells: Sequence[str], highest_start: int = 1) -> bool:
    """Whether the cells are 0, 1, 2... or 1, 2, 3..., as programs number rows and columns."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in range(highest_start + 1))


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()  # "#" is not "%", nor a blank.


def _has_numbers(row: TableRow) -> bool:
    return any(map(is_number, row.cells))


def choose_separator(lines: Sequence[str]) -> str:
    """The separator that cuts the most lines evenly. A table of one column gets a tab, which cuts nothing."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    shares = {separator: _even_share(lines, separator) for separator in SEPARATORS}
    # Spaces also occur inside cells, so they count for less.
    shares[" "] = 0.0 if _is_list_of_phrases(lines) else 0.3 * _even_share(lines, " ")
    return max(shares, key=shares.__getitem__)


def split_rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[TableRow]:
    """The rows that are not empty, with blanks round the cells removed."""
    # The csv module takes the end of the file for a closing quotation mark, so an empty last line tests for that.
    reader = _reader(itertools.chain(lines, [""]), separator)
    held = None
    line = 1
    try:
        for cells in reader:
            if held and any(held.cells):
                yield held
            held = TableRow(line, list(map(str.strip, cells))) if cells else None
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"a cell is over the limit of {csv.field_size_limit():,} characters; look for a quotation mark left open",
            path,
            line,
        ) from None
    if held:
        raise InputError("a quotation mark is left open; close or remove it", path, held.line)


def filled_width(row: TableRow) -> int:
    """The number of cells up to the last one that is not empty."""
    return next(width for width in range(len(row.cells), 0, -1) if row.cells[width - 1])


def find_table(rows: list[TableRow], names: Collection[str], path: Path) -> tuple[list[TableRow], int]:
    """A file's opening rows less their titles, and the table's width. A header may hold some of these names."""
    named = _named_row(rows, names)
    rows = rows[_count_titles(rows, path) if named is None else named :]
    width = max(_usual_width(rows), filled_width(rows[0]))
    if named is not None:
        _check_header_width(rows[0], width, path)
    return rows, width


def _named_row(rows: Sequence[TableRow], names: Collection[str]) -> int | None:
    """The row with the most of these names, among the first few."""
    wanted, width, matches = set(map(plain_name, names)), _usual_width(rows), []
    for row in rows[:10]:
        # Numbers in a row rule it out, unless they count the columns, as in "label,0,1,2".
        numbers = list(filter(is_number, row.cells))
        fits = filled_width(row) >= min(width, 2) and (not numbers or (len(numbers) > 2 and counts_up(numbers)))
        matches.append(fits * len(wanted.intersection(map(plain_name, row.cells))))
    return matches.index(max(matches)) if any(matches) else None


def _usual_width(rows: Sequence[TableRow]) -> int:
    """The commonest number of cells, less any last columns that are always empty."""
    rows = [row for row in rows if not _is_comment(row)] or rows
    widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
    return min(max(widths, key=widths.__getitem__, default=1), max(map(filled_width, rows)))


def _count_titles(rows: Sequence[TableRow], path: Path) -> int:
    """How many of a file's opening rows stand above its table. A row that may be data is never counted."""
    width = _usual_width(rows)
    body = rows[-max(len(rows) // 2, 1) :]
    shapes = {(column, _shape(cell)) for row in body for column, cell in enumerate(row.cells)}

    def is_data(row: TableRow) -> bool:
        alike = all((column, _shape(cell)) in shapes for column, cell in enumerate(row.cells) if cell)
        return alike and len(row.cells) >= min(width, 2)

    def is_header(row: TableRow) -> bool:
        return not _has_numbers(row) and not is_data(row)

    def is_full(row: TableRow) -> bool:
        # pandas leaves the first column without a name.
        return filled_width(row) >= width and all(row.cells[1:width])

    # Names in every column, above numbers, are the surest sign of a header.
    full = next((n for n, row in enumerate(rows) if not _is_comment(row) and is_full(row)), len(rows))
    if [_has_numbers(row) for row in rows[full : full + 2]] == [False, True]:
        return full
    start = next((n for n, row in enumerate(rows) if not _is_comment(row) and (is_full(row) or is_data(row))), 0)
    if is_full(rows[start]) and is_header(rows[start]):
        return start
    if start and _is_comment(rows[start - 1]) and len(rows[start - 1].cells) == width > 1 and is_full(rows[start - 1]):
        return start - 1  # numpy.savetxt writes its header as a comment.
    start = next((n for n, row in enumerate(rows[:start]) if filled_width(row) > 1 and not _is_comment(row)), start)
    if is_header(rows[start]):
        _check_header_width(rows[start], width, path)
    return start


def _check_header_width(header: TableRow, width: int, path: Path) -> None:
    """R leaves out the name of the first column, and people that of the last, so a short header is ambiguous."""
    if len(header.cells) < width:
        raise InputError(
            f"the row has {len(header.cells)} cells where the table has {width}; "
            "name every column if it is the header, and remove it if it is a title",
            path,
            header.line,
        )


def _is_comment(row: TableRow) -> bool:
    return row.cells[0].startswith("#")


def _shape(cell: str) -> str:
    """What cells of one column tend to share: "img_01.jpg" and "cat.png" are both "a.a"."""
    return "0" if is_number(cell) else re.sub(r"[\w-]+", "a", cell)


def _reader(lines: Iterable[str], separator: str) -> Any:
    ended = ((line.strip() if separator == " " else line) + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True)


def _even_share(lines: Sequence[str], separator: str) -> float:
    """The share of lines that are cut into the commonest number of cells; 0 if the separator is only a stray."""
    try:
        widths = [len(next(_reader([line], separator))) for line in lines]
    except csv.Error:
        return 0.0
    below_titles = list(itertools.dropwhile((1).__ge__, widths))
    cut = Counter(width for width in below_titles if width > 1)
    if 2 * cut.total() < len(below_titles) or cut.total() < min(2, len(lines)):
        return 0.0
    return max(cut.values(), default=0) / max(len(lines), 1)


def _is_list_of_phrases(lines: Sequence[str]) -> bool:
    """Whether the spaces stand inside cells, as in a column of file names."""
    words = [line.split() for line in lines]
    if len(set(map(len, words))) == 1:
        return False
    body = words[len(words) // 2 :]
    return not any(all(is_number(row[end]) for row in body) for end in (0, -1))
