"""Bases as numbers: A, C, G and T are 0 to 3, and every other nucleotide letter is `UNKNOWN`."""

from collections.abc import Sequence

import numpy as np

from spl_framework import InputError, IntArray

BOUND, CONTROL = "bound", "control"
BASES, RNA_BASES = "ACGT", "ACGU"
AMBIGUOUS = "NRYSWKMBDHVX"
UNKNOWN = 4
N_CODES = 5

_LETTERS = BASES + "U" + AMBIGUOUS
_CODES = dict(zip(_LETTERS, [0, 1, 2, 3, 3] + [UNKNOWN] * len(AMBIGUOUS), strict=True))
INVALID = 255
_ENCODING = bytes(_CODES.get(chr(byte).upper(), INVALID) for byte in range(256))
ENCODING = np.frombuffer(_ENCODING, np.uint8)
_DECODING = bytes.maketrans(bytes(range(N_CODES)), b"ACGTN")
_COMPLEMENTS = str.maketrans("ACGTURYKMBDHVacgturykmbdhv", "TGCAAYRMKVHDBtgcaayrmkvhdb")


def foreign_letter(text: str) -> str | None:
    """The first character that is not a nucleotide letter."""
    place = _translated(text).find(INVALID)
    return None if place < 0 else text[place]


def plain_share(text: str) -> float:
    """The share of A, C, G, T, U and masked letters, which tells DNA from protein and from words."""
    return 1 - len(text.encode("ascii", "replace").translate(None, b"ACGTUNXacgtunx")) / max(len(text), 1)


def is_rna(sequences: Sequence[str]) -> bool:
    """Whether more sequences are written with U than with T. Each has one vote, so a stray letter decides nothing."""
    excess = (x.count("U") + x.count("u") - x.count("T") - x.count("t") for x in sequences)
    return sum((more > 0) - (more < 0) for more in excess) > 0


def encode(text: str) -> IntArray:
    codes = _translated(text)
    if INVALID in codes:
        raise InputError(f"a sequence holds {foreign_letter(text)!r}, which is not a nucleotide; give DNA or RNA")
    return np.frombuffer(codes, np.uint8)


def decode(codes: IntArray) -> str:
    return codes.tobytes().translate(_DECODING).decode()


def join(sequences: Sequence[str]) -> tuple[IntArray, IntArray]:
    """All the codes, end to end, and the bounds: sequence i is ``codes[bounds[i] : bounds[i + 1]]``."""
    return encode("".join(sequences)), np.cumsum([0, *map(len, sequences)], dtype=np.int64)


def reverse_complement(text: str) -> str:
    return text.translate(_COMPLEMENTS)[::-1]


def _translated(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_ENCODING)
