"""Tables with a header, and one row for each member of a bag."""

from collections import defaultdict

import numpy as np

from spl_framework import InputError, Reading, Sample, Source
from spl_framework.files import Table, TableRow, read_table
from splf_bags.bag import Bag
from splf_bags.options import BagsOptions


def read_bags(reading: Reading, options: BagsOptions, columns: tuple[str, ...]) -> list[Sample[Bag]]:
    """Read these feature columns or, if none are given, all but the bag and the label."""
    labelled = reading.purpose != "predict"
    return [sample for source in reading.sources for sample in _read_file(source, options, columns, labelled)]


def _read_file(source: Source, options: BagsOptions, columns: tuple[str, ...], labelled: bool) -> list[Sample[Bag]]:
    table = read_table(source.path, header=(options.bag_column, options.label_column))
    bag = _column(table, options.bag_column)
    label = _column(table, options.label_column) if labelled and source.label is None else None
    others = (bag, table.column(options.label_column))
    columns = columns or tuple(name for place, name in enumerate(table.first.cells) if place not in others)
    places = [_column(table, name) for name in columns]
    members: dict[str, list[TableRow]] = defaultdict(list)
    labels: dict[str, str] = {}
    for row in table.rest:
        name = row.cells[bag]
        members[name].append(row)
        if label is not None and labels.setdefault(name, table.label(row, label)) != table.label(row, label):
            raise InputError(f"bag {name!r} has two labels; give all its rows the same", table.path, row.line)
    samples = []
    for name, rows in members.items():
        x = Bag(np.array([table.numbers(row, places) for row in rows]), columns, [f"line {row.line}" for row in rows])
        samples.append(Sample(x, source.label or labels.get(name) or None, name=name))
    return samples


def _column(table: Table, name: str) -> int:
    if (place := table.column(name)) is None:
        raise InputError(f"no column is called {name!r}; add it, or check the options", table.path, table.first.line)
    return place
