"""A fitted model's view of whole sequences, linker included."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from spl_framework import FloatArray, IntArray
from splf_motif.alphabet import BASES, RNA_BASES, reverse_complement
from splf_motif.linker import Linker
from splf_motif.windows import Shape, WindowBatch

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

    shape: Shape
    linker: Linker = field(default_factory=Linker)
    rna: bool = False

    @property
    def bases(self) -> str:
        return RNA_BASES if self.rna else BASES

    def searched(self, x: str) -> str:
        start, end = self.linker.insert(x)
        return x[start:end]

    def batch(self, sequences: Sequence[str], labels: IntArray | None = None) -> WindowBatch:
        return WindowBatch(self.shape, self._all_searched(sequences), labels)

    def batches(self, sequences: Sequence[str]) -> Iterator[WindowBatch]:
        for start in range(0, len(sequences), _SEQUENCES_AT_ONCE):
            yield self.batch(sequences[start : start + _SEQUENCES_AT_ONCE])

    def best_sites(self, w: FloatArray, sequences: Sequence[str]) -> tuple[IntArray, FloatArray]:
        """Each sequence's best h and its score, which is above 0 where the model says bound."""
        tables = self.shape.tables(w)
        latents, scores = zip(*(batch.best_sites(tables) for batch in self.batches(sequences)), strict=True)
        return np.concatenate(latents), np.concatenate(scores)

    def count_too_short(self, sequences: Sequence[str]) -> int:
        width = self.shape.width
        return sum(len(x) < width for x in self._all_searched(sequences))

    def site(self, x: str, h: int) -> Site | None:
        """None if the motif does not fit in the sequence, or if the best window is wholly masked."""
        first, last = self.linker.insert(x)
        offset, is_reverse = self.shape.locate(h)
        start, end = first + offset, first + offset + self.shape.width
        if end > last or not x[start:end].strip("NnXx"):
            return None
        return Site(start, end, "+-"[is_reverse], reverse_complement(x[start:end]) if is_reverse else x[start:end])

    def _all_searched(self, sequences: Sequence[str]) -> Sequence[str]:
        return [self.searched(x) for x in sequences] if self.linker.head or self.linker.tail else sequences
