"""Collections of known motifs, in JASPAR's, MEME's or HOMER's format."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

import numpy as np

from spl_framework import FloatArray, InputError
from spl_framework.files import read_lines
from splf_motif.alphabet import BASES

_Line: TypeAlias = tuple[int, str]

_MEME_HEADING = re.compile(r"MOTIF(\s|$)")
_MEME_ROW = re.compile(r"[-+]?\.?\d|nan\b|inf\b", re.IGNORECASE)
_HOMER_HEADING = re.compile(r">[A-Za-z]+\s+(\S[^\t]*?)\s+-?\d[\d.]*(\s|$)")
_BASE_LABEL = re.compile(r"([ACGTU])\b\s*[:|]?", re.IGNORECASE)
_JASPAR_ROW = re.compile(r"[ACGTU]?[\s:|\[]*\d[\d.\s\]]*")
_FORMATS = "give known= a file of motif matrices in JASPAR, MEME or HOMER format"


@dataclass(frozen=True)
class KnownMotif:
    """`counts` has a row of A, C, G, T a position, and holds probabilities if the file does."""

    id: str
    name: str
    counts: FloatArray


def read_collection(path: Path) -> list[KnownMotif]:
    """The content decides the format."""
    stripped = enumerate(map(str.strip, read_lines(path)), 1)
    lines = [(number, text) for number, text in stripped if text and not text.startswith("#")]
    if any(_MEME_HEADING.match(text) for _, text in lines):
        return [_meme_motif(path, block) for block in _blocks(lines, _MEME_HEADING)]
    for number, text in takewhile(lambda line: line[1][0] != ">", lines):
        if _JASPAR_ROW.fullmatch(text):
            raise InputError(f"this row belongs to no motif, which begins with >NAME; {_FORMATS}", path, number)
    motifs = []
    for block in _blocks(lines, re.compile(">")):
        (number, heading), *rows = block
        # HOMER's heading has a consensus, a title such as CTCF(Zf)/CD4-ChIP-Seq/Homer, and a threshold.
        if (homer := _HOMER_HEADING.match(heading)) and not any(_BASE_LABEL.match(text) for _, text in rows):
            motifs.append(KnownMotif(homer[1], homer[1].partition("/")[0], _positions(path, number, rows)))
        else:
            motifs.append(_jaspar_motif(path, block))
    if not motifs:
        raise InputError(f"no line begins a motif with > or MOTIF; {_FORMATS}", path)
    return motifs


def _blocks(lines: Sequence[_Line], heading: re.Pattern[str]) -> Iterator[Sequence[_Line]]:
    starts = [index for index, (_, text) in enumerate(lines) if heading.match(text)]
    return (lines[start:end] for start, end in zip(starts, [*starts[1:], len(lines)], strict=False))


def _jaspar_motif(path: Path, block: Sequence[_Line]) -> KnownMotif:
    """A row for each base, which is named or else in the order A, C, G, T."""
    (heading_line, heading), *lines = block
    rows = {}
    for index, (number, text) in enumerate(lines):
        label = _BASE_LABEL.match(text)
        base = label[1].upper().replace("U", "T") if label else BASES[index % 4]
        rows[base] = _numbers(path, number, re.sub(r"[\[\]]", " ", text[label.end() if label else 0 :]))
    if len(lines) != 4 or len(rows) != 4:
        raise InputError(f"this motif needs one row for each of A, C, G and T; {_FORMATS}", path, heading_line)
    if len(widths := {len(row) for row in rows.values()}) > 1 or 0 in widths:
        raise InputError("this motif's rows are empty or differ in length; mend or remove it", path, heading_line)
    return _known(path, heading_line, heading[1:], np.transpose([rows[base] for base in BASES]))


def _meme_motif(path: Path, block: Sequence[_Line]) -> KnownMotif:
    """In the minimal format, or amid the text that MEME and STREME write."""
    heading_line, heading = block[0]
    starts = [index for index, (_, text) in enumerate(block) if text.startswith("letter-probability matrix")]
    if len(starts) != 1:
        raise InputError("this motif needs one letter-probability matrix; mend or remove it", path, heading_line)
    (number, sizes), *rest = block[starts[0] :]
    counts = _positions(path, number, list(takewhile(lambda line: _MEME_ROW.match(line[1]), rest)))
    if (width := re.search(r"\bw\s*=\s*(\d{1,9})", sizes)) and int(width[1]) != len(counts):
        raise InputError(f"w= is {width[1]}, but {len(counts)} rows follow; mend or remove this motif", path, number)
    return _known(path, heading_line, re.split(r"\swidth\s*=", heading.removeprefix("MOTIF"))[0], counts)


def _known(path: Path, line: int, title: str, counts: FloatArray) -> KnownMotif:
    words = title.split()
    if not words:
        raise InputError("this motif has no name; give it one", path, line)
    return KnownMotif(words[0], " ".join(words[1:]) or words[0], counts)


def _positions(path: Path, heading_line: int, lines: Sequence[_Line]) -> FloatArray:
    if not lines:
        raise InputError("this motif has no rows; mend or remove it", path, heading_line)
    rows = []
    for number, text in lines:
        rows.append(_numbers(path, number, text))
        if len(rows[-1]) != 4:
            raise InputError(f"this row has {len(rows[-1])} numbers, and one of DNA or RNA has 4", path, number)
    return np.array(rows)


def _numbers(path: Path, line: int, text: str) -> list[float]:
    numbers = []
    for word in text.split():
        try:
            numbers.append(float(word))
        except ValueError:
            numbers.append(math.nan)
        if not 0 <= numbers[-1] < 1e300:
            raise InputError(f"{word[:30]!r} is not a count or a probability; {_FORMATS}", path, line)
    return numbers
