"""One JSON object a document, in the layouts of e2e-coref, its BERT successors, fastcoref, wl-coref and PreCo."""

import bisect
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spl_framework import InputError, IntArray, warn
from splf_coref.chains import NamedText
from splf_coref.documents import Document, Mention, Record, Token, members
from splf_coref.formats.brackets import ordered_mentions
from splf_coref.formats.rows import given
from splf_coref.formats.text import raw_record
from splf_coref.formats.words import is_whole, join_pieces
from splf_coref.tokens import Habits

_WORD_KEYS = ("sentences", "cased_words", "tokens")
_CLUSTER_KEYS = ("clusters", "mention_clusters", "span_clusters")
_ANSWER_KEYS = (*_CLUSTER_KEYS, "predicted_clusters", "word_clusters", "clusters_strings")
_STOPS = frozenset(".,;:!?。，、！？")
_WHOLE_MENTIONS = ("he", "she", "him", "it", "they", "them")


class _Layout(NamedTuple):
    """The fields to give back, the key for the clusters, and each mention's span as the file spells it.

    The rest spells found mentions: each word's first and last entry, and each sentence's first if spans count from it.
    """

    fields: dict[str, Any]
    key: str
    spans: list[list[int]]
    extents: Sequence[tuple[int, int]] = ()
    sentence_starts: list[int] | None = None
    exclusive: bool = False

    def spelled(self, mention: Mention) -> list[int]:
        first, last = self.extents[mention.start][0], self.extents[mention.end][1] + self.exclusive
        if self.sentence_starts is None:
            return [first, last]
        sentence = bisect.bisect_right(self.sentence_starts, first) - 1
        return [sentence, first - self.sentence_starts[sentence], last - self.sentence_starts[sentence]]


def read(
    lines: Iterable[str], path: Path, span_ends: str | None = None, habits: Habits | None = None
) -> Iterator[Record]:
    """With habits, a line may be raw text, or words with no mentions."""
    documents = []
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                fields = json.loads(line)
                # JSON can spell half of a surrogate pair, which no output could hold.
                json.dumps(fields, ensure_ascii=False).encode()
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", type(error).__name__)
                raise InputError(f"this is not JSON ({cause}); give one whole document a line", path, number) from None
            if habits is not None and _is_raw(fields):
                if not isinstance(fields.get("text"), str):
                    raise InputError('the object has no "text"; give it as a string, or give "sentences"', path, number)
                name = str(fields.get("doc_key", fields.get("id", f"{path.name.split('.')[0]}_{number}")))
                record = raw_record(fields["text"], name, habits, number)
                record.document.layout = fields
            else:
                record = _DocumentReader(fields, path, number).record(span_ends, habits is not None)
            documents.append(record.document)
            yield record
    _check_ends(documents, path, span_ends)


def _is_raw(fields: Any) -> bool:
    return isinstance(fields, dict) and not any(key in fields for key in (*_WORD_KEYS, *_CLUSTER_KEYS, "mentions"))


class _DocumentReader:
    """The file's positions count its entries, which are words or word pieces."""

    def __init__(self, fields: Any, path: Path, line: int) -> None:
        self._fields: dict[str, Any] = fields if isinstance(fields, dict) else {}
        self._path, self._line = path, line
        self._word_key = next((key for key in _WORD_KEYS if key in self._fields), "sentences")
        rows: Any = self._fields.get(self._word_key)
        if self._word_key != "sentences" and _is_nested(rows, 1, str):
            rows = [rows]
        if not _is_nested(rows, 2, str):
            raise InputError(
                'there is no list of "sentences"; give each sentence as a list of words, or all the words as "tokens", '
                "with spans that count words and not characters",
                path,
                line,
            )
        self._starts = [0, *itertools.accumulate(map(len, rows))]
        entries = [entry.strip() or entry for row in rows for entry in row]
        if "subtoken_map" in self._fields:
            words = join_pieces(entries, self._fields, path, line)
        else:
            words = [(word, [position]) for position, word in enumerate(entries)]
        self._word_at = {position: index for index, (_, positions) in enumerate(words) for position in positions}
        self._extents = [(positions[0], positions[-1]) for _, positions in words]
        sentences = self._sentence_numbers() or [number for number, row in enumerate(rows) for _ in row]
        speakers, tags = self._column("speakers") or self._column("speaker"), self._column("pos")
        self._tokens = [
            Token(word, sentences[at], tags[at] if tags else "", speaker=speakers[at] if speakers else "")
            for word, (at, *_) in words
        ]

    def _column(self, key: str) -> list[str]:
        values: Any = self._fields.get(key)
        if _is_nested(values, 2, str):
            values = [value for row in values for value in row]
        fits = _is_nested(values, 1, str) and len(values) == self._starts[-1]
        return [given(value) for value in values] if fits else []

    def _sentence_numbers(self) -> list[int]:
        # Rows of words are sentences already. Rows of pieces are only what fitted into the encoder.
        if self._word_key == "sentences" and "subtoken_map" not in self._fields:
            return []
        key = "sent_id" if "sent_id" in self._fields else "sentence_map"
        if (ids := self._fields.get(key)) is None:
            return []
        if not isinstance(ids, list) or len(ids) != self._starts[-1]:
            raise InputError(
                f'"{key}" must give a sentence for each of the {self._starts[-1]} tokens', self._path, self._line
            )
        return [number for number, (_, run) in enumerate(itertools.groupby(ids)) for _ in run]

    def record(self, span_ends: str | None, may_be_unmarked: bool) -> Record:
        fields = self._fields
        key = next((key for key in _CLUSTER_KEYS if key in fields), "clusters")
        marked = key in fields or "mentions" in fields or not may_be_unmarked
        labelled = marked and (bool(fields.get(key)) or "mentions" not in fields)
        clusters: Any = fields.get(key) if labelled else [fields.get("mentions", [])]
        if not _is_nested(clusters, 2, list):
            raise InputError(
                'there is no list of "clusters"; give each as a list of [first, last] token positions, '
                'or give such a list as "mentions" to predict',
                self._path,
                self._line,
            )
        by_sentence = key == "mention_clusters"
        exclusive = span_ends == "exclusive" if span_ends else by_sentence or self._word_key == "cased_words"
        found = [[self._mention(span, by_sentence, exclusive) for span in cluster] for cluster in clusters]
        mentions, entities = ordered_mentions(found, self._path, self._line)
        spelling = dict(zip(itertools.chain(*found), itertools.chain(*clusters), strict=True))
        kept = {name: value for name, value in fields.items() if name not in _ANSWER_KEYS}
        spans = [[int(number) for number in spelling[mention]] for mention in mentions]
        layout = _Layout(kept, key, spans, self._extents, self._starts if by_sentence else None, exclusive)
        document = Document(
            self._name(by_sentence), self._tokens, mentions, "jsonlines", layout, may_end_in_part="doc_key" in fields
        )
        document.marked = marked
        self._restore_source(document)
        return Record(document, entities if labelled else None, self._line)

    def _restore_source(self, document: Document) -> None:
        """What was written from raw text keeps its text when it is read again."""
        text, offsets = self._fields.get("text"), self._fields.get("offsets")
        if isinstance(text, str) and _is_nested(offsets, 2, int) and "chains" in self._fields:
            rows: Any = offsets
            bounds = [0, *itertools.chain(*rows), len(text)]
            if len(rows) != len(document.tokens) or {*map(len, rows)} - {2} or bounds != sorted(bounds):
                raise InputError('"offsets" does not fit the words and "text"; remove it', self._path, self._line)
            document.source, document.offsets = text, np.array(rows, np.int64).reshape(-1, 2)

    def _name(self, is_preco: bool) -> str:
        fields, unnamed = self._fields, f"{self._path.name.split('.')[0]}_{self._line}"
        if "doc_key" in fields or self._word_key != "cased_words":
            return str(fields.get("doc_key", fields.get("id", unnamed) if is_preco else unnamed))
        name, part = (
            str(fields.get("document_id", unnamed)),
            str(fields.get("part_id") or "").removesuffix(".0").lstrip("0"),
        )
        return f"{name} part {part:0>3}" if part else name

    def _mention(self, span: list[Any], by_sentence: bool, exclusive: bool) -> Mention:
        low, high, shape = 0, self._starts[-1], "[sentence, first, last]" if by_sentence else "[first, last]"
        whole = all(map(is_whole, span))
        if whole and len(span) == 2 + by_sentence and (not by_sentence or 0 <= span[0] < len(self._starts) - 1):
            if by_sentence:
                low, high = self._starts[int(span[0])], self._starts[int(span[0]) + 1]
            start, end = low + int(span[-2]), low + int(span[-1]) - exclusive
            if low <= start <= end < high:
                if start in self._word_at and end in self._word_at:
                    return Mention(((self._word_at[start], self._word_at[end]),))
                raise InputError(
                    f"{span} starts or ends on a delimiter such as [CLS]; count the word pieces, delimiters included",
                    self._path,
                    self._line,
                )
        ends, other = (
            ("the end one past the last word", "inclusive") if exclusive else ("both ends included", "exclusive")
        )
        raise InputError(
            f"{str(span)[:40]} is not a span of the {'sentence' if by_sentence else 'document'}'s {high - low} tokens; "
            f"give {shape} as whole numbers, counted from 0 with {ends}, or else use -o span_ends={other}",
            self._path,
            self._line,
        )


def _is_nested(value: Any, depth: int, kind: type) -> bool:
    if depth == 0:
        return type(value) is kind
    return isinstance(value, list) and all(_is_nested(item, depth - 1, kind) for item in value)


def _check_ends(documents: list[Document], path: Path, span_ends: str | None) -> None:
    """Nothing in a file says how its spans count, but real mentions are often one word and seldom end on a stop."""
    spans = [(each.tokens[m.start], each.tokens[m.end], m.end - m.start) for each in documents for m in each.mentions]
    stops = sum(last.word in _STOPS for _, last, _ in spans)
    many_stops = stops > max(1, len(spans) / 5)
    grown = sum(extra == 1 and first.word.lower() in _WHOLE_MENTIONS for first, _, extra in spans)
    if not span_ends and all(extra for _, _, extra in spans) and (many_stops or grown or len(spans) >= 50):
        warn(
            f"{path}: no span has equal ends, and {stops} of {len(spans)} end on punctuation; if spans end one past "
            "the last word, use -o span_ends=exclusive, and if not, -o span_ends=inclusive"
        )
    elif many_stops and any(first.word in _STOPS for first, _, _ in spans):
        warn(f"{path}: {stops} of {len(spans)} mentions end on punctuation; check that positions count words from 0")


def write(clustered: Iterable[tuple[Document, IntArray]]) -> Iterator[str]:
    for document, entities in clustered:
        layout = document.layout if document.format == "jsonlines" else _new_layout(document)
        fields, spans = dict(layout.fields), layout.spans
        if document.found and document.format == "jsonlines":
            spans = [layout.spelled(mention) for mention in document.mentions]
            fields |= {"mentions": spans} if "mentions" in fields else {}
        clusters = [[spans[index] for index in entity] for entity in members(entities)]
        yield json.dumps({**fields, layout.key: clusters, **_characters(document, entities)}, ensure_ascii=False)


def _characters(document: Document, entities: IntArray) -> dict[str, Any]:
    if document.offsets is None:
        return {}
    chains = NamedText(document, entities).chains()
    listed = [{"name": name, "mentions": [mention._asdict() for mention in mentions]} for name, mentions in chains]
    return {"chains": listed, "text": document.source, "offsets": document.offsets.tolist()}


def _new_layout(document: Document) -> _Layout:
    sentences = [list(tokens) for _, tokens in itertools.groupby(document.tokens, key=lambda token: token.sentence)]
    own = document.layout or {} if document.format == "text" else {}
    fields = {
        **own,
        "doc_key": document.name,
        "sentences": [[token.word for token in tokens] for tokens in sentences],
        "speakers": own.get("speakers", [[token.speaker or "-" for token in tokens] for tokens in sentences]),
    }
    return _Layout(fields, "clusters", [[mention.start, mention.end] for mention in document.mentions])
