"""From a grid of cells to samples."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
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
    blank: set[int] = set()
    if layout is None:
        layout, places = choose_layout(grid, opening, options, needs_label)
        blank = {n for n, name in enumerate(layout.features) if name not in layout.texts}
    else:
        places = match_layout(grid, layout, options, needs_label)
    texts = set(layout.texts)
    codes: dict[int, dict[str, int]] = {n: {} for n, name in enumerate(layout.features) if name in texts}
    levels: dict[int, list[str]] = {}
    sheet = Sheet(layout, levels)
    samples: list[Sample[Bag]] = []
    members: dict[str, list[tuple[FloatArray, str, str, Any]]] = {}
    for block in itertools.chain([opening], grid.blocks):
        sheet.layout = _with_late_dates(sheet.layout, block, places, blank)
        values = _values(grid, block, sheet.layout, places, codes)
        names = [f"{prefix}{grid.unit} {line}" for line in block.lines]
        if places.id is not None:
            ids = zip(cells.as_text(block.columns[places.id]), names, strict=True)
            names = [name if given in cells.GAPS else given for given, name in ids]
        labels = _labels(grid, block, places.label) if needs_label else [label or ""] * len(names)
        rows = zip(values[:, None], names, labels, block.lines, strict=True)
        if places.bag is not None:
            for bag, row in zip(cells.as_text(block.columns[places.bag]), rows, strict=True):
                if bag in cells.GAPS:
                    raise grid.error("the row names no bag; fill it in, or remove the row", row[-1])
                members.setdefault(bag, []).append(row)
        elif needs_label and not all(labels):
            raise grid.error("the row has no label; fill it in, or remove the row", block.lines[labels.index("")])
        else:
            named = places.id is not None
            samples += [Sample(Bag(sheet, x, (name,) if named else ()), y or None, name=name) for x, name, y, _ in rows]
    levels.update({place: list(seen) for place, seen in codes.items()})
    return samples or list(_bags(grid, sheet, members, needs_label))


def _with_late_dates(layout: Layout, block: Block, places: Places, blank: set[int]) -> Layout:
    """A column that has been empty so far takes the kind of its first value, and leaves `blank`."""
    for feature in sorted(blank):
        if (dates := cells.holds_dates(block.columns[places.features[feature]])) is not None:
            blank.remove(feature)
            if dates and (name := layout.features[feature]) not in layout.dates:
                layout = replace(layout, dates=(*layout.dates, name))
    return layout


def _check_dates(grid: Grid, block: Block, place: int, dates: bool) -> None:
    """A spreadsheet may save a date as a count of days, which would pass for seconds, or make a date of a number."""
    if (row := cells.first_of_other_kind(block.columns[place], dates)) is not None:
        fault = "numbers where it had dates; write them as 2024-12-31" if dates else "a date among numbers; correct it"
        raise grid.error(f"column {grid.names[place]!r} holds {fault}", block.lines[row])


def _values(grid: Grid, block: Block, layout: Layout, places: Places, codes: dict[int, dict[str, int]]) -> FloatArray:
    values = np.empty((len(block.lines), len(places.features)))
    numeric = [feature for feature in range(len(places.features)) if feature not in codes]
    numbers = None if layout.dates else block.numbers([places.features[feature] for feature in numeric])
    if numbers is not None:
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
        _check_dates(grid, block, place, layout.features[feature] in layout.dates)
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


def warn_of_spellings(samples: Sequence[Sample[Bag]]) -> None:
    spellings: dict[str, list[str]] = {}
    for label in sorted({str(sample.y) for sample in samples}):
        spellings.setdefault(label.casefold(), []).append(label)
    if alike := next((labels for labels in spellings.values() if len(labels) > 1), None):
        warn(f"the labels {listed(alike)} differ only in case, but are separate classes; spell each class one way")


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
