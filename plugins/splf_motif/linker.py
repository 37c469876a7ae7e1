"""The constant ends that array probes and selection libraries carry."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from splf_motif.alphabet import decode, encode

Item = TypeVar("Item")

_SHORTEST = 10
_SHARE = 0.8
_FEWEST_SEQUENCES = 5
_MOST_SEQUENCES = 1000


@dataclass(frozen=True)
class Linker:
    """The bases that nearly all sequences begin with and end with. Either may be empty."""

    head: str = ""
    tail: str = ""

    def insert(self, sequence: str) -> tuple[int, int]:
        """The bounds of the part between the ends, for those ends that this sequence has."""
        start, end = 0, len(sequence)
        if self.head and _matches(sequence[: len(self.head)], self.head):
            start = len(self.head)
        if self.tail and _matches(sequence[start:][-len(self.tail) :], self.tail):
            end -= len(self.tail)
        return start, end


def find_linker(sequences: Sequence[str]) -> Linker:
    # Copies of one sequence agree everywhere, and say nothing of a linker.
    distinct = sorted({decode(encode(sequence)) for sequence in thinned(sequences, _MOST_SEQUENCES)})
    if len(distinct) < _FEWEST_SEQUENCES:
        return Linker()
    head = _shared_start(distinct)
    return Linker(head, _shared_start([sequence[len(head) :][::-1] for sequence in distinct])[::-1])


def thinned(sequences: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many sequences, taken evenly, since files are often sorted."""
    if len(sequences) <= most:
        return sequences
    return [sequences[i * len(sequences) // most] for i in range(most)]


def _shared_start(sequences: Sequence[str]) -> str:
    shared = []
    for place in range(max(map(len, sequences))):
        letter, count = Counter(sequence[place : place + 1] for sequence in sequences).most_common(1)[0]
        if not letter or count < _SHARE * len(sequences):
            break
        shared.append(letter)
    return "".join(shared) if len(shared) >= _SHORTEST else ""


def _matches(part: str, end: str) -> bool:
    """A tenth of the bases may differ, as they do in sequenced reads."""
    if part == end:
        return True
    return len(part) == len(end) and 10 * int((encode(part) != encode(end)).sum()) <= len(end)
