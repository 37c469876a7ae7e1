"""CRFsuite's data format: a token's tag and then its attributes, between tabs."""

import math
import re
from collections.abc import Sequence
from functools import cache

from splf_chain.formats.records import Record, TextFile, blocks, origins
from splf_chain.sentences import UNKNOWN, Origin, with_attributes

_ATTRIBUTE = re.compile(r"((?:\\[:\\]|[^:])*+)(?::(.*))?", re.DOTALL)
_ESCAPE = re.compile(r"\\([:\\])")
TYPICAL = re.compile(r"[^=]+=.*|.+\\:.*|\d*[^\d:][^:]*:[-+]?[.\d][-+.\deE]*|_*[BE]OS_*")
_WEIGHT = "@weight:"


def looks_like(rows: Sequence[str]) -> bool:
    """In a column file, the words and the last column are seldom ``name=value`` or ``name:0.5``."""
    table = [cells for row in rows if len(cells := row.rstrip().split("\t")) > 1]
    typical = sum(any(map(TYPICAL.fullmatch, cells[1:])) and cells[-1] != "_" for cells in table)
    if 2 * typical <= len(rows):
        return False
    if len({len(cells) for cells in table}) > 1 and len({cells[0] for cells in table}) <= max(len(table) / 2, 2):
        return True
    ends = sum(bool(TYPICAL.fullmatch(cells[-1])) for cells in table)
    return 2 * ends > len(rows) and len({cells[0] for cells in table}) <= len({tuple(cells[1:]) for cells in table})


def read(file: TextFile) -> list[Record]:
    found = []
    parsed: dict[str, tuple[str, float]] = {}
    tags_before_tabs = cache(lambda: {line.partition("\t")[0] for line in file.lines if "\t" in line} | {UNKNOWN})
    for block in blocks(file):
        rows, tags, tokens, weight = [], [], [], 1.0
        for row in block:
            tag, *cells = file.lines[row].rstrip(" ").split("\t")
            if tag.startswith(_WEIGHT):
                weight = _number(tag.removeprefix(_WEIGHT), tag, file, row)
                continue
            if not cells and tag.strip() not in tags_before_tabs():
                raise file.error("the row has no tabs; put one after the tag and between the attributes", row)
            token: dict[str, float] = {}
            for cell in cells:
                if cell:
                    name, value = parsed.get(cell) or parsed.setdefault(cell, _attribute(cell, file, row))
                    token[name] = token[name] + value if name in token else value
            rows.append(row)
            tags.append(_ESCAPE.sub(r"\1", tag.strip()) or UNKNOWN)
            tokens.append(token)
        if rows:
            found.append((rows, tuple(tags), tokens, weight))
    places = origins(file, "crfsuite", [rows for rows, *_ in found], 0)
    return [
        Record(with_attributes(tokens, origin), tags, rows[0], weight=weight)
        for (rows, tags, tokens, weight), origin in zip(found, places, strict=True)
    ]


def _attribute(cell: str, file: TextFile, row: int) -> tuple[str, float]:
    if ":" not in cell and "\\" not in cell:
        return cell, 1.0
    name, value = next(_ATTRIBUTE.finditer(cell)).groups()
    return _ESCAPE.sub(r"\1", name), _number(value, cell, file, row) if value else 1.0


def _number(text: str, cell: str, file: TextFile, row: int) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise file.error(rf"no finite number follows the colon in {cell[:60]!r}; write a name's own colon as \:", row)


def retagged(origin: Origin, tags: Sequence[str]) -> list[str]:
    lines = list(origin.lines)
    for row, tag in zip(origin.rows, tags, strict=True):
        _, tab, attributes = lines[row].partition("\t")
        lines[row] = re.sub(r":|\\(?!\|)", r"\\\g<0>", tag) + tab + attributes
    return lines
