"""Text tables, svmlight, arrays and data frames, each as named columns in blocks of rows."""

import itertools
import math
import re
from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework import AnyArray, InputError
from spl_framework.files import Table, TableRow, plain_suffix, read_arrays, read_lines, read_table
from splf_table.bag import Layout
from splf_table.blocks import OPENING_ROWS, Block, text_blocks
from splf_table.cells import GAPS, is_quantity

MAX_SVMLIGHT_CELLS = 2**27
_SVMLIGHT = re.compile(r"([^\s:;|]+\s+)?(qid:\S+\s+)?\d+:[-+.\deE]+(\s+\d+:\S+)*")
_INDEX = re.compile(r"[0-9]{1,18}")
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".parquet", ".feather", ".arff", ".json", ".jsonl")


@dataclass(frozen=True)
class Grid:
    """`table.first` holds the columns' names, and `unit` is what the blocks' `lines` count.

    Attributes
    ----------
    numbered
        Whether the file had no header, so that its columns are called 1, 2, 3...
    texts, extras
        Columns that the source marks as categories, and those that are never features.
    """

    table: Table
    blocks: Iterator[Block]
    unit: str = "line"
    numbered: bool = False
    texts: Collection[str] = ()
    extras: Collection[str] = ()

    @property
    def names(self) -> list[str]:
        return self.table.first.cells

    def error(self, message: str, line: Any = None) -> InputError:
        place = "" if line is None else f", {self.unit} {line}"
        return InputError(f"{self.table.path}{place}: {message}")


def read_grid(path: Path, wanted: Collection[str], header: bool | None, known: Layout | None) -> Grid:
    """`wanted` are names that a header may hold, and `known` is the layout to match, if there is one."""
    if path.is_dir():
        raise InputError("this is a folder; name the tables in it, each with its own --data", path)
    if (suffix := plain_suffix(path)) in _NOT_TEXT:
        raise InputError(f"{suffix} files are not read; save the table as CSV", path)
    if suffix in (".npz", ".npy"):
        return _array_grid(path)
    opening = (line.partition("#")[0].strip() for line in itertools.islice(read_lines(path), 50))
    # A row of zeros is its label alone.
    if _SVMLIGHT.fullmatch(next((text for text in opening if text and not Table.is_number(text)), "")):
        return _svmlight_grid(path, known)
    return _text_grid(path, [name for name in wanted if name and not Table.is_number(name)], header, known)


def frame_grid(frame: Any) -> Grid:
    """Anything that gives its columns by name: pandas, Polars, or a dictionary of lists."""
    keys = list(getattr(frame, "columns", frame))
    names = [str(key).strip() for key in keys]
    path = Path("the data frame")
    if len(set(names)) < len(names):
        raise InputError(f"two columns are called {max(names, key=names.count)!r}; rename one", path)
    series = [frame[key] for key in keys]
    texts = [
        name for name, one in zip(names, series, strict=True) if "categor" in str(getattr(one, "dtype", "")).lower()
    ]
    arrays = [np.asarray(one) for one in series]
    if not arrays or any(one.ndim != 1 or len(one) != len(arrays[0]) for one in arrays):
        raise InputError("give columns of one length, with one value a row", path)
    index = getattr(frame, "index", None)
    lines = range(len(arrays[0])) if index is None else list(index)
    return Grid(_named(path, names), _blocks_of(lines, arrays), "row", texts=texts)


def _named(path: Path, names: list[str]) -> Table:
    return Table(path, TableRow(1, names), iter(()))


def _blocks_of(lines: Sequence[Any], arrays: Sequence[AnyArray]) -> Iterator[Block]:
    for start in range(0, len(lines), OPENING_ROWS):
        parts = [one[start : start + OPENING_ROWS] for one in arrays]
        columns = [part if part.dtype.kind in "fiu" else list(map(_text_of, part)) for part in parts]
        yield Block(lines[start : start + OPENING_ROWS], columns)


def _text_of(value: Any) -> str:
    text = "" if value is None else value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return text.strip()


def _text_grid(path: Path, wanted: Collection[str], header: bool | None, known: Layout | None) -> Grid:
    table = read_table(path, () if header is False else wanted)
    opening = list(itertools.islice(table.rest, 200))
    if header is None:
        header = _has_header(table, opening, wanted)
    names = list(table.first.cells)
    if header:
        names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes it.
    else:
        opening.insert(0, table.first)
        names = [str(number) for number in range(1, len(names) + 1)]
        if known and known.width and len(names) != known.width:
            unlabelled = [name for name in map(str, range(1, known.width + 1)) if name != known.label]
            if len(names) != len(unlabelled):
                raise InputError(
                    f"the table has {len(names)} columns where the training data had {known.width}; "
                    "give the same ones, with or without the label",
                    path,
                )
            names = unlabelled

    named = Table(path, TableRow(table.first.line, names), iter(()), table.decimal_mark)
    return Grid(named, text_blocks(table, itertools.chain(opening, table.rest)), numbered=not header)


def _has_header(table: Table, rows: Sequence[TableRow], wanted: Collection[str]) -> bool:
    first = table.first.cells
    if first in (row.cells for row in rows) and set(map(str.casefold, wanted)) & set(map(str.casefold, first)):
        return True  # Of files that were joined, which is refused later.
    columns = [{row.cells[place] for row in rows} - GAPS for place in range(len(first))]
    words = [(cell, below) for cell, below in zip(first, columns, strict=True) if cell not in GAPS]
    words = [(cell, below) for cell, below in words if not is_quantity(cell)]
    if any(below and all(map(is_quantity, below)) for _, below in words):
        return True
    if numbers := list(filter(is_quantity, first)):
        names = set(map(str.casefold, wanted))
        named = any(cell.casefold() in names and cell not in below for cell, below in words)
        return named or (len(numbers) > 2 and Table.counts_up(numbers))
    return 2 * sum(cell in below for cell, below in words) < len(words)


def _array_grid(path: Path) -> Grid:
    arrays = {name.lower(): one for name, one in read_arrays(path).items()}
    x, y, names = (
        next((arrays.pop(key) for key in keys if key in arrays), None)
        for keys in (("x", "data", "features", "arr_0"), ("y", "label", "labels", "target", "arr_1"), ("columns",))
    )
    if x is None or x.ndim != 2 or x.dtype.kind not in "fiubUS" or not x.size:
        raise InputError("there is no array x with a row for each sample; write numpy.savez(file, x=x, y=y)", path)
    if names is not None and names.shape != x.shape[1:]:
        raise InputError(f"columns has shape {names.shape}; give one name for each of x's {x.shape[1]} columns", path)
    if y is not None and y.shape not in ((len(x),), (len(x), 1)):
        raise InputError(f"y has shape {y.shape}; give one label for each of x's {len(x)} rows", path)
    extras = {name: one for name, one in arrays.items() if one.shape == (len(x),)}
    extras |= {} if y is None else {"label": y.ravel()}
    header = [*map(_text_of, range(1, x.shape[1] + 1) if names is None else names), *extras]
    return Grid(_named(path, header), _blocks_of(range(len(x)), [*x.T, *extras.values()]), "row", extras=set(extras))


def _svmlight_grid(path: Path, known: Layout | None) -> Grid:
    lines, labels, queries, counts = [], [], [], []
    indices, values = array("q"), array("d")
    for line, text in enumerate(read_lines(path), 1):
        if not (words := text.partition("#")[0].split()):
            continue
        lines.append(line)
        labels.append("" if ":" in words[0] else words.pop(0))
        if "," in labels[-1]:
            raise InputError(f"{labels[-1][:40]!r} is several labels; give each row one", path, line)
        queries.append(words.pop(0)[4:] if words and words[0].startswith("qid:") else "")
        pairs = dict(_pair(word, path, line) for word in words)
        if len(pairs) < len(words):
            raise InputError("an index occurs twice; give each once", path, line)
        counts.append(len(pairs))
        indices.extend(pairs)
        values.extend(pairs.values())
    # A feature that the file never mentions is 0, not missing.
    needed = [int(name) for name in known.features if _INDEX.fullmatch(name)] if known else []
    used = np.union1d(indices, np.array(needed, np.int64))
    if len(used) * len(lines) > MAX_SVMLIGHT_CELLS:
        raise InputError(
            f"{len(lines):,} rows of {len(used):,} features are over the limit of {MAX_SVMLIGHT_CELLS:,} cells, "
            "zeros included; use fewer features",
            path,
        )
    x = np.zeros((len(used), len(lines)))
    x[np.searchsorted(used, indices), np.repeat(np.arange(len(lines)), counts)] = values
    blocks = _blocks_of(lines, [*x, np.array(queries, object), np.array(labels, object)])
    return Grid(_named(path, [*map(str, used), "qid", "label"]), blocks, extras=("qid", "label"))


def _pair(word: str, path: Path, line: int) -> tuple[int, float]:
    index, _, value = word.partition(":")
    plain = _INDEX.fullmatch(index) and Table.is_number(value) and value.isascii() and "," not in value
    if plain and math.isfinite(number := float(value)):
        return int(index), number
    raise InputError(f"{word[:40]!r} is not an index and a finite number; write it as 3:0.5", path, line)
