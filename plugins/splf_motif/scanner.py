"""A fitted model's view of whole sequences, linker included."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from spl_framework import FloatArray, IntArray, Spool
from splf_motif.alphabet import BASES, RNA_BASES, reverse_complement
from splf_motif.linker import Linker
from splf_motif.several import SeveralBatch, parts_of
from splf_motif.windows import Shape, Track, WindowBatch

_SEQUENCES_AT_ONCE = 16384


@dataclass(frozen=True)
class Site:
    """Bases `start` to `end` of a sequence, from 0 and without the last, and their letters on the site's strand."""

    start: int
    end: int
    strand: str
    letters: str


@dataclass(frozen=True)
class Scanner:
    """Finds sites. h counts windows from the start of the searched part, which leaves the linker out."""

    shapes: tuple[Shape, ...]
    linker: Linker = field(default_factory=Linker)
    rna: bool = False

    @property
    def shape(self) -> Shape:
        return self.shapes[0]

    @property
    def has_several(self) -> bool:
        return len(self.shapes) > 1

    @property
    def bases(self) -> str:
        return RNA_BASES if self.rna else BASES

    def searched(self, x: str) -> str:
        start, end = self.linker.insert(x)
        return x[start:end]

    def batch(self, sequences: Sequence[str], labels: IntArray | None = None) -> WindowBatch | SeveralBatch:
        track = Track(self.all_searched(sequences), self.shapes)
        return SeveralBatch(self.shapes, track, labels) if self.has_several else WindowBatch(self.shape, track, labels)

    def windows(self, sequences: Sequence[str]) -> list[WindowBatch]:
        """A batch for each motif."""
        track = Track(self.all_searched(sequences), self.shapes)
        return [WindowBatch(shape, track) for shape in self.shapes]

    def tables(self, w: FloatArray) -> list[FloatArray]:
        return [shape.tables(part) for shape, part in zip(self.shapes, parts_of(self.shapes, w), strict=True)]

    def best_sites(self, tables: Sequence[FloatArray], sequences: Sequence[str]) -> tuple[IntArray, FloatArray]:
        """For each motif and sequence, the best h and its score."""
        shape = len(self.shapes), len(sequences)
        latents, scores = np.empty(shape, np.int64), np.empty(shape)
        for start in range(0, len(sequences), _SEQUENCES_AT_ONCE):
            part = slice(start, start + _SEQUENCES_AT_ONCE)
            for motif, batch in enumerate(self.windows(sequences[part])):
                latents[motif, part], scores[motif, part] = batch.best_sites(tables[motif])
        return latents, scores

    def total(self, w: FloatArray, scores: FloatArray) -> FloatArray:
        """Each sequence's score from those of its best sites. It is above 0 where the model says bound."""
        return w[-1] + np.maximum(scores, 0).sum(axis=0) if self.has_several else scores[0]

    def count_too_short(self, sequences: Sequence[str]) -> int:
        width = self.shape.core
        return sum(len(x) < width for x in self.all_searched(sequences))

    def site(self, x: str, h: int, motif: int = 0) -> Site | None:
        """None if the motif does not fit in the sequence, or if the best window is wholly masked."""
        first, last = self.linker.insert(x)
        offset, is_reverse = self.shapes[motif].locate(h)
        start, end = first + offset, first + offset + self.shapes[motif].core
        if end > last or not x[start:end].strip("NnXx"):
            return None
        return Site(start, end, "+-"[is_reverse], reverse_complement(x[start:end]) if is_reverse else x[start:end])

    def all_searched(self, sequences: Sequence[str]) -> Sequence[str]:
        return (
            Spool.like(sequences, map(self.searched, sequences)) if self.linker.head or self.linker.tail else sequences
        )
