"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence

from spl_framework import warn
from splf_chain.formats.records import Record, TextFile, blocks, origins
from splf_chain.sentences import UNKNOWN, Origin, Sentence

FIELDS = {"upos": 3, "xpos": 4, "feats": 5, "deprel": 7}
NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # A multiword token or an empty node.
_WIDTH = 10


def looks_like(row: str) -> bool:
    cells = row.rstrip().split("\t") if "\t" in row else row.split()
    return len(cells) == _WIDTH and bool(re.fullmatch(r"1|1-\d+|0\.1", cells[0]) and re.fullmatch(r"\d+|_", cells[6]))


def field_of(column: str | None) -> int | None:
    name = (column or "upos").lower()
    return next((place for field, place in FIELDS.items() if name in (field, str(place + 1))), None)


def read(file: TextFile) -> list[Record]:
    column = field_of(file.column)
    if column is None:
        if file.must_have_column:
            raise file.error(f"CoNLL-U has no tags in {file.column!r}; choose one of {', '.join(FIELDS)}")
        raise file.error(f"the model's column, {file.column}, is not one of CoNLL-U; add -o data_column=upos or xpos")
    found, document = [], None
    for block in blocks(file):
        rows: list[int] = []
        words, tags = [], []
        for row in block:
            line = file.lines[row]
            if line[0] == "#":
                document = row if line[1:].lstrip().startswith("newdoc") else document
                continue
            cells = line.strip().split("\t")
            if len(cells) != _WIDTH:
                raise file.error(f"the row has {len(cells)} tab-separated columns; CoNLL-U needs {_WIDTH}", row)
            if cells[0] != str(len(rows) + 1):
                if NOT_A_WORD.fullmatch(cells[0]):
                    continue
                raise file.error(
                    f"the word is numbered {cells[0][:20]!r}, not {len(rows) + 1}; "
                    "number each sentence's words from 1, with one blank line after its last",
                    row,
                )
            rows.append(row)
            words.append(cells[1].strip())
            tags.append(cells[column].strip())
        if rows:
            found.append((rows, tuple(words), tags, document))
    labels = {tag: _label(tag, column) for tag in {tag for _, _, tags, _ in found for tag in tags}}
    if len(labels) == 1 and "_" in labels:
        labels["_"] = UNKNOWN
    given = set(labels.values()) - {UNKNOWN}
    if file.purpose == "predict" and file.known_tags and given and given.isdisjoint(file.known_tags):
        warn(
            f"{file.path}: in CoNLL-U output the model's tags replace others, such as {min(given)[:40]!r}; "
            "data_column chooses another column"
        )
    places = origins(file, "conllu", [rows for rows, *_ in found], column)
    return [
        Record(Sentence(words, None, origin), tuple(map(labels.__getitem__, tags)), rows[0], document)
        for (rows, words, tags, document), origin in zip(found, places, strict=True)
    ]


def _label(tag: str, column: int) -> str:
    """In FEATS, ``_`` says that a word has none. Only in UPOS can a bar not be part of a tag."""
    if not tag or (tag == "_" and column != FIELDS["feats"]):
        return UNKNOWN
    return tag if column == FIELDS["upos"] else tag.replace("|", r"\|")


def retagged(origin: Origin, tags: Sequence[str]) -> list[str]:
    lines = list(origin.lines)
    for row, tag in zip(origin.rows, tags, strict=True):
        cells = lines[row].strip().split("\t")
        cells[int(origin.column or 0)] = tag.replace(r"\|", "|")
        lines[row] = "\t".join(cells)
    return lines


def written(words: Sequence[str], tags: Sequence[str], column: int) -> Iterator[str]:
    for number, (word, tag) in enumerate(zip(words, tags, strict=True), 1):
        cells = [str(number), word, *"_" * (_WIDTH - 2)]
        cells[column] = tag.replace(r"\|", "|")
        yield "\t".join(cells)
    yield ""
