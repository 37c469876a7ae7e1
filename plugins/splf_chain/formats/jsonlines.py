"""One JSON object a line, with ``tokens`` and ``tags``."""

import json
import re
from collections.abc import Sequence
from typing import Any

from spl_framework import FloatArray, warn
from splf_chain.formats.records import Record, TextFile, composed
from splf_chain.sentences import UNKNOWN, Origin, Sentence

_WORD_KEYS = ("tokens", "words")
_TAG_KEYS = ("tags", "ner_tags", "labels")
_DOCUMENT_KEYS = ("document", "document_id", "doc_id", "doc_key")
_NOT_PLAIN = re.compile("[^!-~]")
_UNWRITABLE = re.compile("[\t\n\r\0\ud800-\udfff]")


def looks_like(row: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*(["\'][^"\']*["\']\s*:|\}\s*$)', row))


def read(file: TextFile) -> list[Record]:
    objects = [(row, _parsed(file, row)) for row, line in enumerate(file.lines) if line.strip()]
    keys = {key for _, fields in objects for key in fields}
    key = _tag_key(file, keys)
    document_key = next((name for name in _DOCUMENT_KEYS if name in keys), "")
    records: list[Record] = []
    kept: list[str] = []  # An empty sentence stays with a neighbour, so that the output keeps its line.
    numbered = False
    for row, fields in objects:
        words = next((fields[name] for name in _WORD_KEYS if name in fields), None)
        if not isinstance(words, list) or not {str}.issuperset(map(type, words)):
            raise file.error('the line has no list of words; give it as "tokens": ["A", "cat"]', row)
        file.check_length(len(words), row)
        if not words and not fields.get(key):
            kept.append(file.saved_lines[row])
            continue
        labels = None if file.purpose == "predict" else _labels(file, row, fields.get(key), key, len(words))
        if not words:
            raise file.error("the line has tags but no words; remove it", row)
        numbered = numbered or (labels is not None and int in map(type, fields[key]))
        kept = [file.saved_lines[row]] if records else [*kept, file.saved_lines[row]]
        origin = Origin("jsonlines", kept, [len(kept) - 1], key)
        document = None if fields.get(document_key) is None else str(fields[document_key])
        records.append(
            Record(
                Sentence(tuple(words if "".join(words).isascii() else map(composed, words)), None, origin),
                labels,
                row,
                document,
            )
        )
    if numbered and file.options.tag_names is None and file.purpose == "train":
        warn(f"{file.path}: the tags are numbers; to score spans, name them in order, as in -o tag_names=O,B-PER,I-PER")
    return records


def _parsed(file: TextFile, row: int) -> dict[str, Any]:
    try:
        fields = json.loads(file.lines[row])
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too long or too deep")
        raise file.error(f"the line is not JSON ({cause}); give one whole object a line, in no array", row) from None
    if not isinstance(fields, dict):
        raise file.error("the line is not a JSON object; give one object a line, in no array", row)
    return fields


def _tag_key(file: TextFile, keys: set[str]) -> str:
    if file.column in keys:
        return file.column
    if file.column is not None and file.must_have_column and file.purpose != "predict":
        raise file.error(f"no line has the key {file.column!r}; choose among {', '.join(sorted(keys)[:12])}")
    if file.options.data_column or (file.column and "tags" not in keys and not file.column.isdigit()):
        return str(file.column)
    return next((key for key in _TAG_KEYS if key in keys), "tags")


def _labels(file: TextFile, row: int, tags: Any, key: str, n_words: int) -> tuple[str, ...]:
    if not isinstance(tags, list):
        raise file.error(f"the line has no list {key!r}; add it, or name the tags' key by column or data_column", row)
    if len(tags) != n_words:
        raise file.error(f"there are {len(tags)} tags for {n_words} tokens; give one each, null if not known", row)
    if {str}.issuperset(map(type, tags)) and "" not in tags and not _NOT_PLAIN.search("".join(tags)):
        return tuple(tags)
    return tuple(_label(file, row, tag) for tag in tags)


def _label(file: TextFile, row: int, tag: Any) -> str:
    """Hugging Face's data sets give a tag that is not known as −1 or −100."""
    if tag is None or (type(tag) is int and tag < 0):
        return UNKNOWN
    if type(tag) is int:
        names = file.options.tag_names
        if names is not None and tag >= len(names):
            raise file.error(f"tag {tag} has no name among the {len(names)} of tag_names; name them all, from 0", row)
        return str(tag) if names is None else names[tag]
    if isinstance(tag, list) and tag and not any(isinstance(each, list) for each in tag):
        return "|".join(_label(file, row, each) for each in tag)
    if not isinstance(tag, str) or not tag.strip() or _UNWRITABLE.search(tag):
        raise file.error(f"a tag is {tag!r:.40}; give a name, a whole number, or null if it is not known", row)
    return composed(tag.strip())


def retagged(origin: Origin, tags: Sequence[str], probabilities: FloatArray | None) -> list[str]:
    lines = list(origin.lines)
    fields = json.loads(lines[origin.rows[0]])
    lines[origin.rows[0]] = written(fields, str(origin.column), tags, probabilities)
    return lines


def written(fields: dict[str, Any], key: str, tags: Sequence[str], probabilities: FloatArray | None) -> str:
    numbered = all(re.fullmatch(r"0|[1-9][0-9]{0,8}", tag) for tag in tags)
    was_text = isinstance(fields.get(key), list) and any(isinstance(tag, str) for tag in fields[key])
    fields = {**fields, key: list(map(int, tags)) if numbered and not was_text else list(tags)}
    if probabilities is not None:
        fields["probabilities"] = [round(float(share), 6) for share in probabilities]
    return json.dumps(fields, ensure_ascii=False)
