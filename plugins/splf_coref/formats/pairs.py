"""Yu and Joachims' pair features: ``±1 index:value ... # document mention1 mention2``, all numbered from 1."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from spl_framework import InputError, IntArray, warn
from splf_coref.documents import MAX_MENTIONS_ALL_PAIRS, Document, GivenPairs, Mention, Record, Token, check_size
from splf_coref.graphs import components

MAX_FEATURE_INDEX = 2**24
LOOKS_LIKE = re.compile(r"\s*[+-]?\d(\.0*)?\s+(\w+:\S|#\s*\d+\s+\d)")
_LABELS = {"1": 1, "+1": 1, "-1": -1, "0": 0}
_LARGEST = float(np.finfo(np.float32).max)


class _Pairs:
    """One document's lines, which need not be next to each other."""

    def __init__(self) -> None:
        self.lines: dict[tuple[int, int], int] = {}
        self.labels, self.columns, self.values, self.ends = array("b"), array("i"), array("f"), array("q", [0])


def read(lines: Iterable[str], path: Path) -> Iterator[Record]:
    documents: dict[int, _Pairs] = defaultdict(_Pairs)
    for number, line in enumerate(lines, 1):
        data, _, place = line.partition("#")
        if not (cells := data.split()):
            continue
        document, later, earlier = _place(place.split(), path, number)
        pairs = documents[document]
        if (first := pairs.lines.setdefault((later, earlier), number)) != number:
            raise InputError(f"this pair is also on line {first}; give each pair once", path, number)
        if (label := _LABELS.get(cells[0].removesuffix(".0"))) is None:
            raise InputError(f"the label is {cells[0][:20]!r}; write +1 or -1, or 0 if it is unknown", path, number)
        features = dict(_feature(cell, path, number) for cell in cells[1:])
        if len(features) < len(cells) - 1:
            raise InputError("a feature index occurs twice; give each once", path, number)
        pairs.labels.append(label)
        pairs.columns.extend(features)
        pairs.values.extend(features.values())
        pairs.ends.append(len(pairs.columns))
    for name, pairs in documents.items():
        yield _document(str(name), pairs, path)


def _place(cells: list[str], path: Path, line: int) -> tuple[int, int, int]:
    numbers = [int(cell) if re.fullmatch(r"[0-9]{1,18}", cell) else 0 for cell in cells]
    if len(numbers) != 3 or min(numbers) < 1 or numbers[1] == numbers[2]:
        raise InputError(
            "the line must end in '# document mention1 mention2', with two different mentions; number all from 1",
            path,
            line,
        )
    check_size(max(numbers[1:]), MAX_MENTIONS_ALL_PAIRS, path, line)
    return numbers[0], max(numbers[1:]) - 1, min(numbers[1:]) - 1


def _feature(cell: str, path: Path, line: int) -> tuple[int, float]:
    index, _, value = cell.partition(":")
    try:
        if 1 <= int(index) <= MAX_FEATURE_INDEX and abs(float(value)) <= _LARGEST:
            return int(index) - 1, float(value)
    except ValueError:
        pass
    raise InputError(
        f"{cell[:40]!r} is not a feature; write index:value, with an index from 1 to {MAX_FEATURE_INDEX:,} "
        "and a finite value such as 0.5",
        path,
        line,
    )


def _document(name: str, pairs: _Pairs, path: Path) -> Record:
    from scipy.sparse import csr_array

    later, earlier = np.array(list(pairs.lines), dtype=np.int32).T
    labels, lines, count = np.array(pairs.labels), list(pairs.lines.values()), int(later.max()) + 1
    entities = components(count, later[labels > 0], earlier[labels > 0])
    if (split := np.flatnonzero((labels < 0) & (entities[later] == entities[earlier]))).size:
        warn(f"{path}, line {lines[split[0]]}: this pair is marked -1, but other pairs join it; it counts as +1")
    order = np.lexsort((earlier, later))
    shape = (len(labels), max(pairs.columns, default=0) + 1)
    features = csr_array((np.array(pairs.values), np.array(pairs.columns), np.array(pairs.ends)), shape)[order]
    document = Document(
        name,
        tokens=[Token(f"m{index + 1}", 0) for index in range(count)],
        mentions=[Mention(((index, index),)) for index in range(count)],
        format="pairs",
        pairs=GivenPairs(later[order], earlier[order], features),
    )
    return Record(document, entities if labels.all() else None, lines[int(np.argmin(np.abs(labels)))])


def write(clustered: Iterable[tuple[Document, IntArray]]) -> Iterator[str]:
    names: set[str] = set()
    for document, entities in clustered:
        assert document.pairs is not None
        if document.name in names:
            raise InputError(
                f"two files have a document {document.name}, and one output would merge them; "
                "predict one file at a time, or number the documents apart"
            )
        names.add(document.name)
        matrix = document.pairs.features
        for row, (later, earlier) in enumerate(zip(document.pairs.later, document.pairs.earlier, strict=True)):
            stretch = slice(*matrix.indptr[row : row + 2])
            features = zip(matrix.indices[stretch], matrix.data[stretch], strict=True)
            label = "+1" if entities[later] == entities[earlier] else "-1"
            cells = [label, *(f"{column + 1}:{value!s}" for column, value in features)]
            yield f"{' '.join(cells)} # {document.name} {earlier + 1} {later + 1}"
