"""Column files: a token a row, and a blank line after each sentence."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from spl_framework import warn
from splf_chain.formats import conllu, crfsuite
from splf_chain.formats.records import Record, TextFile, blocks, origins
from splf_chain.sentences import UNKNOWN, Origin, Sentence, allowed_tags

DOCUMENT_START = "-DOCSTART-"
_METADATA = re.compile(r"#+ ?(newdoc|newpar|[\w:.-]+( id)? =)( |$)")
_NEW_DOCUMENT = re.compile(r"# ?(newdoc|begin document)")
_WORD_HEADERS = frozenset({"word", "words", "token", "tokens", "form", "text"})
_TAG_HEADER = re.compile(r"(\w+[_-])?(tag|label)s?|[ux]?pos|ner?|bio|iob|chunk|entity|class")
_NUMBER = re.compile(r"\d+([-.]\d+)?")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_FEW = 8  # Fewer rows or sentences than this prove nothing of a layout.

Cells = tuple[str, ...]


@dataclass
class _Table:
    """``sentences`` hold the numbers of their rows, and ``cells`` has each line's."""

    cells: list[Cells]
    width: int
    sentences: list[Sequence[int]]
    documents: list[int | None]
    header: list[str]
    tabbed: bool

    def column(self, place: int) -> list[str]:
        return [self.cells[row][place] for rows in self.sentences for row in rows]


def read(file: TextFile) -> list[Record]:
    table = _table(file)
    if not table.sentences:
        return []
    tag = _chosen_column(file, table)
    word = _word_column(file, table, tag)
    if tag is None:
        tag = _guessed_column(file, table, word)
    elif tag == word:
        raise file.error(f"column {tag + 1} cannot hold both the words and the tags; set column or word_column")
    if tag is None and file.purpose != "predict":
        raise file.error("the rows have no tags; put a tab or a space, and then the tag, after each word")
    _check_sentences(file, table, word, tag)
    cells, records = table.cells, []
    places = origins(file, "columns", table.sentences, tag, table.tabbed)
    for rows, document, origin in zip(table.sentences, table.documents, places, strict=True):
        words = tuple([cells[row][word] for row in rows])
        labels = None if tag is None else tuple([cells[row][tag] for row in rows])
        if "" in words or (labels and "" in labels):
            row = next(row for row in rows if not cells[row][word] or (tag is not None and not cells[row][tag]))
            raise file.error("the word or its tag is empty; fill it in, with ? for a tag that is not known", row)
        records.append(Record(Sentence(words, None, origin), labels, rows[0], document))
    return records


def split_rows(lines: Sequence[str]) -> tuple[list[Cells], bool]:
    """Each line's cells, and whether tabs part them. Other white space, such as a no-break space, may be a word's."""
    rows = _token_lines(lines)
    if 2 * sum("\t" in row.strip() for row in rows) <= len(rows):
        return [tuple(filter(None, line.replace("\t", " ").split(" "))) for line in lines], False
    cells = [
        tuple([cell.strip(" ") for cell in line.rstrip("\t ").split("\t")])
        if " " in line
        else tuple(line.rstrip("\t").split("\t"))
        for line in lines
    ]
    # A spreadsheet quotes every cell that holds a quotation mark, and R every cell.
    quoting = [row for row, line in enumerate(lines) if '"' in line and line[0] != "#"]
    if all(_QUOTED.fullmatch(cell) for row in quoting for cell in cells[row] if '"' in cell):
        for row in quoting:
            cells[row] = tuple(cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells[row])
    return cells, True


def _token_lines(lines: Sequence[str]) -> list[str]:
    """The first lines that can only be tokens."""
    return list(islice((line for line in lines if line.strip() and not line.startswith(("#", DOCUMENT_START))), 2000))


def _table(file: TextFile) -> _Table:
    runs = blocks(file)
    cells, tabbed = split_rows(file.lines)
    opening, _ = split_rows(_token_lines(file.lines))
    width = Counter(map(len, opening)).most_common(1)[0][0] if opening else 0
    tags = {row[-1] for row in opening}
    table, document = _Table(cells, width, [], [], [], tabbed), None
    marks = [row for row, line in enumerate(file.lines) if DOCUMENT_START in line and cells[row][0] == DOCUMENT_START]
    for run in runs:
        inside = marks[bisect_left(marks, run.start) : bisect_left(marks, run.stop)]
        for before, end in pairwise([run.start - 1, *inside, run.stop]):
            start, document = before + 1, before if before >= run.start else document
            while start < end:
                if _is_comment(file.lines[start], cells[start], width, tags):
                    document = start if _NEW_DOCUMENT.match(file.lines[start]) else document
                elif (table.header or not table.sentences) and _is_header(cells[start], width, file.column):
                    table.header = [cell.lower() for cell in cells[start]]
                else:
                    break
                start += 1
            if set(map(len, cells[start:end])) - {width}:
                row = next(row for row in range(start, end) if len(cells[row]) != width)
                raise file.error(_ragged(len(cells[row]), width, tabbed), row)
            if start < end:
                table.sentences.append(range(start, end))
                table.documents.append(document)
    return table


def _is_comment(line: str, cells: Cells, width: int, tags: set[str]) -> bool:
    """Above a sentence, ``# SYM`` and ``#win NOUN`` are tokens, and ``# two words`` and ``# id = 1`` are not."""
    if line[0] != "#":
        return False
    if _METADATA.match(line):
        return True
    if len(cells) != width:
        return len(line.split()) > 1 or not any(map(str.isalnum, line))
    may_be_tag = cells[-1] in tags or cells[-1] in ("#", UNKNOWN) or cells[-1].isupper() or cells[-1][1:2] == "-"
    return cells[0] == "#" and "\t" not in line and not may_be_tag


def _ragged(found: int, width: int, tabbed: bool) -> str:
    fix = (
        "give each token a row, with ? for a tag that is not known, and a blank line after each sentence"
        if found < width or tabbed
        else "give each token a row, and part the columns by tabs if words hold spaces"
    )
    return f"the row has {found} column(s) between {'tabs' if tabbed else 'spaces'} where most have {width}; {fix}"


def _is_header(cells: Cells, width: int, column: str | None) -> bool:
    names = [cell.lower() for cell in cells]
    return (
        len(names) == width
        and not _WORD_HEADERS.isdisjoint(names)
        and any(
            _TAG_HEADER.fullmatch(name) or (name == (column or "").lower() and not name.isdigit()) for name in names
        )
    )


def _chosen_column(file: TextFile, table: _Table) -> int | None:
    name = (file.column or "").lower()
    if name in table.header:
        return table.header.index(name)
    if name in map(str, range(1, table.width + 1)):
        return int(name) - 1 if table.width > 1 else None
    # A name from CoNLL-U may be meant for other files of the same command.
    if name and file.must_have_column and not (name in conllu.FIELDS and table.width == 2):
        raise file.error(f"there is no column {file.column!r}; give a number from 1 to {table.width}")
    return None


def _word_column(file: TextFile, table: _Table, tag: int | None) -> int:
    if (chosen := file.options.word_column) is not None:
        if chosen > table.width:
            raise file.error(f"there is no column {chosen} of words; give a number from 1 to {table.width}")
        return chosen - 1
    if named := [place for place, name in enumerate(table.header) if name in _WORD_HEADERS]:
        return named[0]
    if tag == 0:
        return 1
    starts = (table.cells[rows[0]][0].partition("-")[0] for rows in table.sentences)
    room = table.width > 2 or (table.width == 2 and file.purpose == "predict")
    if room and all(start in ("0", "1") for start in starts) and all(map(_NUMBER.fullmatch, table.column(0))):
        table.sentences = [
            [row for row in rows if not conllu.NOT_A_WORD.fullmatch(table.cells[row][0])] or rows
            for rows in table.sentences
        ]
        return 1
    return 0


def _guessed_column(file: TextFile, table: _Table, word: int) -> int | None:
    """The last one, unless it is the words' or, to predict, holds something that should be kept."""
    named = [place for place, name in enumerate(table.header) if _TAG_HEADER.fullmatch(name)]
    tag = named[-1] if named else table.width - 1
    if tag == word:
        return None
    if file.purpose == "predict" and file.known_tags:
        return tag if are_tags(table.column(tag), file) else None
    return tag


def are_tags(cells: Sequence[str], file: TextFile) -> bool:
    """Whether most of these are the model's tags, or places for them."""
    known = {*file.known_tags, "_"}
    counts = Counter(filter(None, cells))
    return 2 * sum(n for cell, n in counts.items() if known.issuperset(allowed_tags(cell) or ())) > len(cells)


def _check_sentences(file: TextFile, table: _Table, word: int, tag: int | None) -> None:
    words = table.column(word)
    if len(words) < _FEW:
        return
    if len(words) == len(table.sentences) and file.options.layout is None:
        raise file.error("every sentence has one token; remove the blank lines between rows, or set layout=columns")
    if file.options.word_column is None and table.width > 2:
        named = all(len({table.cells[row][word] for row in rows}) == 1 for rows in table.sentences)
        if all(map(_NUMBER.fullmatch, words)) or (named and len(table.sentences) < len(words)):
            raise file.error(f"column {word + 1} holds numbers or names, not words; say where those are by word_column")
    if tag is not None and file.column is None and not file.known_tags:
        _check_guessed_tags(file, table, len(set(words)), tag)


def _check_guessed_tags(file: TextFile, table: _Table, n_words: int, tag: int) -> None:
    tags = set(table.column(tag)) - {UNKNOWN}
    fix = "say which column holds the tags, as in -o column=1, or set layout=crfsuite for features"
    if (n_tags := sum("|" not in cell for cell in tags)) > n_words:
        raise file.error(f"column {tag + 1} has {n_tags:,} different values for only {n_words:,} words; {fix}")
    if 2 * len(features := sorted(filter(crfsuite.TYPICAL.fullmatch, tags))) > len(tags):
        raise file.error(f"column {tag + 1} seems to hold features, such as {features[0][:40]!r}; {fix}")
    if table.width > 2 and 0 < len(tags) <= 2 and "O" not in tags:
        warn(f"{file.path}: the tags are read from column {tag + 1}, which holds only {str(sorted(tags))[1:-1]:.80}")


def retagged(origin: Origin, tags: Sequence[str]) -> list[str]:
    lines, tabbed = list(origin.lines), origin.tabbed
    for row, tag in zip(origin.rows, tags, strict=True):
        line = lines[row].rstrip("\t ")
        cells = list(re.finditer(r"(?:^|(?<=\t))[^\t]*" if tabbed else r"[^\t ]+", line))
        tag = tag if tabbed or len(cells) == 1 else tag.replace(" ", "_")
        if isinstance(origin.column, int):
            start, end = cells[origin.column].span()
            lines[row] = line[:start] + tag + line[end:]
        else:
            lines[row] = line + ("\t" if tabbed or len(cells) == 1 else " ") + tag
    return lines
