"""Plain text: telling it from a corpus file, reading it, and getting it back from a corpus's documents."""

import dataclasses
import itertools
import re
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework import InputError, IntArray
from spl_framework.files import plain_suffix, read_bytes, read_lines
from splf_coref.documents import Document, Record
from splf_coref.formats import conll, pairs
from splf_coref.formats.rows import ROW_ID, is_word
from splf_coref.tokens import Habits, detokenise, tokenise

TEXT_ENDINGS = (".txt", ".text", ".md")
MAX_BYTES = 20_000_000
_LINES_TO_JUDGE = 200
_JSON = re.compile(r'[\[\s]*\{\s*("|$)|\[[\[\s]*$|\[\s*\[(?![^\W\d])')
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\{\\rtf|%PDF|<!doctype|<html|<\?xml)", re.IGNORECASE)
_UD_COMMENT = re.compile(r"#\s*(newdoc|sent_id|global\.\w+)\b")
_COREFERENCE_CELL = re.compile(r"[-_]|(\(\d+\)?\|?|\d+\)\|?)++")


def is_plain_text(path: Path) -> bool:
    """Whether a file is named as text may be, and is not a corpus, not even a damaged one."""
    if plain_suffix(path) not in ("", *TEXT_ENDINGS):
        return False
    every: Any = read_lines(path, longest=MAX_BYTES)
    with closing(every):
        lines = list(itertools.islice(filter(None, map(str.strip, every)), _LINES_TO_JUDGE))
    rows = [line for line in lines if not line.startswith("#")]
    if any(conll.BEGIN.match(line) or _UD_COMMENT.match(line) for line in lines) or (rows and _JSON.match(rows[0])):
        return False
    return 2 * sum(map(_is_row, rows)) <= len(rows)


def _is_row(line: str) -> bool:
    cells = line[:2000].split()
    if line.startswith('{"') or (pairs.LOOKS_LIKE.match(line) and re.search(r" \d+:[-\d.]+( |$)|#( \S+){3}$", line)):
        return True
    if len(cells) == 10 and ROW_ID.fullmatch(cells[0]) and (cells[6].isdigit() or cells[6] == "_"):
        return True
    if cells[-1] == "-" and len(cells) > 3 and cells[-2] not in "-_*" and not re.search(r"[\d\t]", line):
        return False  # Verse and dialogue may end on a dash.
    return line.count("\t") >= 3 or (2 <= len(cells) <= 20 and bool(_COREFERENCE_CELL.fullmatch(cells[-1])))


def read_text(path: Path, name: str, habits: Habits) -> Record:
    content = read_bytes(path, MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"the text is over the limit of {MAX_BYTES:,} bytes; split it", path)
    if markup := _MARKUP.match(content):
        raise InputError(f"this starts as {markup[1].decode()!r}, so it is not prose; save it as plain text", path)
    try:
        # Line endings and a byte-order mark stay, since offsets count them.
        return raw_record(content.decode(), name, habits)
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; check the file, or save it as UTF-8", path) from None


def raw_record(text: str, name: str, habits: Habits, line: int = 1) -> Record:
    tokens, offsets = tokenise(text, habits)
    return Record(Document(name, tokens, [], "text", marked=False, source=text, offsets=offsets), None, line)


def as_raw(document: Document, habits: Habits) -> Record:
    """The document as if only its text had been given."""
    source = with_source(document).source
    assert source is not None
    return raw_record(source, document.name, habits)


def with_source(document: Document) -> Document:
    """The document with a text and offsets: its own, its ``# text`` lines, or else its words joined."""
    if document.source is not None:
        return document
    if document.pairs is not None:
        raise InputError("pair features have no text; give a corpus with words")
    source, offsets = (document.format == "conllu" and _stated_text(document)) or detokenise(document.tokens)
    return dataclasses.replace(document, source=source, offsets=offsets)


def _stated_text(document: Document) -> tuple[str, IntArray] | None:
    """None if a sentence has no text, or one that does not spell its words."""
    source, gap, at = "", "", 0
    offsets = np.zeros((len(document.tokens), 2), np.int64)
    whole, last_part = (0, 0), 0  # The latest multiword token, such as "don't" or "du".
    for line, token in document.layout:
        if re.match(r"#\s*newpar\b", line) and source:
            gap = "\n\n"
        elif stated := re.match(r"#\s*text\s*=(.*)", line):
            source, gap, at, last_part = source + gap + stated[1].strip(), " ", len(source + gap), 0
        elif line[:1].isdigit():
            number, word = line.split("\t")[:2]
            if "." in number:
                span = at, at
            elif is_word(number) and int(number) <= last_part:
                start = source.find(word, at, whole[1])
                span = whole if start < 0 else (start, start + len(word))
                at = whole[1] if int(number) == last_part else at if start < 0 else span[1]
            elif (start := source.find(word, at)) < 0 or source[at:start].strip():
                return None
            elif is_word(number):
                span = start, (at := start + len(word))
            else:
                span = whole = start, start + len(word)
                last_part = int(number.partition("-")[2])
            if token is not None:
                offsets[token] = span
    return source, offsets


def character_spans(document: Document) -> list[tuple[int, int]]:
    """Each mention's (start, stop) in the source."""
    assert document.offsets is not None
    starts, stops = document.offsets.T.tolist()
    return [(starts[mention.start], stops[mention.end]) for mention in document.mentions]
