"""Tables as people and spreadsheets save them."""

import csv
import io
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework.errors import InputError
from spl_framework.files.streams import read_lines

_SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, slots=True)
class TableRow:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A table's rows, all of one width, with blanks round the cells removed.

    Attributes
    ----------
    first
        The first row. The caller decides whether it is a header.
    rest
        The rows after it, which can be read once.
    """

    path: Path
    first: TableRow
    rest: Iterator[TableRow]

    def column(self, *names: str) -> int | None:
        """The column whose header is the earliest of these names, whatever its case, spaces and punctuation."""
        header = [_plain(cell) for cell in self.first.cells]
        for name in map(_plain, names):
            if header.count(name) > 1:
                raise InputError(f"two columns are called {name!r}; rename one", self.path, self.first.line)
            if name in header:
                return header.index(name)
        return None

    def number(self, row: TableRow, column: int) -> float:
        """A cell as a finite number, with a decimal point or comma."""
        cell = row.cells[column]
        if _THOUSANDS_OR_DECIMAL.fullmatch(cell):
            raise InputError(
                f"the comma in {cell!r} may mark decimals or thousands; write numbers as 1234.5",
                self.path,
                row.line,
            )
        if not self.is_number(cell) or not math.isfinite(value := float(_with_point(cell))):
            raise InputError(
                f"column {column + 1} holds {cell[:40]!r}, not a finite number; mend or remove the row",
                self.path,
                row.line,
            )
        return value

    @staticmethod
    def is_number(cell: str) -> bool:
        return _NUMBER.fullmatch(_with_point(cell)) is not None


def read_table(path: Path) -> Table:
    """Read a table with tabs, semicolons, commas, bars or spaces between its cells.

    Empty rows, and titles or comments above the table, are passed over.
    """
    lines = read_lines(path)
    opening = list(itertools.islice(lines, 200))
    separator = max(_SEPARATORS, key=lambda candidate: _agreement(opening, candidate))
    rows = _rows(itertools.chain(opening, lines), separator, path)
    top = list(itertools.islice(rows, 100))
    if not top:
        raise InputError("the file is empty; give a table with at least one row", path)
    width = Counter(len(row.cells) for row in reversed(top)).most_common(1)[0][0]
    while len(top) > 1 and _is_title(top[0], width):
        top.pop(0)
    width = max(width, len(top[0].cells))
    even = (_padded(row, width, path) for row in itertools.chain(top, rows))
    return Table(path, next(even), even)


def csv_text(records: Iterable[Mapping[str, Any]], separator: str = ",") -> str:
    """A table with the first record's keys as its header. Text that a spreadsheet would run is defused."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    header: list[str] = []
    for record in records:
        if not header:
            header = list(record)
            writer.writerow(map(_cell, header))
        writer.writerow([_cell(record.get(key)) for key in header])
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        return f"{value:.8g}"
    if isinstance(value, str) and len(value) > 1 and value[0] in "=+-@\t\r" and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _with_point(cell: str) -> str:
    return cell.replace(",", ".").replace("−", "-")


def _agreement(lines: list[str], separator: str) -> bool | float:
    """The share of lines that this separator cuts into the commonest number of cells, if that is above one."""
    try:
        widths = Counter(map(len, _split([line for line in lines if line.strip()], separator)))
    except csv.Error:
        return 0.0
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    # Spaces also occur inside cells and titles, so they win only where nothing else fits.
    return (width > 1) * count / max(widths.total(), 1) * (0.3 if separator == " " else 1.0)


def _split(lines: Iterable[str], separator: str) -> Any:
    ended = ((line.strip() if separator == " " else line) + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True)


def _rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[TableRow]:
    reader = _split(lines, separator)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield TableRow(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"{error}; look for a quotation mark left open", path, reader.line_num) from None


def _is_title(row: TableRow, width: int) -> bool:
    return len(row.cells) != width and (len(row.cells) == 1 or row.cells[0].startswith("#"))


def _padded(row: TableRow, width: int, path: Path) -> TableRow:
    if len(row.cells) > width:
        raise InputError(
            f"the row has {len(row.cells)} cells where the table has {width}; quote cells that hold a separator",
            path,
            row.line,
        )
    row.cells.extend([""] * (width - len(row.cells)))
    return row
