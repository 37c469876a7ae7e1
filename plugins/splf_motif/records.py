"""One file's sequences: FASTA, FASTQ, and the ``name:label:flag:SEQUENCE`` lines of the paper's data."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from spl_framework import InputError, Spool
from spl_framework.files import read_lines
from splf_motif.alphabet import foreign_letter, plain_share
from splf_motif.kmers import find_overlap, merged
from splf_motif.regions import Region

_PAPER_LINE = re.compile(r"(.*):\s*([+-]?\d+)\s*:\s*[+-]?\d+\s*:\s*+([^:,;\t]*)")
_MATRIX_ROW = re.compile(r"[\d.]+(\s+[\d.]+){3,}")
_PROTEIN = "this looks like protein, and the motif task takes DNA or RNA; give nucleotide sequences"
_OPENING_LINES = 50
_LONGEST_LINE = 2**28  # Any human chromosome, unwrapped.
_LINES_AT_ONCE = 10_000
_OTHER_FORMATS = {
    r"@(HD|SQ|RG|PG)\t[A-Z]{2}:": "this is SAM; convert it with `samtools fasta`",
    r"LOCUS\s.*\bbp\b|ID   .*\bBP\.": "this is a GenBank or EMBL record; save it as FASTA",
}


@dataclass
class Records:
    """Sequences with their names and, if the file has them, their labels as written.

    Only peaks have `extents`: what each peak and its window cover together.
    """

    path: Path
    names: list[str] | Spool[str] = field(default_factory=list)
    sequences: list[str] | Spool[str] = field(default_factory=list)
    lines: list[int] | Spool[int] = field(default_factory=list)
    labels: list[str] | None = None
    is_array: bool = False
    extents: list[Region] = field(default_factory=list)

    def add(self, name: str, sequence: str, line: int) -> None:
        if foreign_letter(sequence):
            sequence = " ".join(sequence.split())
            if letter := foreign_letter(bases := sequence.replace(" ", "")):
                raise InputError(_complaint(bases, letter), self.path, line)
        self.names.append(name if name.isprintable() else "".join(c if c.isprintable() else " " for c in name))
        self.sequences.append(sequence)
        self.lines.append(line)

    def finish(self) -> None:
        """Join the sequences that are written in pieces, and check the whole."""
        if any(" " in x for x in self.sequences):
            self.sequences = Spool.like(self.sequences, self._merged())
        if not any(self.sequences):
            raise InputError("the file holds no sequence; give FASTA or a table of sequences", self.path)
        # Most amino acids have a letter that is also an ambiguous base.
        if plain_share("".join(x[:100_000] for x in self.sequences[:1000])) < 0.6:
            raise InputError(_PROTEIN, self.path, self.lines[0])

    def _merged(self) -> Iterator[str]:
        overlap = find_overlap(x for x in self.sequences if " " in x)
        for x, line in zip(self.sequences, self.lines, strict=True):
            if (sequence := merged(x, overlap)) is None:
                problem = f"the file's k-mers overlap by {overlap} base(s), but these do not"
                raise InputError(f"{problem}; fix or remove the sequence", self.path, line)
            yield sequence


def read_unless_table(path: Path, on_disk: bool = False) -> Records | None:
    """Read FASTA, FASTQ or the paper's format, which their first lines tell apart from tables."""
    opening = [line[:100_000] for _, line in itertools.islice(_filled_lines(path), _OPENING_LINES)]
    for pattern, advice in _OTHER_FORMATS.items():
        if opening and re.match(pattern, opening[0]):
            raise InputError(advice, path)
    records = Records(path, Spool(), Spool(), Spool()) if on_disk else Records(path)
    # First, because a line of qualities can look like anything else.
    if _is_fastq(opening):
        return _read_fastq(path, records)
    if _holds_matrices(opening):
        raise InputError("this holds motif matrices, not sequences; give FASTA or a table of sequences", path)
    if any(line.startswith(">") for line in opening):
        return _read_fasta(path, records)
    if any((match := _PAPER_LINE.fullmatch(line)) and match[3].isalpha() for line in opening[:3]):
        return _read_paper(path, records)
    return None


def _is_fastq(opening: list[str]) -> bool:
    marked = list(itertools.dropwhile(lambda line: line[0] not in "@>", opening))
    if len(marked) < 2 or marked[0][0] != "@":
        return False
    return marked[1].isalpha() or any(line[0] == "+" for line in marked[1:3])


def _holds_matrices(opening: list[str]) -> bool:
    """MEME's and JASPAR's formats, and HOMER's, which has rows of numbers under a '>' line."""
    if len(opening) > 1 and opening[0].startswith(">") and _MATRIX_ROW.fullmatch(opening[1]):
        return True
    return any(re.match(r"MEME version|[ACGT]\s*\[", line) for line in opening)


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_lines(path, longest=_LONGEST_LINE), 1):
        if (line := line.strip()) and line[0] not in "#;":
            yield number, line


def _read_fasta(path: Path, records: Records) -> Records:
    name, first, joint = "", 0, ""
    lines: list[str] = []
    pieces: list[str] = []
    for number, line in itertools.chain(_filled_lines(path), [(0, ">")]):
        if line[0] == ">":
            if first:
                sequence = joint.join(pieces + lines)
                lines, pieces = [], []
                records.add(name, sequence, first)
            name, first = _first_word(line[1:]), number
        elif first:
            if not lines and not pieces:
                # Spaces within lines part words, and then so does a line's end.
                joint = " " if line[:100_000].split(None, 1)[1:] else ""
            lines.append(line)
            if len(lines) == _LINES_AT_ONCE:  # A chromosome's lines, kept apart, take twice its size.
                pieces.append(joint.join(lines))
                lines = []
        elif plain_share(line) > 0.9:
            raise InputError("a sequence stands before the first '>' line; give it one", path, number)
    return records


def _read_fastq(path: Path, records: Records) -> Records:
    """Qualities may be wrapped and may start with any character, so only their count says where a read ends."""
    lines = ((number, line.strip()) for number, line in enumerate(read_lines(path), 1) if line.strip())
    for number, title in lines:
        if title[0] != "@":
            if title[0] in "#;" or (not records.sequences and plain_share(title) <= 0.9):
                continue
            raise InputError("expected the '@' line of a FASTQ read; fix or remove the line", path, number)
        parts, qualities, line = [], 0, ""
        for _, line in lines:
            if line[0] in "+@":
                break
            parts.append(line)
        sequence, has_plus = "".join(parts), line.startswith("+")
        while has_plus and qualities < len(sequence) and (line := next(lines, (0, ""))[1]):
            qualities += len(line)
        if not has_plus or qualities != len(sequence):
            raise InputError(
                "this FASTQ read lacks its '+' line or one quality for each base; copy the file again if it is cut",
                path,
                number,
            )
        records.add(_first_word(title[1:]), sequence, number)
    return records


def _first_word(text: str) -> str:
    return (text.split(None, 1) or [""])[0]


def _read_paper(path: Path, records: Records) -> Records:
    labels, promised = list[str](), None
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
