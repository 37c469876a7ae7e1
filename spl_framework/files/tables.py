"""Tables as people and spreadsheets save them."""

import contextlib
import csv
import io
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework.core import limits
from spl_framework.core.arrays import FloatArray
from spl_framework.core.errors import InputError
from spl_framework.files import layout
from spl_framework.files.layout import TableRow, is_number, plain_name
from spl_framework.files.streams import read_lines

__all__ = ["Table", "TableRow", "csv_text", "read_table"]

_OPENING_LINES = 200
_MISSING = re.compile(r"NA|<NA>|NaN|nan|-?inf|NULL|#?N/A|n/a|#[A-Z/0]+[!?]")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+\-−]?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Table:
    """A table's rows, all of one width, with blanks round the cells removed.

    Attributes
    ----------
    first
        The first row. The caller decides whether it is a header.
    rest
        The rows after it, which can be read once.
    decimal_mark
        "," if the opening rows show beyond doubt that decimals follow a comma.
    separator
        What stands between the cells.
    """

    path: Path
    first: TableRow
    rest: Iterator[TableRow]
    decimal_mark: str = "."
    separator: str = ","

    def column(self, *names: str) -> int | None:
        """The column whose header is the earliest of these names, whatever its case, spaces and punctuation."""
        header = [plain_name(cell) for cell in self.first.cells]
        for name in map(plain_name, names):
            if header.count(name) > 1:
                raise InputError(f"two columns are called {name!r}; rename one", self.path, self.first.line)
            if name in header:
                return header.index(name)
        return None

    def number(self, row: TableRow, column: int) -> float:
        """A cell as a finite number, with a decimal point or comma."""
        cell = row.cells[column]
        if (doubtful := _THOUSANDS_OR_DECIMAL.fullmatch(cell)) and doubtful[1] != self.decimal_mark:
            mark = "comma" if doubtful[1] == "," else "point"
            raise InputError(
                f"the {mark} in {cell!r} may mark decimals or thousands; write numbers as 1234.5", self.path, row.line
            )
        if not is_number(cell) or not math.isfinite(value := float(cell.replace(",", ".").replace("−", "-"))):
            fault = f"holds {cell[:40]!r}, not a finite number such as -1234.5" if cell else "is empty"
            raise InputError(f"column {column + 1} {fault}; fix or remove the row", self.path, row.line)
        return value

    def numbers(self, row: TableRow, columns: Sequence[int]) -> FloatArray:
        """The same as `number` for each column, but several times faster on a wide table."""
        cells = [row.cells[column] for column in columns]
        if self.decimal_mark == "." and "_" not in "".join(cells):  # Python reads "1_0" as ten.
            with contextlib.suppress(ValueError):
                values = np.array(cells, np.float64)
                if np.isfinite(values).all():
                    return values
        return np.array([self.number(row, column) for column in columns])

    def label(self, row: TableRow, column: int) -> str:
        """A cell as a class name: "7" for 7.0 or 7e+00, and "" for what R, pandas or a spreadsheet write in a gap."""
        cell = row.cells[column]
        if is_number(cell) and not (cell.isascii() and cell.isdigit()):
            value = self.number(row, column)
            return str(int(value)) if value.is_integer() else cell
        return "" if _MISSING.fullmatch(cell) else cell

    is_number = staticmethod(layout.is_number)
    counts_up = staticmethod(layout.counts_up)


def read_table(path: Path, header: Collection[str] = ()) -> Table:
    """Read a table with tabs, semicolons, commas, bars or spaces between its cells.

    Empty rows, Markdown's code fences, and titles or comments above the table, are passed over.

    Parameters
    ----------
    header
        Names that a header may hold. They tell it from a title that has as many cells.
    """
    lines = _table_lines(path)
    opening = list(itertools.islice(lines, _OPENING_LINES))
    separator = layout.choose_separator(opening)
    rows = layout.split_rows(itertools.chain(opening, lines), separator, path)
    top = list(itertools.islice(rows, _OPENING_LINES))
    if not top:
        raise InputError("the file is empty; give a table with at least one row", path)
    top, width = layout.find_table(top, header, path)
    even = (_evened(row, width, path) for row in itertools.chain(top, rows))
    return Table(path, next(even), even, _decimal_mark(top), separator)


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


def _table_lines(path: Path) -> Iterator[str]:
    for number, line in enumerate(read_lines(path), 1):
        if len(line) >= limits.MAX_COLUMNS and max(map(line.count, (*layout.SEPARATORS, " "))) >= limits.MAX_COLUMNS:
            raise InputError(
                f"the row is over the limit of {limits.MAX_COLUMNS:,} cells; give one sample a line", path, number
            )
        yield "" if line.startswith("```") else line


def _cell(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        return f"{value:.8g}"
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # The csv module may leave a lone "\r" unquoted.
    return "'" + text if len(text) > 1 and text[0] in "=+-@\t\n" and not is_number(text) else text


def _decimal_mark(rows: Sequence[TableRow]) -> str:
    marked = (cell for row in rows for cell in row.cells if "," in cell or "." in cell)
    certain = (cell for cell in marked if is_number(cell) and not _THOUSANDS_OR_DECIMAL.fullmatch(cell))
    return "," if {"," in cell for cell in itertools.islice(certain, 1000)} == {True} else "."


def _evened(row: TableRow, width: int, path: Path) -> TableRow:
    if any(row.cells[width:]):
        raise InputError(
            f"the row has {layout.filled_width(row)} cells where the table has {width}; "
            "remove the extra ones, or quote cells that hold a separator",
            path,
            row.line,
        )
    return row if len(row.cells) == width else TableRow(row.line, (row.cells + [""] * width)[:width])
