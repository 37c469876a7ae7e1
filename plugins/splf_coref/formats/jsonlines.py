"""The layout of e2e-coref: one JSON object a document, with token positions counted across its sentences."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spl_framework import InputError, IntArray
from splf_coref.documents import Document, Mention, Record, Token, members
from splf_coref.formats.brackets import ordered_mentions
from splf_coref.formats.rows import given

_ANSWER_KEYS = ("clusters", "predicted_clusters")


def read(lines: Iterable[str], path: Path) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                fields = json.loads(line)
                # JSON can spell half of a surrogate pair, which no output could hold.
                json.dumps(fields, ensure_ascii=False).encode()
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", type(error).__name__)
                raise InputError(f"this is not JSON ({cause}); give one whole document a line", path, number) from None
            yield _document(fields, path, number)


def _document(fields: Any, path: Path, line: int) -> Record:
    if not isinstance(fields, dict) or not _is_nested(fields.get("sentences"), 2, str):
        raise InputError('there is no list of "sentences"; give each sentence as a list of words', path, line)
    tokens = [Token(word, number) for number, words in enumerate(fields["sentences"]) for word in words]
    for key, attribute in (("speakers", "speaker"), ("pos", "tag")):
        if _is_nested(fields.get(key), 2, str) and sum(map(len, fields[key])) == len(tokens):
            for token, value in zip(tokens, itertools.chain.from_iterable(fields[key]), strict=True):
                setattr(token, attribute, given(value))
    labelled = bool(fields.get("clusters")) or "mentions" not in fields
    clusters: Any = fields.get("clusters") if labelled else [fields["mentions"]]
    if not _is_nested(clusters, 2, list):
        raise InputError(
            'there is no list of "clusters"; give each as a list of [first, last] token positions, '
            'or give such a list as "mentions" to predict',
            path,
            line,
        )
    spans = [[_mention(span, len(tokens), path, line) for span in cluster] for cluster in clusters]
    mentions, entities = ordered_mentions(spans, path, line)
    layout = {key: value for key, value in fields.items() if key not in _ANSWER_KEYS}
    name = str(fields.get("doc_key", f"{path.name.split('.')[0]}_{line}"))
    return Record(Document(name, tokens, mentions, "jsonlines", layout), entities if labelled else None, line)


def _is_nested(value: Any, depth: int, kind: type) -> bool:
    if depth == 0:
        return type(value) is kind
    return isinstance(value, list) and all(_is_nested(item, depth - 1, kind) for item in value)


def _mention(span: list[Any], length: int, path: Path, line: int) -> Mention:
    whole = all(type(end) is int or (type(end) is float and end.is_integer()) for end in span)
    if len(span) != 2 or not whole or not 0 <= span[0] <= span[1] < length:
        raise InputError(
            f"{str(span)[:40]} is not a span of the document's {length} tokens; "
            "give [first, last] as whole numbers, counted from 0 with both ends included",
            path,
            line,
        )
    return Mention(((int(span[0]), int(span[1])),))


def write(clustered: Iterable[tuple[Document, IntArray]]) -> Iterator[str]:
    for document, entities in clustered:
        fields = document.layout if document.format == "jsonlines" else _new_layout(document)
        spans = [[mention.start, mention.end] for mention in document.mentions]
        clusters = [[spans[index] for index in entity] for entity in members(entities)]
        yield json.dumps({**fields, "clusters": clusters}, ensure_ascii=False)


def _new_layout(document: Document) -> dict[str, Any]:
    sentences = [list(tokens) for _, tokens in itertools.groupby(document.tokens, key=lambda token: token.sentence)]
    return {
        "doc_key": document.name,
        "sentences": [[token.word for token in tokens] for tokens in sentences],
        "speakers": [[token.speaker or "-" for token in tokens] for tokens in sentences],
    }
