"""BED, narrowPeak and broadPeak, and tables whose header names the same columns."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spl_framework import InputError, warn
from spl_framework.files import plain_suffix, read_lines
from splf_motif.alphabet import plain_share
from splf_motif.regions import Region

PEAK_SUFFIXES = (".bed", ".narrowpeak", ".broadpeak", ".gappedpeak", ".regionpeak")
_OPENING_LINES = 20
_SEPARATOR = re.compile(r"^[^\s,;]* *([,;])")
# R writes 100000 as 1e+05, and pandas may write 100000.0.
_COORDINATE = re.compile(r"[-+]?\d{1,18}(\.0|\.00)?|\d(\.\d+)?e\+?(0?\d|10)")
# Full-width forms, and the minus sign of typesetting.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
_TOTALS = re.compile(r"(sums?|(grand ?|sub)?totals?|mean|average|median):?", re.IGNORECASE)
_MISSING = ("", ".", "-", "na", "n/a", "nan", "null", "none")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_STRENGTHS = ("signal", "p", "q", "score")
_HEADINGS = {
    "chrom": "chrom chr chromosome seqnames seqname contig",
    "start": "start chromstart",
    "end": "end chromend stop",
    "length": "length width",
    "strand": "strand",
    "score": "score",
    "signal": "signal signalvalue foldenrichment",
    "p": "pvalue pval log10pvalue",
    "q": "qvalue qval log10qvalue",
    "offset": "peak summit",
    "position": "abssummit",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}


class Peak(NamedTuple):
    region: Region
    summit: int
    line: int
    strength: float = 0.0


class _Row(NamedTuple):
    line: int
    cells: list[str]


def holds_peaks(path: Path, has_genome: bool) -> bool:
    """Without a genome, rows that have both coordinates and a sequence are a table of sequences."""
    opening = [row.cells for row in itertools.islice(_rows(path), _OPENING_LINES) if not _is_comment(row)]
    for cells in filter(_is_interval, opening):
        return not any(map(_is_sequence, cells[:1] if has_genome else cells))
    return has_genome and plain_suffix(path) in PEAK_SUFFIXES


def read_peak_file(path: Path) -> list[Peak]:
    header: list[str] = []
    rows: list[_Row] = []
    for row in _rows(path):
        if not rows and _roles(row.cells[:3]) == ["chrom", "start", "end"]:
            header = row.cells
        elif _is_comment(row) or row.cells == header:
            continue
        elif rows and _TOTALS.fullmatch(row.cells[0]):
            warn(f"{path}: passed over line {row.line}, as a row of totals")
        elif _is_interval(row.cells):
            rows.append(row)
        elif rows or any(not math.isnan(_number(cell)) for cell in row.cells[1:3]):  # Otherwise it is a title.
            raise InputError("expected a chromosome, a start and an end; fix or remove the line", path, row.line)
    if not rows:
        raise InputError("the file holds no peak; give lines of chromosome, start and end", path)

    columns = _named_columns(header, rows)
    if not header or plain_suffix(path) in (".narrowpeak", ".broadpeak"):
        columns = _standard_columns(rows, path) | columns
    blank = [""] * len(rows)
    # MACS's .xls and R's GRanges count from 1, as their column of lengths shows.
    from_one = "position" in columns or all(
        _number(length) == _number(row.cells[2]) - _number(row.cells[1]) + 1
        for row, length in zip(rows, columns.get("length", blank), strict=True)
    )
    cells = zip(*(columns.get(role, blank) for role in ("strand", "offset", "position")), strict=True)
    peaks = []
    for row, strength, (strand, offset, position) in zip(rows, _strengths(columns, rows, path), cells, strict=True):
        start, end = int(_number(row.cells[1])) - from_one, int(_number(row.cells[2]))
        if not 0 <= start <= end:
            raise InputError("the start is negative or lies after the end; fix or remove the line", path, row.line)
        if strand not in ("+", "-", ".", "*", ""):
            raise InputError(f"the strand is {strand[:20]!r}; write +, - or a dot", path, row.line)
        summit: float = (start + end) // 2
        if position:
            summit = _number(position) - 1
        elif offset not in ("", ".", "NA") and _number(offset) != -1:
            summit = start + _number(offset)
        if not start <= summit <= end:
            raise InputError(
                f"the summit {(position or offset)[:20]} lies outside its peak; give its offset from the start, or -1",
                path,
                row.line,
            )
        peaks.append(Peak(Region(row.cells[0], start, end, strand.strip(".*")), int(summit), row.line, strength))
    return peaks


def _rows(path: Path) -> Iterator[_Row]:
    for number, line in enumerate(read_lines(path), 1):
        line = line.strip() if line.isascii() else line.translate(_TO_ASCII).strip()
        separator = "\t" if "\t" in line else "".join(_SEPARATOR.findall(line))
        if not separator or len(line) > csv.field_size_limit():
            cells = line.split(maxsplit=100)
        else:
            cells = next(csv.reader([line], delimiter=separator))
        cells = [cell.strip().strip('"') for cell in cells]
        if any(cells):
            # Files that were edited by hand mix spaces with tabs.
            is_mixed = (len(cells) < 3 or " " in cells[0]) and _is_interval(line.split())
            yield _Row(number, line.split() if is_mixed else cells)


def _is_comment(row: _Row) -> bool:
    first = row.cells[0]
    return first.startswith("#") or (first.partition(" ")[0] in ("track", "browser") and not _is_interval(row.cells))


def _is_interval(cells: list[str]) -> bool:
    return len(cells) >= 3 and bool(cells[0]) and all(map(_COORDINATE.fullmatch, cells[1:3]))


def _is_sequence(cell: str) -> bool:
    return len(cell) >= 6 and plain_share(cell.replace(" ", "")) > 0.9


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _roles(headings: list[str]) -> list[str | None]:
    return [_ROLES.get(re.sub(r"[\W_]", "", heading.lower())) for heading in headings]


def _column(rows: list[_Row], place: int) -> list[str]:
    return [row.cells[place] if place < len(row.cells) else "" for row in rows]


def _named_columns(header: list[str], rows: list[_Row]) -> dict[str, list[str]]:
    columns = {role: _column(rows, place) for place, role in enumerate(_roles(header)) if role}
    if not any(_number(cell).is_integer() for cell in columns.get("offset", ())):
        columns.pop("offset", None)  # A column "peak" of names.
    return columns


def _standard_columns(rows: list[_Row], path: Path) -> dict[str, list[str]]:
    """After the sixth column, BED has a thick part and a colour where ENCODE's formats have statistics."""
    roles = {"score": 4}
    if {"+", "-"} & set(_column(rows, 5)):
        roles["strand"] = 5
    first = rows[0].cells
    if len(first) == 15 and _has_thick_part(first):  # gappedPeak
        roles |= {"signal": 12, "p": 13, "q": 14}
    elif len(first) >= 9 and (plain_suffix(path) == ".narrowpeak" or any(_has_statistics(row.cells) for row in rows)):
        roles |= {"signal": 6, "p": 7, "q": 8}
        if len(first) >= 10 and _number(first[9]).is_integer():
            roles["offset"] = 9
        for row in rows:
            if len(row.cells) < min(len(first), 10):
                raise InputError(
                    f"the line has {len(row.cells)} columns and the first has {len(first)}; fix or remove it",
                    path,
                    row.line,
                )
    return {role: _column(rows, place) for role, place in roles.items()}


def _has_statistics(cells: list[str]) -> bool:
    """As broadPeak has, and narrowPeak with any further columns. `bedtools intersect` puts other things there."""
    if len(cells) == 10:  # No valid BED, which has 9 or 12.
        return _number(cells[9]).is_integer()
    return len(cells) >= 9 and not any(math.isnan(_number(cell)) for cell in cells[6:10]) and not _has_thick_part(cells)


def _has_thick_part(cells: list[str]) -> bool:
    start, end, thick_start, thick_end = (_number(cells[place]) for place in (1, 2, 6, 7))
    return start <= thick_start <= thick_end <= end or thick_start == thick_end == 0


def _strengths(columns: dict[str, list[str]], rows: list[_Row], path: Path) -> list[float]:
    """The first measure that tells the peaks apart. A peak that lacks it is the weakest."""
    for role in _STRENGTHS:
        cells = columns.get(role, [])
        values = [_number(cell.lstrip("<>")) for cell in cells]
        known = {value for value in values if not math.isnan(value)}
        if known:
            _warn_of_doubtful(cells, values, rows, path)
        if len(known) > 1:
            # The formats ask for −log10 p, but some programs write p itself.
            sign = -1 if role in ("p", "q") and min(known) >= 0 and max(known) <= 1 else 1
            return [-math.inf if math.isnan(value) else sign * value for value in values]
    return [0.0] * len(rows)


def _warn_of_doubtful(cells: list[str], values: list[float], rows: list[_Row], path: Path) -> None:
    if odd := [n for n, value in enumerate(values) if math.isnan(value) and cells[n].lower() not in _MISSING]:
        warn(
            f"{path}: {len(odd):,} peak(s) cannot be ranked, since their strength is no number, "
            f"such as {cells[odd[0]][:20]!r} on line {rows[odd[0]].line}"
        )
    commas = [cell for cell in cells if "," in cell]
    if 0 < len(commas) < len(cells) and all(map(_THOUSANDS.fullmatch, commas)):
        warn(f"{path}: the comma in the strength {commas[0]} is read as a decimal mark; remove any thousands marks")
