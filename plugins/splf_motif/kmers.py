"""Sequences written as overlapping words with spaces between, as language models of DNA take them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spl_framework import InputError
from spl_framework.files import Table, TableRow, read_lines
from splf_motif.alphabet import AMBIGUOUS

_TELLING_SEQUENCES = 200
_TELLING_WORDS = 50
_SHARE = 0.8
_FEWEST_SHARED_BASES = 12
_WORD = rf"(?<!\S)[ACGTU{AMBIGUOUS}]{{3,}}+(?!\S)"
_WORDS = re.compile(rf"{_WORD}(\s++{_WORD})*+", re.IGNORECASE)


def find_overlap(texts: Iterable[str]) -> int:
    """How many bases each word repeats of the one before. 0 for plain blocks, such as codons or GenBank's tens."""
    rows = (text.split()[:_TELLING_WORDS] for text in itertools.islice(texts, _TELLING_SEQUENCES))
    # Repeats such as poly-A overlap however they are cut, so they are no evidence.
    pairs = {(a, b) for words in rows for a, b in itertools.pairwise(words) if a != b}
    lengths = sorted(len(a) for a, _ in pairs) or [0]
    for overlap in range(min(lengths[len(lengths) // 2] - 1, 100), 0, -1):
        agreeing = sum(a[-overlap:] == b[:overlap] for a, b in pairs)
        if agreeing >= _SHARE * len(pairs) and agreeing * overlap >= _FEWEST_SHARED_BASES:
            return overlap
    return 0


def read_kmer_lines(path: Path) -> Table | None:
    """Lines in which spaces part the k-mers and the cells alike, so that a table's reader would find them ragged."""
    opening = [line for _, line in itertools.islice(_lines(path), _TELLING_SEQUENCES)]
    runs = (match[0] for line in opening if (match := _WORDS.search(line)) and match[1])
    if any(re.search('[\t,;|"]', line) for line in opening) or not find_overlap(runs):
        return None
    rows = []
    for number, line in _lines(path):
        match = max(_WORDS.finditer(line), key=lambda match: len(match[0]), default=None)
        cells = [*line[: match.start()].split(), match[0], *line[match.end() :].split()] if match else line.split()
        rows.append(TableRow(number, cells))
    usual = sorted(len(row.cells) for row in rows)[len(rows) // 2]
    if odd := [row for row in rows if len(row.cells) != usual]:
        raise InputError(
            f"the other lines hold k-mers and {usual - 1} more cell(s), and this one does not; fix or remove it",
            path,
            odd[0].line,
        )
    return Table(path, rows[0], iter(rows[1:]))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    numbered = enumerate(map(str.strip, read_lines(path)), 1)
    return ((number, line) for number, line in numbered if line and not line.startswith(("#", "```")))


def merged(text: str, overlap: int) -> str | None:
    """The sequence that the words spell, or None if two of them disagree."""
    words = text.split()
    if overlap and any(a[-overlap:] != b[:overlap] for a, b in itertools.pairwise(words)):
        return None
    return "".join([*words[:1], *(word[overlap:] for word in words[1:])])
