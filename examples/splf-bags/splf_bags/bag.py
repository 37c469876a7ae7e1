"""The input of one sample."""

from collections.abc import Sequence
from dataclasses import dataclass

from spl_framework import FloatArray, InputError


@dataclass(frozen=True)
class Bag:
    """Rows of numbers, with a name for each column and for each row."""

    values: FloatArray
    columns: tuple[str, ...]
    row_names: Sequence[str]

    def select(self, columns: tuple[str, ...]) -> FloatArray:
        """The values of these columns, in this order."""
        if columns == self.columns:
            return self.values
        places = {name: place for place, name in enumerate(self.columns)}
        if missing := [name for name in columns if name not in places]:
            raise InputError(f"a bag has no column {missing[0]!r}; give every bag the same features")
        return self.values[:, [places[name] for name in columns]]
