"""Tables with one row for each member of a bag."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from spl_framework import FloatArray, InputError, Reading, Sample, Source, warn
from spl_framework.files import Table, TableRow, read_table
from splf_bags.bag import Bag
from splf_bags.options import BagsOptions


@dataclass(frozen=True)
class _Layout:
    bag: int
    label: int | None
    row_name: int | None
    features: dict[str, int]


def read_bags(reading: Reading, options: BagsOptions, columns: tuple[str, ...]) -> list[Sample[Bag]]:
    """Read these feature columns or, if none are given, those of the first file."""
    samples: list[Sample[Bag]] = []
    for source in reading.sources:
        samples += _read_file(source, options, columns, source.label is None and reading.purpose != "predict")
        columns = samples[0].x.columns
    return samples


def _read_file(source: Source, options: BagsOptions, columns: tuple[str, ...], needs_labels: bool) -> list[Sample[Bag]]:
    table = read_table(source.path, header=(options.bag_column, options.label_column))
    opening = list(itertools.islice(table.rest, 100))
    if not opening:
        raise InputError("there is only a header; add a row for each member of each bag", table.path)
    layout = _find_layout(table, opening, options, columns)
    if needs_labels and layout.label is None:
        raise _no_column(table, options.label_column, "-o label_column=NAME")
    places = list(layout.features.values())
    members: dict[str, list[tuple[str, FloatArray]]] = defaultdict(list)
    labels: dict[str, str] = {}
    first_lines: dict[str, int] = {}
    for row in itertools.chain(opening, table.rest):
        if not (bag := row.cells[layout.bag]):
            raise InputError("the row names no bag; fill it in or remove the row", table.path, row.line)
        first_lines.setdefault(bag, row.line)
        name = f"line {row.line}" if layout.row_name is None else row.cells[layout.row_name]
        members[bag].append((name, table.numbers(row, places)))
        label = table.label(row, layout.label) if needs_labels and layout.label is not None else ""
        if label and labels.setdefault(bag, label) != label:
            message = f"bag {bag!r} is labelled both {labels[bag]!r} and {label!r}; give its rows one label"
            raise InputError(message, table.path, row.line)
    samples = []
    for bag, rows in members.items():
        if needs_labels and bag not in labels:
            raise InputError(f"bag {bag!r} has no label; add one or remove its rows", table.path, first_lines[bag])
        names, values = zip(*rows, strict=True)
        x = Bag(np.array(values), tuple(layout.features), names)
        samples.append(Sample(x, source.label or labels.get(bag), name=bag))
    return samples


def _find_layout(table: Table, opening: list[TableRow], options: BagsOptions, columns: tuple[str, ...]) -> _Layout:
    bag = table.column(options.bag_column, f"{options.bag_column} id", f"{options.bag_column} name")
    if bag is None:
        raise _no_column(table, options.bag_column, "-o bag_column=NAME")
    label = table.column(options.label_column, f"bag {options.label_column}")
    # pandas writes its index under no name, and reads that back as "Unnamed: 0".
    row_name = table.column(options.row_column, f"{options.row_column} id", "", "unnamed: 0")
    header = [cell.casefold() for cell in table.first.cells]
    places = {name: place for place, name in enumerate(header) if place not in (bag, label, row_name)}
    columns = columns or _feature_columns(table, opening, places, options)
    counts = Counter(header)
    for name in columns:
        if name not in places:
            raise InputError(f"the feature {name!r} is missing; add its column", table.path, table.first.line)
        if counts[name] > 1:
            raise InputError(f"two columns are called {name!r}; rename one", table.path, table.first.line)
    return _Layout(bag, label, row_name, {name: places[name] for name in columns})


def _feature_columns(
    table: Table, opening: list[TableRow], places: dict[str, int], options: BagsOptions
) -> tuple[str, ...]:
    for name in options.ignore:
        if name.casefold() not in places:
            raise _no_column(table, name, "-o ignore=NAME")
    ignored = {"", "unnamed: 0", *map(str.casefold, options.ignore)}
    names = sorted(set(places) - ignored)
    texts = [name for name in names if not any(table.is_number(row.cells[places[name]]) for row in opening)]
    if len(texts) == len(names):
        raise InputError("no column holds a feature; add one of numbers", table.path, table.first.line)
    if texts:
        warn(f"{table.path}: left out the columns that hold no numbers ({', '.join(texts[:10])})")
    return tuple(name for name in names if name not in texts)


def _no_column(table: Table, name: str, setting: str) -> InputError:
    return InputError(
        f"no column is called {name!r}; begin with a header such as bag,label,f1,f2, or check {setting}",
        table.path,
        table.first.line,
    )
