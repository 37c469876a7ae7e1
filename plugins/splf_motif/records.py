"""One file's sequences: FASTA, and the ``name:label:flag:SEQUENCE`` lines of the paper's data."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from spl_framework import InputError
from spl_framework.files import read_lines
from splf_motif.alphabet import foreign_letter, plain_share

_PAPER_LINE = re.compile(r"(.*):\s*([+-]?\d+)\s*:\s*[+-]?\d+\s*:\s*+([^:,;\t]*)")
_MATRIX_ROW = re.compile(r"[\d.]+(\s+[\d.]+){3,}")
_PROTEIN = "this looks like protein, and the motif task takes DNA or RNA; give nucleotide sequences"
_OPENING_LINES = 50


@dataclass
class Records:
    """Sequences with their names and, if the file has them, their labels as written."""

    path: Path
    names: list[str] = field(default_factory=list)
    sequences: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    labels: list[str] | None = None
    is_array: bool = False

    def add(self, name: str, sequence: str, line: int) -> None:
        if foreign_letter(sequence):
            sequence = "".join(sequence.split())
            if letter := foreign_letter(sequence):
                raise InputError(_complaint(sequence, letter), self.path, line)
        self.names.append(name if name.isprintable() else "".join(c if c.isprintable() else " " for c in name))
        self.sequences.append(sequence)
        self.lines.append(line)

    def check(self) -> None:
        if not any(self.sequences):
            raise InputError("the file holds no sequence; give FASTA or a table of sequences", self.path)
        # Most amino acids have a letter that is also an ambiguous base.
        if plain_share("".join(self.sequences[:1000])) < 0.6:
            raise InputError(_PROTEIN, self.path, self.lines[0])


def read_unless_table(path: Path) -> Records | None:
    """Read FASTA or the paper's format, which their first lines tell apart from tables."""
    opening = [line for _, line in itertools.islice(_filled_lines(path), _OPENING_LINES)]
    if _holds_matrices(opening):
        raise InputError("this holds motif matrices, not sequences; give FASTA or a table of sequences", path)
    if any(line.startswith(">") for line in opening):
        return _read_fasta(path)
    if len(opening) > 2 and opening[0].startswith("@") and opening[2].startswith("+"):
        raise InputError("this is FASTQ; convert it to FASTA, for example with `seqtk seq -a`", path)
    if any((match := _PAPER_LINE.fullmatch(line)) and match[3].isalpha() for line in opening[:3]):
        return _read_paper(path)
    return None


def _holds_matrices(opening: list[str]) -> bool:
    """MEME's and JASPAR's formats, and HOMER's, which has rows of numbers under a '>' line."""
    if len(opening) > 1 and opening[0].startswith(">") and _MATRIX_ROW.fullmatch(opening[1]):
        return True
    return any(re.match(r"MEME version|[ACGT]\s*\[", line) for line in opening)


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_lines(path), 1):
        if (line := line.strip()) and line[0] not in "#;":
            yield number, line


def _read_fasta(path: Path) -> Records:
    entries: list[tuple[str, int, list[str]]] = []
    for number, line in _filled_lines(path):
        if line[0] == ">":
            entries.append(("".join(line[1:].split(maxsplit=1)[:1]), number, []))
        elif entries:
            entries[-1][2].append(line)
        elif plain_share(line) > 0.9:
            raise InputError("a sequence stands before the first '>' line; give it one", path, number)
    records = Records(path)
    for name, number, lines in entries:
        records.add(name, "".join(lines), number)
    return records


def _read_paper(path: Path) -> Records:
    records, labels, promised = Records(path), [], None
    for number, line in _filled_lines(path):
        if match := _PAPER_LINE.fullmatch(line):
            records.add(match[1], match[3], number)
            labels.append(match[2])
        elif not labels and promised is None and re.fullmatch(r"\d{1,18}", line):
            promised = int(line)
        else:
            raise InputError("expected name:label:flag:SEQUENCE; fix or remove the line", path, number)
    if promised not in (None, len(labels)):
        raise InputError(
            f"the first line counts {promised:,} sequences but {len(labels):,} follow; "
            "copy the file again if it is cut, or fix the count",
            path,
        )
    records.labels = labels
    return records


def _complaint(sequence: str, letter: str) -> str:
    letters = re.sub(r"[-.*]", "", sequence)
    if len(letters) >= 10 and letters.isascii() and letters.isalpha() and plain_share(letters) < 0.7:
        return f"{sequence[:20]!r} is not a nucleotide sequence: {_PROTEIN}"
    advice = "remove alignment gaps" if letter in "-." else "remove it, or write N for an unknown base"
    return f"the sequence holds {letter!r} at base {sequence.index(letter) + 1}, which is not a nucleotide; {advice}"
