"""CoNLL-U with ``Entity=`` in its last column, as in CorefUD and GUM."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from spl_framework import InputError, IntArray
from splf_coref.documents import Document, Mention, Record, Token
from splf_coref.formats.brackets import BracketReader, bracket_cells, writable_entities
from splf_coref.formats.rows import ROW_ID, dependency_tokens, is_word, split_row

# These name the file's own entities, so they neither reach a model nor fit its output.
_ANSWER_FIELDS = ("entity", "bridge", "splitante", "split")
_ANSWER_COMMENTS = ("global.entity", "meta::saliententities", "transition")


class _Row(NamedTuple):
    line: int
    cells: list[str]
    entity: str


def read(lines: Iterable[str], path: Path) -> Iterator[Record]:
    document = _DocumentReader(path, 1, id_field=0)
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key.lower() in ("newdoc", "newdoc id"):
                document.end_sentence()
                if document.tokens:
                    yield document.finish()
                    document = _DocumentReader(path, number, document.id_field)
                document.name = value or document.name
            document.add_comment(line, key.lower(), value)
        elif line:
            document.add_row(line, number)
        else:
            document.end_sentence()
    document.end_sentence()
    if document.tokens:
        yield document.finish()


class _DocumentReader:
    def __init__(self, path: Path, line: int, id_field: int) -> None:
        self.name = path.name.split(".")[0]
        self.id_field = id_field
        self.tokens: list[Token] = []
        self._path, self._line = path, line
        self._layout: list[tuple[str, int | None]] = []
        self._brackets = BracketReader(path)
        self._rows: list[_Row] = []
        self._comments: dict[str, str] = {}

    def add_comment(self, line: str, key: str, value: str) -> None:
        self._comments[key] = value
        if key == "global.entity":
            fields = value.lower().split("-")
            self.id_field = next((fields.index(name) for name in ("eid", "grp") if name in fields), 0)
        if key not in _ANSWER_COMMENTS:
            self._layout.append((line, None))

    def add_row(self, line: str, number: int) -> None:
        cells = split_row(line)
        if len(cells) != 10 or not ROW_ID.fullmatch(cells[0]):
            raise InputError(
                "this is not a CoNLL-U row of a word number and nine more columns; check that the file is whole, "
                "and that a CoNLL-2012 file starts with '#begin document'",
                self._path,
                number,
            )
        fields = [(field, *field.partition("=")[::2]) for field in cells[9].split("|")]
        entity = "".join(value for _, key, value in fields if key.lower() == "entity")
        cells[9] = "|".join(field for field, key, _ in fields if key.lower() not in _ANSWER_FIELDS) or "_"
        if cells[0] == "1" and any(row.cells[0] == "1" for row in self._rows):
            self.end_sentence()
        # A multiword token or an empty node is a token only if a mention starts or ends on it.
        is_token = is_word(cells[0]) or bool(entity)
        self._layout.append(("\t".join(cells), len(self.tokens) + len(self._rows) if is_token else None))
        if is_token:
            self._rows.append(_Row(number, cells, entity))

    def end_sentence(self) -> None:
        if not self._rows:
            return
        self._check_heads()
        first, sentence = len(self.tokens), self.tokens[-1].sentence + 1 if self.tokens else 0
        for token in dependency_tokens([row.cells for row in self._rows], sentence, first):
            token.speaker, token.addressee = self._comments.get("speaker", ""), self._comments.get("addressee", "")
            self.tokens.append(token)
        for position, row in enumerate(self._rows, first):
            if row.entity:
                self._brackets.add(row.entity, position, row.line, self._entity_of)
        self._layout.append(("", None))
        self._rows, self._comments = [], {}

    def _check_heads(self) -> None:
        known = {"0", "_", *(row.cells[0] for row in self._rows)}
        for row in self._rows:
            if row.cells[6] not in known:
                raise InputError(
                    f"the head {row.cells[6][:20]!r} is not a word of this sentence; check that the sentence is whole",
                    self._path,
                    row.line,
                )

    def _entity_of(self, label: str) -> str:
        fields = label.split("-")
        return fields[self.id_field] if self.id_field < len(fields) else fields[0]

    def finish(self) -> Record:
        mentions, entities = self._brackets.finish(self._line)
        return Record(Document(self.name, self.tokens, mentions, "conllu", self._layout), entities, self._line)


def write(clustered: Iterable[tuple[Document, IntArray]]) -> Iterator[str]:
    used = 0  # CorefUD's entity ids hold across the whole file.
    for document, entities in clustered:
        numbers = writable_entities(document.name, document.mentions, entities)
        cells = bracket_cells(
            span
            for mention, number in zip(document.mentions, numbers, strict=True)
            for span in _spans(document, mention, f"e{used + number + 1}")
        )
        used += len(set(numbers))
        layout = document.layout if document.format == "conllu" else list(_new_layout(document))
        headings = [text for text, _ in layout if re.match(r"#\s*newdoc\b", text, re.IGNORECASE)]
        yield headings[0] if headings else f"# newdoc id = {' '.join(document.name.split())}"
        yield "# global.Entity = eid-etype-head-other"
        for text, token in layout:
            if token in cells:
                columns, _, misc = text.rpartition("\t")
                yield f"{columns}\tEntity={''.join(cells[token])}" + ("" if misc == "_" else f"|{misc}")
            elif text not in headings:
                yield text


def _spans(document: Document, mention: Mention, entity: str) -> Iterator[tuple[int, int, str, str]]:
    inside = dict.fromkeys(position for start, end in mention.parts for position in range(start, end + 1))
    roots = (number for number, position in enumerate(inside, 1) if document.tokens[position].parent not in inside)
    head = next(roots, 1)
    for number, (start, end) in enumerate(mention.parts, 1):
        label = entity if len(mention.parts) == 1 else f"{entity}[{number}/{len(mention.parts)}]"
        yield start, end, f"{label}--{head}", label


def _new_layout(document: Document) -> Iterator[tuple[str, int | None]]:
    name = "_".join(document.name.replace("/", " ").split())  # In a sent_id, a slash names a parallel treebank's zone.
    for sentence, entries in itertools.groupby(enumerate(document.tokens), key=lambda entry: entry[1].sentence):
        yield f"# sent_id = {name}-{sentence + 1}", None
        for number, (position, token) in enumerate(entries, 1):
            yield f"{number}\t{' '.join(token.word.split()) or '_'}\t_\t_\t_\t_\t0\t_\t_\t_", position
        yield "", None
