"""A column's cells as numbers, categories or labels."""

import contextlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeAlias

import numpy as np

from spl_framework import AnyArray, FloatArray, InputError
from spl_framework.files import Table, TableRow

Cells: TypeAlias = Sequence[str] | AnyArray  # An array holds numbers.

GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "#DIV/0!"})
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_IN_DATE = re.compile(r"-\d\d-")  # Far quicker to search for.
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")


def is_quantity(cell: str) -> bool:
    return Table.is_number(cell) or _DATE.fullmatch(cell) is not None


def holds_dates(cells: Cells) -> bool | None:
    """Whether the first quantity is a date, or None if there is none."""
    if isinstance(cells, np.ndarray):
        return None if np.isnan(cells).all() else False
    return next((_DATE.fullmatch(cell) is not None for cell in cells if is_quantity(cell)), None)


def first_of_other_kind(cells: Cells, dates: bool) -> int | None:
    """The place of the first number among dates, or date among numbers."""
    if not dates and (isinstance(cells, np.ndarray) or not _IN_DATE.search(" ".join(cells))):
        return None
    cells = as_text(cells)
    return next((n for n, cell in enumerate(cells) if cell not in GAPS and bool(_DATE.fullmatch(cell)) != dates), None)


def as_text(cells: Cells) -> Sequence[str]:
    if not isinstance(cells, np.ndarray):
        return cells
    return ["" if cell == "nan" else cell.removesuffix(".0") for cell in map(str, cells)]


def category(cell: str) -> str:
    """One spelling for what pandas and spreadsheets change on saving: 7 and 7.0, true and TRUE, and gaps."""
    if whole := _WHOLE.fullmatch(cell):
        return whole[1]
    return "" if cell in GAPS else cell.lower() if cell.lower() in ("true", "false") else cell


def label(table: Table, cell: str, line: Any) -> str:
    return "" if cell in GAPS else table.label(TableRow(line, [cell]), 0)


def numbers(table: Table, cells: Cells, lines: Sequence[Any], column: int) -> FloatArray:
    """What `Table.number` gives for each cell, but NaN for a gap and seconds for a date."""
    values = cells.astype(np.float64) if isinstance(cells, np.ndarray) else _plain_numbers(cells, table.decimal_mark)
    if values is not None and not np.isinf(values).any():
        return values
    return np.array([_number(table, cell, line, column) for cell, line in zip(as_text(cells), lines, strict=True)])


def _plain_numbers(cells: Sequence[str], mark: str) -> FloatArray | None:
    """All cells at once, if they hold only characters on which `float` and `Table.number` agree."""
    plain = b"0123456789+-eE" + mark.encode()
    if not all(cells) or "".join(cells).encode(errors="replace").translate(None, plain):
        if "".join(cell for cell in cells if cell not in GAPS).encode(errors="replace").translate(None, plain):
            return None
        cells = ["nan" if cell in GAPS else cell for cell in cells]
    if mark == ",":
        cells = " ".join(cells).replace(",", ".").split(" ")
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None


def _number(table: Table, cell: str, line: Any, column: int) -> float:
    if cell in GAPS:
        return np.nan
    if _DATE.fullmatch(cell):
        with contextlib.suppress(ValueError):
            time = datetime.fromisoformat(cell)
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    with contextlib.suppress(InputError):
        return table.number(TableRow(line, [cell]), 0)
    return table.number(TableRow(line, [""] * column + [cell]), column)  # To fail with the column's number.
