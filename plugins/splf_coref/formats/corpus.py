"""Finding a corpus's files, telling their formats apart, and writing predictions."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from spl_framework import InputError, IntArray, Reading, warn
from spl_framework.files import csv_text, list_files, plain_suffix, read_lines
from splf_coref.documents import Document, Record, check_size, members
from splf_coref.formats import conll, conllu, jsonlines, pairs
from splf_coref.formats.text import TEXT_ENDINGS, character_spans, is_plain_text, read_text
from splf_coref.formats.words import doubt_about_words
from splf_coref.tokens import Habits, on_one_line

_READERS = {"conll": conll.read, "conllu": conllu.read, "pairs": pairs.read}
_WRITERS = {"conll": conll.write, "conllu": conllu.write, "jsonlines": jsonlines.write, "pairs": pairs.write}
# "conll" has no dot, for names such as .v4_gold_conll.
_ENDINGS = ("conll", ".conllu", ".jsonlines", ".jsonl", ".json", ".pairs")
_MISSING_VALUES = frozenset(("null", "none", "nil", "nan", "na", "n/a", "undefined"))

Clustered = Sequence[tuple[Document, IntArray]]


def read_corpus(
    reading: Reading, max_mentions: int, span_ends: str | None = None, find: bool = False, habits: Habits | None = None
) -> list[Record]:
    """Every document that has mentions; or, if the mentions are to be found, every document."""
    records: list[Record] = []
    predicting = reading.purpose == "predict"
    for source in reading.sources:
        if source.label is not None:
            raise InputError("coref takes its labels from the files; give the path without LABEL=", source.path)
        found, doubts = [], []
        for path in _corpus_files(source.path, predicting):
            for record in _read_file(path, source.path, span_ends, habits if predicting else None):
                check_size(len(record.document.mentions), max_mentions, path, record.line)
                if record.entities is None and not predicting:
                    raise InputError(f"the entities are not given; label them to {reading.purpose}", path, record.line)
                found.append(record)
                if record.document.mentions and (doubt := doubt_about_words(record.document)):
                    doubts.append(f"{path}, line {record.line}: {doubt}")
        if doubts:
            warn(doubts[0] + (f" ({len(doubts)} documents are in doubt)" if doubts[1:] else ""))
        if not any(each.mentions or not each.marked for each, _, _ in found) and not (find and predicting):
            advice = ", or have them found with -o mentions=predicted" if predicting else ""
            raise InputError(f"no mention is marked; mark them first{advice}", source.path)
        records.extend(found)
    if len({record.document.pairs is None for record in records}) > 1:
        raise InputError("the data mixes text with pair features; give one kind", reading.sources[0].path)
    return records if find else _with_mentions(records)


def _read_file(path: Path, source: Path, span_ends: str | None, habits: Habits | None) -> Iterable[Record]:
    """Raw text is read only if there are habits to cut it by."""
    if habits is None or not is_plain_text(path):
        return read_records(read_lines(path), path, span_ends, habits)
    name = Path(path.name) if path == source else path.relative_to(source)
    record = read_text(path, re.sub(r"(?i)(\.txt|\.text|\.md)?(\.gz)?$", "", name.as_posix()), habits)
    if path == source and not record.document.tokens:
        raise InputError("the file is empty; give at least one document", path)
    return [record]


def _corpus_files(path: Path, predicting: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = list_files(path)
    chosen = [file for file in files if plain_suffix(file).endswith(_ENDINGS)]
    if predicting and not chosen:
        texts = [file for file in files if plain_suffix(file) in TEXT_ENDINGS]
        chosen = [file for file in texts if file.name.lower().partition(".")[0] not in ("readme", "license", "licence")]
    others = [file for file in sorted({*files} - {*chosen}) if not file.name.lower().startswith(("readme", "licen"))]
    if not chosen:
        endings = ".txt, " * predicting + ".conll, .conllu, .jsonlines or .pairs"
        raise InputError(f"the folder has no {endings} file; name the files instead", path)
    if others:
        warn(f"{path}: passed over {len(others)} file(s) with other endings, such as {others[0].name}")
    return chosen


def read_records(
    lines: Iterable[str], path: Path, span_ends: str | None = None, habits: Habits | None = None
) -> Iterator[Record]:
    """Read one file, whose first line that is not a comment tells its format."""
    lines = _without_missing_values(lines, path)
    opening: list[str] = []
    for line in lines:
        opening.append(line)
        text = line.strip()
        if conll.BEGIN.match(text) or (text and not text.startswith("#")):
            format, lines = _format_of(text, path, len(opening)), itertools.chain(opening, lines)
            return (
                jsonlines.read(lines, path, span_ends, habits)
                if format == "jsonlines"
                else _READERS[format](lines, path)
            )
    raise InputError("the file is empty; give at least one document", path)


def _without_missing_values(lines: Iterable[str], path: Path) -> Iterator[str]:
    """Blank the lines such as "null" that an exporter prints between documents. Among rows, one may be a word."""
    first, skipped, in_document, after_row = "", 0, False, False
    for number, line in enumerate(lines, 1):
        if in_document and "#" not in line:
            yield line
            continue
        text = line.strip()
        if text.startswith("#"):
            in_document = bool(conll.BEGIN.match(text)) or (in_document and not conll.END.match(text))
        elif not in_document and not after_row and text.lower() in _MISSING_VALUES:
            first, skipped, line = first or f"{text!r} on line {number}", skipped + 1, ""
        after_row = text[:1].isdigit()
        yield line
    if skipped:
        warn(f"{path}: passed over {skipped} line(s) that hold only a missing value, such as {first}")


def _format_of(text: str, path: Path, line: int) -> str:
    if conll.BEGIN.match(text):
        return "conll"
    if text.startswith("{"):
        return "jsonlines"
    for start, what in (("[", "a JSON array"), ("```", "a Markdown fence"), ("//", "a // comment")):
        if text.startswith(start):
            raise InputError(f"this line starts {what}; give only the documents, in JSON one object a line", path, line)
    if pairs.LOOKS_LIKE.match(text) and (len(text.split("\t")) != 10 or "#" in text.split("\t")[-1]):
        return "pairs"
    if text[0].isdigit() and len(text.split()) >= 10:
        return "conllu"
    raise InputError(
        "this line starts no format that coref reads; give CoNLL-2012 (from '#begin document'), CoNLL-U, "
        "jsonlines (one object a line) or pair features ('+1 index:value ... # document mention1 mention2'); "
        "plain text is for predict only, in a .txt file",
        path,
        line,
    )


def _with_mentions(records: list[Record]) -> list[Record]:
    kept: list[Record] = []
    leading: list[Document] = []
    for record in records:
        if record.document.mentions or not record.document.marked:
            kept.append(record)
        else:
            (kept[-1].document.after if kept else leading).append(record.document)
    if kept:
        kept[0].document.before = leading
    return kept


def write_corpus(clustered: Clustered, format: str | None) -> str:
    """The documents with these entities, in the named format or else in the one that they came in."""
    formats = sorted({"jsonlines" if document.format == "text" else document.format for document, _ in clustered})
    if format is None and len(formats) != 1:
        raise InputError(f"the data mixes {' and '.join(formats)}; choose the output's format with --format")
    everything = [
        (each, entities if each is document else np.empty(0, np.int32))
        for document, entities in clustered
        for each in (*document.before, document, *document.after)
    ]
    return "".join(line + "\n" for line in _WRITERS[format or formats[0]](everything))


def mention_table(clustered: Clustered) -> str:
    rows = []
    for document, entities in clustered:
        numbers = {index: number for number, entity in enumerate(members(entities)) for index in entity}
        own = [
            {"document": document.name, "start": m.start, "end": m.end, "text": document.text(i), "entity": numbers[i]}
            for i, m in enumerate(document.mentions)
        ]
        if document.source is not None:
            for row, (start, end) in zip(own, character_spans(document), strict=True):
                row.update(text=on_one_line(document.source[start:end]), start_char=start, end_char=end)
        rows += own
    return csv_text(rows)
