"""The input of one sample, and what is known of the table that it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from spl_framework import FloatArray


@dataclass(frozen=True)
class Layout:
    """What each column is for, by name. The model keeps it, so that later files need no options.

    Attributes
    ----------
    texts, dates
        The features that are categories, and those that are written as dates.
    width
        The number of columns of a text file that had no header, and otherwise 0.
    """

    features: tuple[str, ...]
    texts: tuple[str, ...]
    dates: tuple[str, ...]
    label: str
    bag: str
    id: str
    width: int


@dataclass(eq=False)
class Sheet:
    """What the samples of one file share: its layout, and the values of each text feature, by the feature's place."""

    layout: Layout
    levels: Mapping[int, Sequence[str]]


@dataclass(slots=True, eq=False)
class Bag:
    """One row or more, with a column for each feature. NaN is an empty cell, and text is a place in its levels."""

    sheet: Sheet
    values: FloatArray
    row_names: Sequence[str] = ()
