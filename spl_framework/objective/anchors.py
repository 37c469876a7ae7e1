"""The latent values that fix a convex step."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from spl_framework.core.arrays import AnyArray, BoolArray, IntArray
from spl_framework.execution.dataset import Dataset
from spl_framework.linalg.rows import Rows, differences


class Unfetched(Rows):
    """The Φ of numbered latent values. They stay with the batches until something asks for them all."""

    def __new__(cls, *_: Any, **fields: Any) -> Any:
        """`dataclasses.replace` names the fields, and gets plain `Rows`."""
        return Rows(**fields) if fields else super().__new__(cls)

    def __init__(self, dataset: Dataset, codes: AnyArray, /) -> None:
        vars(self).update(dataset=dataset, codes=codes, length=dataset.length)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (*self.store, self.length)

    def __len__(self) -> int:
        return len(self.codes)

    def __getattr__(self, name: str) -> Any:
        if name not in ("values", "bounds", "offsets", "columns"):
            raise AttributeError(name)
        return getattr(self._whole, name)

    @functools.cached_property
    def _whole(self) -> Rows:
        return self.dataset.features(self.dataset.all_rows, self.codes)

    def take(self, rows: IntArray) -> Rows:
        rows = self._chosen(rows)
        if (rows[1:] < rows[:-1]).any():
            return super().take(rows)
        return self.dataset.features(rows, self.codes[rows])


@dataclass(frozen=True, eq=False)
class Anchors:
    """The imputed Φ(xᵢ, yᵢ, hᵢ*) of every sample, which fix the convex step.

    Attributes
    ----------
    codes
        The imputed values, in a form that only the engine reads.
    tight
        Whether the step uses the tight bound, in which only a wrong y is a rival.
    """

    features: Rows
    codes: AnyArray
    tight: bool = False

    def differ(self, other: "Anchors", rows: IntArray) -> BoolArray:
        """Which of these samples have another anchor there."""
        own, others = self.features, other.features
        # Anchors from a checkpoint may have only their codes.
        if not len(others) or (isinstance(own, Unfetched) and isinstance(others, Unfetched)):
            return np.asarray(self.codes[rows] != other.codes[rows], np.bool_)
        return differences(own, others, rows)


def anchors_of(dataset: Dataset, codes: AnyArray, tight: bool = False) -> Anchors:
    features = Unfetched(dataset, codes) if dataset.numbered else dataset.features(dataset.all_rows, codes)
    return Anchors(features, codes, tight)
