"""The report's table of the columns that weigh most."""

from collections.abc import Sequence

import numpy as np

from spl_framework import FloatArray, TableView
from splf_table.bag import Bag
from splf_table.features import Features

_SHOWN = 20
_ROWS = 500


def heaviest_columns(features: Features, weights: FloatArray, classes: Sequence[str], bags: Sequence[Bag]) -> TableView:
    """`weights` has a row for each of `classes`. A kernel has no weight for a column, so each is shuffled in turn."""
    rng = np.random.default_rng(0)
    drawn = [bags[row] for row in rng.permutation(len(bags))[:_ROWS]]
    encoded = features.encoded([Bag(bag.sheet, bag.values[rng.integers(len(bag.values)), None]) for bag in drawn])
    if len(weights) > 1:
        weights = weights - weights.mean(axis=0)  # What all classes share decides nothing.
    sources = features.sources()
    parts: dict[str, list[int]] = {}
    for place, (name, _) in enumerate(sources):
        parts.setdefault(name, []).append(place)
    other = encoded[rng.permutation(len(encoded))]
    scorer = features.scorer(weights, encoded)
    found = []
    for name, places in parts.items():
        change, step = scorer(places, other[:, places]), other[:, places] - encoded[:, places]
        trends = step.T @ change
        place, number = divmod(int(np.argmax(trends if len(classes) > 1 else np.abs(trends))), len(classes))
        side = "for" if trends[place, number] > 0 else "against"
        if weight := float(np.sqrt((change**2).sum(axis=1).mean())):
            found.append((weight, name, f"{sources[places[place]][1]}: {side} {classes[number]}"))
    return TableView(
        "Heaviest columns",
        ["Column", "Weight", "Main trend"],
        [[name, round(weight, 3), trend] for weight, name, trend in sorted(found, reverse=True)[:_SHOWN]],
        "A column's weight is how far a row's score moves, as a root mean square, when it gets that column's value "
        "from another row. Training aims at a margin of 1. Columns that say the same share their weight.",
    )


def rows_view(columns: Sequence[str], rows: Sequence[tuple[str, Bag, int]]) -> TableView:
    """For each caption, some cells of one row of a bag."""
    return TableView(
        "The suspects' rows",
        ["Sample", *columns],
        [
            [caption + (f" · {bag.row_names[row]}" if len(bag.values) > 1 else "")]
            + [_cell(bag, row, name) for name in columns]
            for caption, bag, row in rows
        ],
        "The heaviest columns. A bag shows the row that speaks most for its label.",
    )


def _cell(bag: Bag, row: int, name: str) -> str:
    layout = bag.sheet.layout
    value = bag.values[row, place := layout.features.index(name)]
    if place in bag.sheet.levels:
        return bag.sheet.levels[place][int(value)]
    if np.isnan(value):
        return ""
    if name in layout.dates and abs(value) < 1e12:
        return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00")
    return f"{value:.10g}"
