"""Plain text to predict for, a sentence a line."""

import re

from splf_chain.formats.records import Record, TextFile
from splf_chain.sentences import Origin, Sentence

_OPENING, _CLOSING = '(["“‘«¿¡', ')]"”’»,;:!?'
_LOOSE = re.compile(r" [,.!?;](?: |$)")
_ATTACHED = re.compile(r"\w(?:[,;!?] |[.!?][\"”]?$)")


def read(file: TextFile) -> list[Record]:
    if file.purpose != "predict":
        raise file.error("this is plain text, which has no tags; give a token a row, with its tag after it")
    lines = [(row, line.strip()) for row, line in enumerate(file.lines) if line.strip()]
    is_raw = sum(len(_ATTACHED.findall(line)) - len(_LOOSE.findall(line)) for _, line in lines) > 0
    records = []
    for row, line in lines:
        words = line.split()
        file.check_length(len(words), row)
        if is_raw:
            words = [part for place, word in enumerate(words, 1) for part in _parts(word, place == len(words))]
        records.append(Record(Sentence(tuple(words), None, Origin("text", [])), None, row))
    return records


def _parts(chunk: str, is_last: bool) -> list[str]:
    """Punctuation comes off a word's ends. A full stop does so only at the line's end, which spares "Dr."."""
    if chunk.isalnum() or not any(map(str.isalnum, chunk)):
        return [chunk]
    start = len(chunk) - len(chunk.lstrip(_OPENING))
    end = len(chunk.rstrip(_CLOSING + "." * is_last))
    return [*chunk[:start], chunk[start:end], *re.findall(r"\.+|.", chunk[end:])]
