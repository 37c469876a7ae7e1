"""Which column is the label, the bag or the id, and which are features."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spl_framework import warn
from spl_framework.files import Table
from splf_table.bag import Layout
from splf_table.blocks import Block
from splf_table.cells import GAPS, as_text, holds_dates, is_quantity
from splf_table.grids import Grid
from splf_table.options import TableOptions

LABEL_NAMES = ("label", "class", "target", "y")
_ID_NAME = re.compile(r"(?i:|#|unnamed: 0|index|(.*[\W_])?(id|uuid))|.*[a-z](Id|ID)")
_DRESSED_NUMBER = re.compile(
    r"[-+−(]?[$€£¥]? ?[-+−]?\d[\d.,'’\s/:]*[%$€£¥)]?"
    r"|(?i:(\d\d?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -](\d\d?,? )?\d{2,4})"
)
_ROWS_TO_JUDGE = 20


@dataclass(frozen=True)
class Places:
    """Where a layout's columns are in one file."""

    features: Sequence[int]
    label: int | None
    bag: int | None
    id: int | None


class Header:
    """Finds columns by their exact name, then whatever their case and punctuation, then by number."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.places: dict[str, list[int]] = {}
        for place, name in enumerate(grid.names):
            self.places.setdefault(name, []).append(place)

    def find(self, *names: str) -> int | None:
        for name in filter(None, names):
            if len(places := self.places.get(name, [])) > 1:
                raise self.grid.error(f"two columns are called {name!r}; rename one")
            if places:
                return places[0]
            if not Table.is_number(name) and (place := self.grid.table.column(name)) is not None:
                return place
        return None

    def given(self, name: str, option: str) -> int:
        if (place := self.find(name)) is not None:
            return place
        if re.fullmatch(r"-?[0-9]{1,9}", name) and 0 < abs(number := int(name)) <= len(self.grid.names):
            return number - 1 if number > 0 else number + len(self.grid.names)
        raise self.grid.error(f"there is no column {name!r}; check -o {option}= ({self.listing(name)})")

    def listing(self, near: str = "") -> str:
        names = self.grid.names
        if self.grid.numbered:
            return f"the table seems to have no header, so its columns are 1 to {len(names)}; -o header=true overrules"
        if close := difflib.get_close_matches(near, names, n=1):
            return f"the nearest is {close[0]!r}"
        return f"the columns: {listed(names)}"


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:8]) + (f" and {len(names) - 8:,} more" if names[8:] else "")


def choose_layout(grid: Grid, opening: Block, options: TableOptions, needs_label: bool) -> tuple[Layout, Places]:
    """Judge a training table by its opening rows."""
    header, names = Header(grid), grid.names
    label = (
        header.given(options.label, "label") if options.label else header.find(*LABEL_NAMES[: 4 if needs_label else 1])
    )
    if label is None and needs_label:
        raise grid.error(f"no column is called label; name the column of classes with -o label= ({header.listing()})")
    bag = header.given(options.bag, "bag") if options.bag else None
    if bag is not None and bag == label:
        raise grid.error("bag and label are the same column; give each its own")
    row_id = header.given(options.id, "id") if options.id else None
    ignored, kept, texts = (
        {header.given(name, option) for name in getattr(options, option)} for option in ("ignore", "keep", "text")
    )
    features = []
    for place, name in enumerate(names):
        if place in (label, bag, row_id) or place in ignored:
            continue
        if bag is None and name.lower() == "bag" and place not in kept | texts:
            warn(f"{grid.table.path}: each row is a sample of its own; to gather rows into bags, add -o bag={name}")
        if name in grid.extras:
            continue
        cells = opening.columns[place]
        if isinstance(cells, np.ndarray) and cells.dtype.kind == "f" and not _ID_NAME.fullmatch(name):
            cells = cells[: 2 * _ROWS_TO_JUDGE]  # Enough to tell, and svmlight has many columns.
        filled = [cell for cell in as_text(cells) if cell not in GAPS]
        is_text = 2 * sum(map(is_quantity, filled)) < len(filled)
        if place not in kept | texts and name not in grid.texts:
            if not name and not filled:
                continue
            if len(filled) == len(cells) and _is_id(name, filled, is_text):
                warn(
                    f"{grid.table.path}: column {name or place + 1!r} looks like an id, so it is no feature; "
                    f"confirm with -o {'id' if row_id is None else 'ignore'}={name or place + 1}, "
                    f"or overrule with -o keep={name or place + 1}"
                )
                row_id = place if row_id is None else row_id
                continue
            _check_kind(grid, name, filled, is_text)
        if not name:
            raise grid.error(f"column {place + 1} has no name; name it, or add -o ignore={place + 1}")
        header.find(name)  # It refuses a name that two columns have.
        features.append(place)
        texts |= {place} if is_text or name in grid.texts else set()
    if not features:
        raise grid.error("no column is left as a feature; add one, or check the separator and the options")
    layout = Layout(
        tuple(names[place] for place in features),
        tuple(names[place] for place in features if place in texts),
        tuple(names[place] for place in features if place not in texts and holds_dates(opening.columns[place])),
        label="" if label is None else names[label],
        bag="" if bag is None else names[bag],
        id="" if row_id is None else names[row_id],
        width=len(names) if grid.numbered else 0,
    )
    return layout, Places(features, label, bag, row_id)


def match_layout(grid: Grid, layout: Layout, options: TableOptions, needs_label: bool) -> Places:
    """Find a known layout's columns in another table."""
    header = Header(grid)

    def place_of(option: str, needed: bool) -> int | None:
        given, known = getattr(options, option), getattr(layout, option)
        # A number counted the training table's columns, which may have had another order.
        if (place := header.find(given, known) if not Table.is_number(given) else header.find(known)) is not None:
            return place
        if needed and not given and not known:
            given = LABEL_NAMES[0]
        return header.given(given or known, option) if needed else None

    found = [header.find(name) for name in layout.features]
    if missing := [name for name, place in zip(layout.features, found, strict=True) if place is None]:
        raise grid.error(
            f"the table lacks {listed(missing)}, which training had; add it ({header.listing(missing[0])})"
        )
    features = [place for place in found if place is not None]
    if len(set(features)) < len(features):
        twice = grid.names[max(features, key=features.count)]
        raise grid.error(f"column {twice!r} matches two of the training data's; name them as that did")
    row_id = place_of("id", False)
    if row_id is None and options.id and options.id != layout.id and not layout.id:
        row_id = header.given(options.id, "id")
    if row_id is None and not grid.names[0]:
        row_id = 0  # The index that pandas writes.
    label = place_of("label", True) if needs_label else None
    return Places(features, label, place_of("bag", bool(layout.bag or options.bag)), row_id)


def _is_id(name: str, cells: Sequence[str], is_text: bool) -> bool:
    if len(set(cells)) < len(cells):
        return False
    if _ID_NAME.fullmatch(name):
        return is_text or all(map(str.isdigit, cells))
    words = is_text and not all(map(_DRESSED_NUMBER.fullmatch, cells))
    return len(cells) >= _ROWS_TO_JUDGE and (words or Table.counts_up(cells))


def _check_kind(grid: Grid, name: str, cells: Sequence[str], is_text: bool) -> None:
    if is_text and 2 * sum(_DRESSED_NUMBER.fullmatch(cell) is not None for cell in cells) > len(cells):
        example = next(cell for cell in cells if not is_quantity(cell))
        raise grid.error(
            f"column {name!r} holds values such as {example[:40]!r}; write numbers as 1234.5 and dates as 2024-12-31, "
            f"or add -o text={name} if they are categories, or -o ignore={name}"
        )
    if not is_text and name and _ID_NAME.fullmatch(name) and all(map(str.isdigit, cells)):
        warn(
            f"{grid.table.path}: column {name!r} is named like an id, but repeats, and is read as a quantity; "
            f"add -o text={name}, -o bag={name} or -o ignore={name}, or confirm with -o keep={name}"
        )
