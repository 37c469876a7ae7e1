"""CoNLL-U with ``Entity=`` in its last column, as in CorefUD and GUM."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from spl_framework import InputError, IntArray, warn
from splf_coref.documents import MAX_MENTIONS, Document, Mention, Record, Token, check_size, per_document
from splf_coref.features.mentions import profile_mentions
from splf_coref.formats.brackets import Bracket, BracketReader, bracket_cells, read_brackets, writable_entities
from splf_coref.formats.rows import ROW_ID, dependency_tokens, is_word, split_row

# These name the file's own entities, so they neither reach a model nor fit its output.
_ANSWER_FIELDS = ("entity", "bridge", "splitante", "split")
_ANSWER_COMMENTS = ("global.entity", "meta::saliententities", "transition")
_ID = re.compile(r"[^\W\d]*\d")


class Headed(NamedTuple):
    """A mention's words and empty nodes, and its head, numbered across the document."""

    nodes: tuple[int, ...]
    head: int


class _Row(NamedTuple):
    line: int
    cells: list[str]
    entity: str


def read(lines: Iterable[str], path: Path) -> Iterator[Record]:
    document = _DocumentReader(path, 1, fields=[])
    for number, untrimmed in enumerate(lines, 1):
        line = untrimmed.strip()
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key.lower() in ("newdoc", "newdoc id"):
                document.end_sentence()
                if document.tokens:
                    yield document.finish()
                    document = _DocumentReader(path, number, document.fields)
                document.name = value or document.name
            # The scorer pairs documents by their ids, trailing spaces included.
            document.add_comment(untrimmed.lstrip(), key.lower(), value)
        elif line:
            document.add_row(line, number)
        else:
            document.end_sentence()
    document.end_sentence()
    if document.tokens:
        yield document.finish()


class _DocumentReader:
    def __init__(self, path: Path, line: int, fields: list[str]) -> None:
        self.name = path.name.split(".")[0]
        self.fields = fields  # The names of the fields of Entity=, if the file declares them.
        self.tokens: list[Token] = []
        self._path, self._line = path, line
        self._layout: list[tuple[str, int | None]] = []
        self._brackets: list[tuple[Bracket, int, int]] = []
        self._mentions = 0
        self._rows: list[_Row] = []
        self._comments: dict[str, str] = {}

    def add_comment(self, line: str, key: str, value: str) -> None:
        self._comments[key] = value
        if key == "global.entity":
            self.fields = [name.strip() for name in value.lower().split("-")]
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
            for bracket in read_brackets(row.entity, self._path, row.line) if row.entity else ():
                self._brackets.append((bracket, position, row.line))
                self._mentions += bracket[0]
                check_size(self._mentions, MAX_MENTIONS, self._path, row.line)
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

    def _id_field(self) -> int:
        """The declared field; or else the first, unless the labels are like older GUM's ``person-1``."""
        for name in ("eid", "grp", "id"):
            if name in self.fields:
                return self.fields.index(name)
        labels = [label.split("-") for (opens, label, _), _, _ in self._brackets if opens]
        if not all(len(fields) > 1 and _ID.match(fields[1]) and not _ID.match(fields[0]) for fields in labels):
            return 0
        if len({fields[1] for fields in labels}) < len({tuple(fields[:2]) for fields in labels}):
            raise InputError(
                "Entity= seems to give a type and then an id, but one id has several types; give each entity an id of "
                "its own, or name the fields in a line such as '# global.Entity = etype-eid'",
                self._path,
                self._line,
            )
        return 1

    def finish(self) -> Record:
        reader, id_field = BracketReader(self._path), self._id_field()
        names = self.fields or (["eid", "etype", "head"] if id_field == 0 else [])
        for (opens, label, closes), position, line in self._brackets:
            fields = label.split("-")
            entity = fields[id_field] if id_field < len(fields) else fields[0]
            if not entity:
                raise InputError(f"{label[:40]!r} has no id in field {id_field + 1}; give it one", self._path, line)
            head = dict(zip(names, fields, strict=False)).get("head", "")
            reader.add((opens, entity, closes), position, line, int(head) if re.fullmatch("[0-9]{1,9}", head) else 0)
        mentions, entities = reader.finish(self._line)
        document = Document(self.name, self.tokens, mentions, "conllu", self._layout, stated_heads=reader.heads)
        return Record(document, entities, self._line)


def write(clustered: Iterable[tuple[Document, IntArray]]) -> Iterator[str]:
    used = 0  # CorefUD's entity ids hold across the whole file.
    for document, entities in clustered:
        numbers = writable_entities(document.name, document.mentions, entities)
        layout = document.layout if document.format == "conllu" else list(_new_layout(document))
        cells = bracket_cells(
            span
            for mention, number, head in zip(document.mentions, numbers, _heads(document), strict=True)
            for span in _spans(mention, f"e{used + number + 1}", head)
        )
        used += len(set(numbers))
        headings = [text for text, _ in layout if re.match(r"#\s*newdoc\b", text, re.IGNORECASE)]
        yield headings[0] if headings else f"# newdoc id = {' '.join(document.name.split())}"
        yield "# global.Entity = eid-etype-head-other"
        for text, token in layout:
            if token in cells:
                columns, _, misc = text.rpartition("\t")
                yield f"{columns}\tEntity={''.join(cells[token])}" + ("" if misc == "_" else f"|{misc}")
            elif text not in headings:
                yield text


@per_document
def headed_mentions(document: Document) -> list[Headed]:
    """The mentions as CorefUD sees them. A head is the stated one, or else the parse's, or else a guess."""
    if document.pairs is not None:
        return [Headed((index,), index) for index in range(len(document.mentions))]
    nodes: list[tuple[str, int | None]] = [("1", token) for token in range(len(document.tokens))]
    if document.format == "conllu":
        rows = [(text.partition("\t")[0], token) for text, token in document.layout if text[:1].isdigit()]
        nodes = [(row_id, token) for row_id, token in rows if token is not None or "-" not in row_id]
    node_of = {token: node for node, (_, token) in enumerate(nodes)}
    # Where a key in CoNLL-U has neither heads nor a parse, the scorer takes first words, and the response must too.
    guess = all(token.parent < 0 for token in document.tokens) and (document.found or document.format != "conllu")
    guesses = [node_of[profile.head] for profile in profile_mentions(document)] if guess else []
    headed = []
    for index, mention in enumerate(document.mentions):
        own = tuple(node for start, end in mention.parts for node in range(node_of[start], node_of[end] + 1))
        inside = {nodes[node][1] for node in own}
        roots = (
            node
            for node in own
            for row_id, token in [nodes[node]]
            if token is not None and is_word(row_id) and document.tokens[token].parent not in inside
        )
        if 0 < (stated := document.stated_heads.get(mention, 0)) <= len(own):
            headed.append(Headed(own, own[stated - 1]))
        else:
            headed.append(Headed(own, guesses[index] if guess and guesses[index] in own else next(roots, own[0])))
    return headed


def _heads(document: Document) -> list[int]:
    """Each mention's head, counted from 1 over its words and empty nodes."""
    headed = headed_mentions(document)
    stated = (document.stated_heads.get(mention, 0) for mention in document.mentions)
    if outside := sum(head > len(each.nodes) for head, each in zip(stated, headed, strict=True)):
        warn(f"{document.name}: {outside} mention(s) state a head beyond their last word; the parse's is written")
    return [each.nodes.index(each.head) + 1 for each in headed]


def _spans(mention: Mention, entity: str, head: int) -> Iterator[tuple[int, int, str, str]]:
    for number, (start, end) in enumerate(mention.parts, 1):
        label = entity if len(mention.parts) == 1 else f"{entity}[{number}/{len(mention.parts)}]"
        yield start, end, f"{label}--{head}", label


def _new_layout(document: Document) -> Iterator[tuple[str, int | None]]:
    name = "_".join(document.name.replace("/", " ").split())  # In a sent_id, a slash names a parallel treebank's zone.
    spans = [] if document.offsets is None else document.offsets.tolist()
    glued = {position for position, (one, other) in enumerate(itertools.pairwise(spans)) if one[1] == other[0]}
    for sentence, entries in itertools.groupby(enumerate(document.tokens), key=lambda entry: entry[1].sentence):
        yield f"# sent_id = {name}-{sentence + 1}", None
        words = [(position, " ".join(token.word.split()) or "_") for position, token in entries]
        if document.offsets is not None:
            yield "# text = " + "".join(word + " " * (position not in glued) for position, word in words).rstrip(), None
        for number, (position, word) in enumerate(words, 1):
            yield f"{number}\t{word}\t_\t_\t_\t_\t0\t_\t_\t{'SpaceAfter=No' if position in glued else '_'}", position
        yield "", None
