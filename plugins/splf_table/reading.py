"""From a grid of cells to samples."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from spl_framework import FloatArray, InputError, Sample, warn
from splf_table import cells
from splf_table.bag import Bag, Layout, Sheet
from splf_table.blocks import Block
from splf_table.columns import Places, choose_layout, listed, match_layout
from splf_table.grids import Grid
from splf_table.options import TableOptions

_LEAK_SAMPLES = (30, 5000)  # The fewest that can show a leak, and the most that are looked at.


def samples_of(
    grid: Grid, options: TableOptions, layout: Layout | None, labelled: bool, label: str | None = None, prefix: str = ""
) -> list[Sample[Bag]]:
    """Read the columns of `layout` or, without one, choose them. `label` is given to every sample."""
    if (opening := next(grid.blocks, None)) is None:
        raise grid.error("there is only a header; add a row for each sample")
    needs_label = labelled and label is None
    if layout is None:
        layout, places = choose_layout(grid, opening, options, needs_label)
    else:
        places = match_layout(grid, layout, options, needs_label)
    texts = set(layout.texts)
    codes: dict[int, dict[str, int]] = {n: {} for n, name in enumerate(layout.features) if name in texts}
    levels: dict[int, list[str]] = {}
    sheet = Sheet(layout, levels)
    samples: list[Sample[Bag]] = []
    members: dict[str, list[tuple[FloatArray, str, str, Any]]] = {}
    for block in itertools.chain([opening], grid.blocks):
        _check_dates(grid, block, layout, places)
        values = _values(grid, block, places, codes)
        names = [f"{prefix}{grid.unit} {line}" for line in block.lines]
        if places.id is not None:
            names = [given or name for given, name in zip(cells.as_text(block.columns[places.id]), names, strict=True)]
        labels = _labels(grid, block, places.label) if needs_label else [label or ""] * len(names)
        rows = zip(values[:, None], names, labels, block.lines, strict=True)
        if places.bag is not None:
            for bag, row in zip(cells.as_text(block.columns[places.bag]), rows, strict=True):
                if not bag:
                    raise grid.error("the row names no bag; fill it in, or remove the row", row[-1])
                members.setdefault(bag, []).append(row)
        elif needs_label and not all(labels):
            raise grid.error("the row has no label; fill it in, or remove the row", block.lines[labels.index("")])
        else:
            named = places.id is not None
            samples += [Sample(Bag(sheet, x, (name,) if named else ()), y or None, name=name) for x, name, y, _ in rows]
    levels.update({place: list(seen) for place, seen in codes.items()})
    return samples or list(_bags(grid, sheet, members, needs_label))


def _check_dates(grid: Grid, block: Block, layout: Layout, places: Places) -> None:
    """A spreadsheet may save a date as a count of days, which would pass for seconds."""
    for name, place in zip(layout.features, places.features, strict=True):
        if name in layout.dates and cells.holds_dates(block.columns[place]) is False:
            raise grid.error(f"column {name!r} holds numbers where it had dates; write them as 2024-12-31")


def _values(grid: Grid, block: Block, places: Places, codes: dict[int, dict[str, int]]) -> FloatArray:
    values = np.empty((len(block.lines), len(places.features)))
    numeric = [feature for feature in range(len(places.features)) if feature not in codes]
    if (numbers := block.numbers([places.features[feature] for feature in numeric])) is not None:
        values[:, numeric] = numbers
    for feature in range(len(places.features)) if numbers is None else codes:
        place = places.features[feature]
        column = block.columns[place]
        if (seen := codes.get(feature)) is not None:
            column = cells.as_text(column)
            code = {cell: seen.setdefault(cells.category(cell), len(seen)) for cell in dict.fromkeys(column)}
            values[:, feature] = [code[cell] for cell in column]
            continue
        try:
            values[:, feature] = cells.numbers(grid.table, column, block.lines, place)
        except InputError as error:
            name = grid.names[place]
            message = str(error).replace(", line ", f", {grid.unit} ", 1)
            raise InputError(f"{message} (if column {name!r} holds categories, train with -o text={name})") from None
    return values


def _labels(grid: Grid, block: Block, place: int | None) -> list[str]:
    assert place is not None
    column = cells.as_text(block.columns[place])
    names: dict[str, str] = {}
    for cell, line in zip(column, block.lines, strict=True):
        if cell not in names:
            names[cell] = cells.label(grid.table, cell, line)
            if cell == grid.names[place] and not cells.is_quantity(cell) and _repeats_header(grid, block, line):
                raise grid.error("the header occurs again; remove this row", line)
    return [names[cell] for cell in column]


def _repeats_header(grid: Grid, block: Block, line: Any) -> bool:
    return all(block.columns[place][block.lines.index(line)] == name for place, name in enumerate(grid.names))


def _bags(
    grid: Grid, sheet: Sheet, members: dict[str, list[tuple[FloatArray, str, str, Any]]], needs_label: bool
) -> Iterator[Sample[Bag]]:
    for bag, rows in members.items():
        values, names, labels, lines = zip(*rows, strict=True)
        given = list(dict.fromkeys(filter(None, labels)))
        if len(given) > 1:
            first, second = (lines[labels.index(label)] for label in given[:2])
            raise grid.error(
                f"bag {bag!r} is labelled {given[1]!r} here and {given[0]!r} in {grid.unit} {first}; "
                "give its rows one label",
                second,
            )
        if needs_label and not given:
            raise grid.error(f"bag {bag!r} has no label; add one, or remove its rows", lines[0])
        yield Sample(Bag(sheet, np.concatenate(values), names), given[0] if given else None, name=bag)


def warn_of_leaks(samples: Sequence[Sample[Bag]]) -> None:
    """A column leaks if no value occurs in two classes, and values either recur or sort the classes apart."""
    if len(samples) > _LEAK_SAMPLES[1]:
        samples = [samples[row] for row in np.random.default_rng(0).choice(len(samples), _LEAK_SAMPLES[1], False)]
    classes, labels = np.unique([str(sample.y) for sample in samples], return_inverse=True)
    if len(samples) < _LEAK_SAMPLES[0] or not 1 < len(classes) <= len(samples) / 5:
        return
    sheet = samples[0].x.sheet
    leaks = []
    for place, column in enumerate(np.array([sample.x.values[0] for sample in samples]).T):
        if is_text := place in sheet.levels:
            column = np.array([each.x.sheet.levels[place][int(each.x.values[0, place])] for each in samples], object)
        distinct, firsts, kinds = np.unique(column, return_index=True, return_inverse=True)
        apart = not is_text and np.count_nonzero(np.diff(labels[firsts])) < len(classes)
        if (labels[firsts][kinds] == labels).all() and (apart or len(distinct) <= len(samples) / 5):
            leaks.append(sheet.layout.features[place])
    if leaks:
        warn(
            f"the label can be read off {listed(leaks)}; "
            f"if that will not be known when you predict, add -o ignore={','.join(leaks[:8])}"
        )
