"""Finding the files, and telling their formats apart."""

import itertools
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from spl_framework import InputError, Reading, Sample, warn
from spl_framework.files import list_files, plain_suffix, read_lines
from splf_chain.formats import columns, conllu, crfsuite, jsonlines, text
from splf_chain.formats.labels import settle_labels
from splf_chain.formats.options import ReadingOptions
from splf_chain.formats.records import Record, TextFile
from splf_chain.sentences import UNKNOWN, Layout

_READERS = {
    "columns": columns.read,
    "conllu": conllu.read,
    "crfsuite": crfsuite.read,
    "jsonlines": jsonlines.read,
    "text": text.read,
}
_BY_SUFFIX: dict[str, Layout] = {
    ".conllu": "conllu",
    ".crfsuite": "crfsuite",
    **dict.fromkeys((".jsonl", ".jsonlines", ".ndjson", ".json"), "jsonlines"),
}
_SUFFIXES = (*_BY_SUFFIX, ".txt", ".tsv", ".conll", ".bio", ".iob", ".iob2", ".bmes", ".train", ".dev", ".test")
_OPENING_LINES = 2000
_LONG_SENTENCE = 1000
_TAG_SHAPED = re.compile(r"[A-Z][A-Z$|]*|[BIESLU]-.+|[\W_]+")


def read_sentences(reading: Reading, options: ReadingOptions, known_tags: Collection[str] = ()) -> list[Sample]:
    """``known_tags`` are those of a fitted task. They tell a column of its tags from any other."""
    samples: list[Sample] = []
    known_tags = () if reading.purpose == "train" else known_tags
    for source in reading.sources:
        if source.label is not None:
            raise InputError("chain takes its tags from the files; give the path without LABEL=", source.path)
        for path in _files(source.path):
            name = str(path)
            samples += [
                Sample(
                    record.sentence,
                    record.labels,
                    record.weight,
                    f"{path.name}:{record.row + 1}",
                    None if record.document is None else (name, record.document),
                )
                for record in read_records(TextFile(path, list(read_lines(path)), reading.purpose, options, known_tags))
            ]
    first = reading.sources[0].path
    if len({sample.x.attributes is None for sample in samples}) > 1:
        raise InputError("the data mixes words with CRFsuite's attributes; give one kind", first)
    if reading.purpose != "predict" and all(cell == UNKNOWN for sample in samples for cell in sample.y):
        raise InputError("no token has a tag; tag some, or say where the tags are by column", first)
    if len({sample.group for sample in samples}) == 1:  # One document could not be cut into folds.
        for sample in samples:
            sample.group = None
    return samples


def read_records(file: TextFile) -> list[Record]:
    records = _READERS[file.options.layout or _layout(file)](file)
    if not records:
        raise file.error("the file has no sentences; give at least one")
    if len(records) == 1 and len(records[0].sentence) > _LONG_SENTENCE:
        warn(f"{file.path}: its {len(records[0].sentence):,} tokens are read as one sentence, for nothing parts them")
    if file.purpose != "predict":
        settle_labels(file, records)
    return records


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in list_files(path) if not file.name.lower().startswith(("readme", "licen"))]
    chosen = [file for file in files if plain_suffix(file) in _SUFFIXES]
    if not chosen:
        raise InputError("the folder has no file such as .conllu, .conll, .txt or .jsonl; name the files instead", path)
    if others := sorted({*files} - {*chosen}):
        warn(f"{path}: passed over {len(others)} file(s) with other endings, such as {others[0].name}")
    return chosen


def _layout(file: TextFile) -> Layout:
    suffix = plain_suffix(file.path)
    filled = (line for line in file.lines if line.strip() and not line.startswith(("#", "@weight:")))
    rows = list(itertools.islice(filled, _OPENING_LINES))
    if not rows:
        return "text" if file.purpose == "predict" and any(map(str.strip, file.lines)) else "columns"
    if jsonlines.looks_like(rows[0]) or (rows[0].strip() in "[{" and jsonlines.looks_like("".join(rows[:3]))):
        return "jsonlines"
    if conllu.looks_like(rows[0]):
        return "conllu"
    if rows[0].startswith("```"):
        raise file.error("the file starts with a Markdown fence; remove the lines of ```")
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if crfsuite.looks_like(rows[:200]):
        return "crfsuite"
    for mark, name in ((",", "commas"), (";", "semicolons")):
        parted = sum(mark in row and "\t" not in row and (suffix == ".csv" or " " not in row.strip()) for row in rows)
        if 2 * parted > len(rows):
            raise file.error(f"the columns seem to be parted by {name}; save the file with tabs between them")
    return "text" if _is_text(file, rows) else "columns"


def _is_text(file: TextFile, rows: list[str]) -> bool:
    """Lines of text differ in length. Where they happen not to, the last words decide."""
    if any(row.startswith(columns.DOCUMENT_START) for row in rows):
        return False
    cells, tabbed = columns.split_rows(rows)
    width, count = Counter(map(len, cells)).most_common(1)[0]
    if tabbed:
        return False
    if file.purpose != "predict":
        return 2 * count < len(rows)
    if width == 1:
        return count < len(rows) and count < 0.95 * len(rows)
    ends = [row[-1] for row in cells]
    wordy = [end for end in ends if any(map(str.isalnum, end))] or ends
    if set(wordy) == {UNKNOWN}:  # Questions, or words that wait for their tags.
        return not (width == 2 and count == len(rows))
    tagged = columns.are_tags(wordy, file) or 2 * sum(map(bool, map(_TAG_SHAPED.fullmatch, wordy))) > len(wordy)
    if not tagged or not any(map(str.isalnum, "".join(wordy))) or count < 0.8 * len(rows):
        if count == len(rows) >= 20 and len(set(ends)) > 1:
            raise file.error(f"every line has {width} words, as text or as columns; set layout=text or layout=columns")
        return True
    return len(rows) == 1 and width > 2
