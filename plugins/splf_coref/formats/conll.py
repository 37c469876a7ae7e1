"""CoNLL-2012 and its relatives: a token a row, with coreference in the last column."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from spl_framework import InputError, IntArray, warn
from splf_coref.documents import MAX_MENTIONS, Document, Mention, Record, Token, check_size
from splf_coref.formats.brackets import BracketReader, bracket_cells, read_brackets, split_brackets, writable_entities
from splf_coref.formats.rows import ROW_ID, dependency_tokens, given, is_word, split_row
from splf_coref.formats.trees import attach_tree
from splf_coref.formats.words import not_words

BEGIN = re.compile(r"\s*#\s*begin\s+document\b(.*)", re.IGNORECASE)
END = re.compile(r"\s*#\s*end\s+document\b", re.IGNORECASE)
_NAME_AND_PART = re.compile(r"\(?(.+?)\)?;? part ([0-9]{1,9})")
_DOC_KEY = re.compile(r"(.+)_([0-9]{1,3})")
# What a row starts with, by the word's column.
_LAYOUTS = {3: "document, part, word number, word", 2: "document, word number, word", 1: "word number, word", 0: "word"}


@dataclass(slots=True)
class _Row:
    line: int
    cells: list[str]
    kept: str


def read(lines: Iterable[str], path: Path) -> Iterator[Record]:
    block: list[tuple[int, str]] = []
    late_mentions = 0
    for number, line in enumerate(lines, 1):
        if "#" in line and BEGIN.match(line):
            if block:
                break
            block, late_mentions = [(number, line)], 0
        elif block:
            block.append((number, line))
            # A very long document is counted as it comes, or it would fill the memory before it is parsed.
            if len(block) > MAX_MENTIONS and (row := _row(number, line)):
                late_mentions += row.cells[-1].count("(")
                check_size(late_mentions, MAX_MENTIONS, path, block[0][0])
            if "#" in line and END.match(line):
                yield _document(block, path)
                block = []
        elif line.strip() and not line.lstrip().startswith("#"):
            raise InputError("this line is outside any document; put '#begin document' above it", path, number)
    if block:
        raise InputError("this document has no '#end document'; check that the file is whole", path, block[0][0])


def _document(block: list[tuple[int, str]], path: Path) -> Record:
    start, heading = block[0]
    title = re.sub(r"^\((.*)\);?", r"\1", BEGIN.sub(r"\1", heading).strip())
    name = match[1] if (match := _NAME_AND_PART.fullmatch(title)) else title
    rows = {number: row for number, line in block[1:-1] if (row := _row(number, line, name))}
    word_column = _word_column(list(rows.values()), path)
    _check_words(list(rows.values()), word_column, path)
    tokens: list[Token] = []
    positions: dict[int, int] = {}
    brackets = BracketReader(path)
    for sentence in _sentences(block, rows, word_column):
        for position, row in enumerate(sentence, len(tokens)):
            positions[row.line] = position
            if row.cells[-1] and given(row.cells[-1]):
                # The reference scorer takes one-word mentions, then openings, then closings, however they are written.
                found = read_brackets(row.cells[-1], path, row.line)
                for bracket in sorted(found, key=lambda each: (not each[0], not each[2])):
                    brackets.add(bracket, position, row.line)
        _add_tokens(tokens, [row.cells[:-1] for row in sentence], word_column)
    if rows and not tokens:
        raise InputError("the document has no words; give a word a row", path, start)
    mentions, entities = brackets.finish(start)
    layout = [
        (rows[number].kept, positions.get(number, -1)) if number in rows else (line, None) for number, line in block
    ]
    return Record(Document(title or path.name.split(".")[0], tokens, mentions, "conll", layout), entities, start)


def _row(number: int, line: str, name: str = "") -> _Row | None:
    text = line.strip()
    cells = split_row(text)
    # The heading tells where a name with spaces ends.
    if " " in name and text.startswith(name) and re.match(r" +[0-9]+ +[0-9]+ ", rest := text.removeprefix(name)):
        cells = [name, *rest.split()]
    # A two-column file may have "#" as a word.
    if not text or (text[0] == "#" and not (len(cells) == 2 and _is_coreference(cells[1]))):
        return None
    if line.rstrip(" ").endswith("\t") and not split_brackets(cells[-1]):
        return _Row(number, [*cells, ""], text + "\t")
    return _Row(number, cells, text.removesuffix(cells[-1]))


def _is_coreference(cell: str) -> bool:
    return not given(cell) or split_brackets(cell) is not None


def _word_column(rows: Sequence[_Row], path: Path) -> int:
    """The first of the layouts that most rows fit."""

    def misfits(column: int) -> list[_Row]:
        if column >= 2:
            return [row for row in rows if len(row.cells) < column + 2 or not "".join(row.cells[1:column]).isdigit()]
        return [row for row in rows if len(row.cells) < column + 2 or (column and not ROW_ID.fullmatch(row.cells[0]))]

    # A document's or a sentence's name repeats from row to row. A word that a number follows does not.
    named = 2 * sum(one.cells[0] == other.cells[0] for one, other in itertools.pairwise(rows)) >= len(rows)
    for column in (3, 2, 1, 0) if named else (3, 1, 0):
        if 2 * len(unfit := misfits(column)) < len(rows):
            break
    if unfit:
        raise InputError(
            f"the row lacks a column; give {_LAYOUTS[column]} and, last, coreference, with tabs or spaces between",
            path,
            unfit[0].line,
        )
    return column


def _check_words(rows: Sequence[_Row], column: int, path: Path) -> None:
    if content := not_words([row.cells[column] for row in rows]):
        for number, cells in enumerate(zip(*(row.cells[:-1] for row in rows), strict=False), 1):
            if not not_words(cells) and 2 * sum(cell.isalpha() for cell in cells) > len(cells):
                raise InputError(
                    f"column {column + 1} should hold the words, but holds {content}, while column {number} looks like "
                    f"text; give {_LAYOUTS[3]} and, last, coreference, with tabs between if a name has spaces",
                    path,
                    rows[0].line,
                )
    wide = [row for row in rows if len(row.cells) > column + 2 and "\t" not in row.kept]
    if 0 < 2 * len(wide) < len(rows):
        warn(
            f"{path}, line {wide[0].line}: this row has more columns than most, and {wide[0].cells[column][:40]!r} is "
            "read as its word; if a word has a space, put tabs between the columns"
        )


def _sentences(block: list[tuple[int, str]], rows: dict[int, _Row], word_column: int) -> Iterator[list[_Row]]:
    """The rows that are tokens. A multiword token or an empty node is one only if a mention starts or ends on it."""
    for _, run in itertools.groupby(block, key=lambda entry: bool(entry[1].strip())):
        found = (rows[number] for number, _ in run if number in rows)
        if sentence := [row for row in found if word_column != 1 or is_word(row.cells[0]) or given(row.cells[-1])]:
            yield sentence


def _add_tokens(tokens: list[Token], rows: list[list[str]], word_column: int) -> None:
    first, sentence = len(tokens), tokens[-1].sentence + 1 if tokens else 0
    if word_column == 1 and all(len(cells) >= 8 for cells in rows) and any(cells[6] == "0" for cells in rows):
        tokens.extend(dependency_tokens(rows, sentence, first))
    elif word_column == 3:
        rows = [cells if len(cells) >= 10 else cells + [""] * (10 - len(cells)) for cells in rows]
        tokens += [Token(cells[3], sentence, _plain(cells[4]), speaker=_plain(cells[9])) for cells in rows]
        attach_tree(tokens, first, [cells[5] for cells in rows])
    else:
        tokens.extend(Token(cells[word_column], sentence) for cells in rows)


@functools.lru_cache(maxsize=1024)
def _plain(cell: str) -> str:
    """A tag or a speaker. Other layouts have named entities or a second coreference column there, in brackets."""
    return "" if split_brackets(cell) else given(cell)


def write(clustered: Iterable[tuple[Document, IntArray]]) -> Iterator[str]:
    clustered = list(clustered)
    headings = _headings([document for document, _ in clustered if document.format != "conll"])
    for document, entities in clustered:
        mentions = [Mention(((mention.start, mention.end),)) for mention in document.mentions]
        numbers = map(str, writable_entities(document.name, mentions, entities))
        cells = bracket_cells((m.start, m.end, number, number) for m, number in zip(mentions, numbers, strict=True))
        for text, token in (
            document.layout if document.format == "conll" else _new_layout(document, *headings[document])
        ):
            yield text if token is None else text + "|".join(cells.get(token, "-"))


def _headings(documents: Sequence[Document]) -> dict[Document, tuple[str, str]]:
    """Each document's name and part, by which the scorer pairs a response with its key."""
    headings, doubtful = {}, []
    keys = {each: key for each in documents if each.may_end_in_part and (key := _DOC_KEY.fullmatch(each.name))}
    with_first_part = {key[1] for key in keys.values() if int(key[2]) == 0}
    for document in documents:
        headings[document] = document.name, "000"
        if match := _NAME_AND_PART.fullmatch(document.name):
            headings[document] = match[1], match[2]
        elif key := keys.get(document):
            # OntoNotes' names are paths. Elsewhere, a number may as well count documents.
            if "/" in key[1] or key[1] in with_first_part:
                headings[document] = key[1], key[2].zfill(3)
            else:
                doubtful.append(key)
    if doubtful:
        whole, name, part = doubtful[0].group(0, 1, 2)
        warn(
            f"the doc_key {whole!r} is written as a whole name, since there is no part 0 of {name!r}; "
            f"if the number is a part, write the doc_key as {f'{name} part {part:0>3}'!r}"
        )
    return headings


def _new_layout(document: Document, name: str, part: str) -> Iterator[tuple[str, int | None]]:
    name = "_".join(name.split()).lstrip("#") or "_"
    yield f"#begin document ({name}); part {part}", None
    for _, sentence in itertools.groupby(enumerate(document.tokens), key=lambda entry: entry[1].sentence):
        for number, (position, token) in enumerate(sentence):
            yield f"{name}\t{int(part)}\t{number}\t{'_'.join(token.word.split()) or '_'}\t", position
        yield "", None
    yield "#end document", None
