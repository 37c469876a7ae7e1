"""The options of the table task."""

from dataclasses import dataclass
from typing import Literal

from spl_framework import option


@dataclass(frozen=True)
class TableOptions:
    label: str = option(
        "", "The column of classes, by name or number. By default label, class, target or y.", reading=True
    )
    bag: str = option("", "The column that gathers rows into bags. Without it, each row is a sample.", reading=True)
    id: str = option("", "The column that names each row. By default one that looks like an id.", reading=True)
    header: bool | None = option(None, "Whether the first row names the columns. auto judges by it.", reading=True)
    ignore: tuple[str, ...] = option((), "Columns that are not features.")
    keep: tuple[str, ...] = option((), "Columns that are features although they look like ids.")
    text: tuple[str, ...] = option((), "Columns whose values are categories although they look like numbers.")
    max_values: int = option(100, "How many of a text column's commonest values get a feature.", minimum=1)
    kernel: Literal["linear", "rbf"] = option("linear", "rbf lets the border between classes curve.")
    gamma: float = option(
        1.0, "The rbf kernel's sharpness, in units of 1 / the features' total variance.", minimum=1e-6, maximum=1e6
    )
    landmarks: int = option(1000, "How many training rows the rbf kernel compares with.", minimum=1, maximum=8000)
    positive: str = option(
        "", "Of two classes, the one that a single row shows. A bag is then of the other if no row does."
    )
