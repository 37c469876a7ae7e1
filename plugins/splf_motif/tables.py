"""Tables of sequences, with labels or with the intensities of a binding array."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from spl_framework import InputError, warn
from spl_framework.files import Table, TableRow, read_table
from splf_motif.alphabet import BOUND, CONTROL, plain_share
from splf_motif.kmers import find_overlap, read_kmer_lines
from splf_motif.labels import meaning
from splf_motif.options import MotifOptions
from splf_motif.records import Records

_SEQUENCE = ("sequence", "seq", "sequences", "probe sequence", "dna", "rna")
_NAME = ("name", "id", "event id", "sequence name", "sequence id", "seq id", "probe id", "probe")
_LABEL = ("label", "labels", "bound", "class", "y", "target")
_INTENSITY = ("intensity", "signal", "signal mean", "mean signal intensity")
_SAMPLED_ROWS = 200
# What a row of units or totals has in the column of sequences. "nt", "DNA" and "Sum" are all IUPAC letters.
_NO_SEQUENCE = re.compile(r"\W*(nt|bp|bases|[DR]NA|sums?|(grand )?totals?|mean|average|median)?\W*", re.IGNORECASE)
_GROUPED_DIGITS = re.compile(r"[+\-−]?\d[\d.,'\s]*")


def read_sequence_table(path: Path, options: MotifOptions, with_labels: bool) -> Records:
    table = read_kmer_lines(path) or _with_kmers_joined(read_table(path, _SEQUENCE))
    columns = _Columns(table, list(table.rest))
    records = Records(path)
    outcome = columns.outcome(options) if with_labels else None
    name = columns.name(outcome)
    for row in columns.rows:
        records.add("" if name is None else row.cells[name], row.cells[columns.sequence], row.line)
    if outcome is not None and columns.holds_intensities(outcome):
        records.labels = _brightest(table, columns.rows, outcome, options.positives)
        records.is_array = True
    elif outcome is not None:
        records.labels = [row.cells[outcome] for row in columns.rows]
    return records


def _with_kmers_joined(table: Table) -> Table:
    """Where the table's separator also parts a sequence's k-mers, make one cell of them."""
    rows = [table.first, *table.rest]
    sampled = (rows[1:] or rows)[:_SAMPLED_ROWS]
    columns = zip(*(row.cells for row in sampled), strict=True)
    pieces = [column for column, cells in enumerate(columns) if _holds_words(cells)]
    if len(pieces) >= 3 and table.column(*_SEQUENCE) is None:
        start, end = pieces[0], pieces[-1] + 1
        while end < len(table.first.cells) and all(_base_share(row.cells[end]) >= 0.9 for row in sampled):
            end += 1  # Columns that only the longer sequences fill.
        if find_overlap(" ".join(row.cells[start:end]) for row in sampled):
            rows = [
                TableRow(row.line, [*row.cells[:start], " ".join(row.cells[start:end]), *row.cells[end:]])
                for row in rows
            ]
        elif len({len(sampled[0].cells[column]) for column in pieces[:-1]}) == 1:
            raise InputError(
                f"{len(pieces)} columns hold pieces of sequence that do not overlap; "
                "join them, or put the header 'sequence' above the one to read",
                table.path,
            )
    return replace(table, first=rows[0], rest=iter(rows[1:]))


def _holds_words(cells: Sequence[str]) -> bool:
    """Of three bases or more, which single alleles and NA are not."""
    words = [cell for cell in cells if len(cell) >= 3 and cell.lower() != "nan"]
    return 2 * len(words) > len(cells) and _base_share("".join(words)) >= 0.9


def _base_share(text: str) -> float:
    return plain_share("".join(text.split()))


class _Columns:
    """Finds what each column holds, by its header if it has a known one and otherwise by its cells."""

    def __init__(self, table: Table, rest: list[TableRow]) -> None:
        self.table = table
        sampled = rest[:: len(rest) // _SAMPLED_ROWS + 1] or [table.first]
        self.cells = list(zip(*(row.cells for row in sampled), strict=True))
        named = table.column(*_SEQUENCE)
        self.sequence = self._most_like_dna() if named is None else named
        self.has_header = named is not None or self._starts_with_header()
        self.rows = self._samples(rest if self.has_header else [table.first, *rest])
        self.others = [column for column in range(len(self.cells)) if column != self.sequence]

    def outcome(self, options: MotifOptions) -> int | None:
        """The column of labels or intensities, if there is one."""
        if options.column is not None:
            return self._chosen(options.column)
        label, intensity = self._named(_LABEL), self._named(_INTENSITY)
        if intensity is not None and (options.positives or label is None):
            return intensity
        if label is not None:
            return label
        others = [column for column in self.others if column != self._named(_NAME)]
        numbers = [column for column in others if self.holds_intensities(column)]
        labels = [column for column in others if column not in numbers and self._holds_labels(column)]
        if numbers and (options.positives or not labels):
            nearest = min(numbers, key=lambda column: (abs(column - self.sequence), -column))
            if len(numbers) > 1:
                warn(f"{self.table.path}: column {nearest + 1} is taken as the intensity; -o column=N picks another")
            return nearest
        if len(labels) > 1:
            raise InputError(
                f"columns {labels[0] + 1} and {labels[1] + 1} could both be the labels; pick one with -o column=N",
                self.table.path,
            )
        return labels[0] if labels else None

    def name(self, outcome: int | None) -> int | None:
        if (named := self._named(_NAME)) is not None:
            return named
        texts = (column for column in self.others if column != outcome and not self._holds_numbers(column))
        return next((column for column in texts if 2 * len(set(self.cells[column])) > len(self.cells[column])), None)

    def holds_intensities(self, column: int) -> bool:
        if not self._holds_numbers(column):
            return False
        values = {row.cells[column] for row in self.rows}
        return len(values) > 100 or sum(_is_numeric(value) and not meaning(value) for value in values) > 2

    def _samples(self, rows: list[TableRow]) -> list[TableRow]:
        """The rows less any units under the header, and any totals at the foot."""
        end = len(rows)
        while end and _NO_SEQUENCE.fullmatch(rows[end - 1].cells[self.sequence]):
            end -= 1
        if not end:
            raise InputError(
                f"column {self.sequence + 1} holds no sequence; fill it, or put the header 'sequence' above another",
                self.table.path,
            )
        top = rows[0].cells
        is_data = any(_is_numeric(cell) or meaning(cell) for cell in top)
        start = int(self.has_header and not is_data and _NO_SEQUENCE.fullmatch(top[self.sequence]) is not None)
        if others := rows[:start] + rows[end:]:
            warn(
                f"{self.table.path}: passed over {len(others):,} row(s) without a sequence, as units or totals, "
                f"such as line {others[0].line}"
            )
        return rows[start:end]

    def _starts_with_header(self) -> bool:
        cells = self.table.first.cells
        if not cells[self.sequence] or _base_share(cells[self.sequence]) >= 0.8:
            return False
        # A number beside a word is a damaged row of data. Numbers alone are how pandas names columns.
        return _is_numeric(cells[self.sequence]) or not any(map(_is_numeric, cells))

    def _holds_numbers(self, column: int) -> bool:
        return 2 * sum(map(_is_numeric, self.cells[column])) > len(self.cells[column])

    def _holds_labels(self, column: int) -> bool:
        values = {row.cells[column] for row in self.rows}
        if len(values) > 10:
            return False
        return any(map(meaning, values)) or 2 <= len(values - {""}) <= len(self.rows) / 2

    def _named(self, names: Sequence[str]) -> int | None:
        column = self.table.column(*names) if self.has_header else None
        return None if column == self.sequence else column

    def _chosen(self, choice: str) -> int:
        column = self._named([choice])
        if column is None:
            column = {str(other + 1): other for other in self.others}.get(choice)
        if column is None:
            raise InputError(
                f"the table has no column {choice!r} beside its sequences; give -o column a header or a number from 1",
                self.table.path,
            )
        return column

    def _most_like_dna(self) -> int:
        texts = ["".join(cells) for cells in self.cells]
        sizes = [len(text) * (_base_share(text) >= 0.7) / len(self.cells[0]) for text in texts]
        if max(sizes) < 3:
            raise InputError(
                "found no DNA or RNA sequences (protein and motif matrices are not read); "
                "give FASTA, a table with a column of sequences, or peaks as BED with -o genome=FASTA",
                self.table.path,
            )
        if sum(size >= max(10, max(sizes) / 2) for size in sizes) > 1:
            raise InputError("two columns hold sequences; put the header 'sequence' above one", self.table.path)
        return sizes.index(max(sizes))


def _is_numeric(cell: str) -> bool:
    """Thousands marks count, so that such a column is refused as intensities and not taken for names."""
    return Table.is_number(cell) or _GROUPED_DIGITS.fullmatch(cell) is not None


def _brightest(table: Table, rows: Sequence[TableRow], column: int, positives: int | None) -> list[str]:
    if positives is None:
        raise InputError(
            f"column {column + 1} holds intensities, not labels; say how many of the brightest probes are bound, "
            "as in -o positives=500, or label the whole file, as in bound=PATH",
            table.path,
        )
    if positives >= len(rows):
        raise InputError(f"positives={positives} leaves no control among {len(rows):,} probes; lower it", table.path)
    intensities = np.array([table.number(row, column) for row in rows])
    labels = [CONTROL] * len(rows)
    for place in np.argsort(-intensities, kind="stable")[:positives]:
        labels[place] = BOUND
    return labels
