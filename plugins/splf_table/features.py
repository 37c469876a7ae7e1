"""A row's vector: scaled numbers, marks for gaps and for text values, and perhaps a kernel map of those."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spl_framework import FloatArray, InputError, IntArray, warn
from splf_table.bag import Bag, Layout
from splf_table.columns import listed
from splf_table.options import TableOptions

MAX_CELLS = 2**30
_TAIL = 0.01  # The share at each end of a column that has no say in its scale.
_REACH = 6.0  # In standard deviations.
_ROWS_FOR_SPREAD = 4000
_SMALLEST_EIGENVALUE = 1e-4


@dataclass(frozen=True, eq=False)
class Features:
    """Vectors have a mean squared length of about 1, so that one C suits most tables, and end in a constant 1.

    Attributes
    ----------
    centres, scales
        For each column of numbers.
    gaps
        Which of those had an empty cell in training.
    levels
        For each column of text, the values that have a feature.
    spread
        The root of the total variance of the encoded rows.
    landmarks, whitening
        Nyström's map: the kernel's values at the landmarks, times the inverse root of their own kernel matrix.
    """

    layout: Layout
    centres: FloatArray
    scales: FloatArray
    gaps: IntArray
    levels: Sequence[Sequence[str]]
    spread: float = 1.0
    gamma: float = 1.0
    landmarks: FloatArray | None = None
    whitening: FloatArray | None = None

    @staticmethod
    def fitted(bags: Sequence[Bag], options: TableOptions) -> "Features":
        layout = bags[0].sheet.layout
        numeric, textual = _places(layout)
        values = _stacked(bags, layout)
        centres, scales = np.array([_centre_and_scale(values[:, place]) for place in numeric]).reshape(-1, 2).T
        gaps = np.flatnonzero(np.isnan(values.min(axis=0)[numeric]))
        levels = [_commonest(bags, values[:, place], place, options.max_values) for place in textual]
        features = Features(layout, centres, scales, gaps, levels, gamma=options.gamma)
        length = options.landmarks if options.kernel == "rbf" else features.length
        if len(values) * length > MAX_CELLS:
            raise InputError(
                f"{len(values):,} rows of {length:,} features are over the limit of {MAX_CELLS:,} values; "
                f"lower -o {'landmarks' if options.kernel == 'rbf' else 'max_values'}, or use fewer rows or columns"
            )
        # Each bag has the same say, whatever its size.
        sizes = np.array([len(bag.values) for bag in bags])
        keys = np.random.default_rng(0).exponential(size=len(values)) * np.repeat(sizes, sizes)
        rows = np.argsort(keys)[: max(_ROWS_FOR_SPREAD, options.landmarks)]
        owners = np.repeat(np.arange(len(bags)), sizes)[rows]
        drawn = features.encoded([Bag(bags[n].sheet, values[row, None]) for n, row in zip(owners, rows, strict=True)])
        spread = float(np.sqrt(drawn.var(axis=0, dtype=np.float64).sum())) or 1.0
        features = replace(features, spread=spread)
        if options.kernel == "linear":
            return features
        landmarks = drawn[: options.landmarks] / np.float32(spread)
        strengths, axes = np.linalg.eigh(_kernel(landmarks, landmarks, options.gamma))
        kept = strengths > _SMALLEST_EIGENVALUE
        whitening = (axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32)
        return replace(features, landmarks=landmarks, whitening=whitening)

    @property
    def length(self) -> int:
        return 1 + (self._width if self.whitening is None else self.whitening.shape[1])

    @property
    def _width(self) -> int:
        return len(self.centres) + len(self.gaps) + sum(map(len, self.levels))

    def sources(self) -> list[tuple[str, str]]:
        """For each encoded feature, its column and what it says of that."""
        names = [self.layout.features[place] for place in _places(self.layout)[0]]
        return [
            *((name, "higher") for name in names),
            *((names[place], "empty") for place in self.gaps),
            *(
                (name, f"is {value}" if value else "empty")
                for name, values in zip(self.layout.texts, self.levels, strict=True)
                for value in values
            ),
        ]

    def vectors(self, bags: Sequence[Bag]) -> FloatArray:
        encoded = self.encoded(bags)
        vectors = np.ones((len(encoded), self.length), np.float32)
        for start in range(0, len(encoded), 4096):
            vectors[start : start + 4096, :-1] = self.whitened(self.basis(encoded[start : start + 4096]))
        return vectors

    def encoded(self, bags: Sequence[Bag]) -> FloatArray:
        numeric, textual = _places(self.layout)
        values = _stacked(bags, self.layout)
        encoded = np.zeros((len(values), self._width), np.float32)
        with np.errstate(over="ignore"):
            scaled = np.clip((values.take(numeric, axis=1) - self.centres) / self.scales, -_REACH, _REACH)
        empty = np.isnan(scaled)
        scaled[empty] = 0
        start = len(numeric) + len(self.gaps)
        encoded[:, : len(numeric)], encoded[:, len(numeric) : start] = scaled, empty[:, self.gaps]
        for place, known in zip(textual, self.levels, strict=True):
            columns = {value: start + number for number, value in enumerate(known)}
            found = np.array([columns.get(value, -1) for value in _texts(bags, values[:, place], place)])
            encoded[found >= 0, found[found >= 0]] = 1
            start += len(known)
        return encoded / np.float32(self.spread)

    def basis(self, encoded: FloatArray) -> FloatArray:
        """In double precision, since whitening magnifies rounding."""
        return encoded.astype(np.float64) if self.landmarks is None else _kernel(encoded, self.landmarks, self.gamma)

    def whitened(self, basis: FloatArray) -> FloatArray:
        return basis if self.whitening is None else basis @ self.whitening

    def scorer(self, weights: FloatArray, encoded: FloatArray) -> Callable[[list[int], FloatArray], FloatArray]:
        """A function that says how these rows' scores change when some of their features get other values."""
        if self.landmarks is None or self.whitening is None:
            return lambda places, new: (new - encoded[:, places]) @ weights[:, places].T
        landmarks, shares = self.landmarks, self.whitening @ weights[:, :-1].T
        kernel = _kernel(encoded, landmarks, self.gamma)
        logs = np.log(np.maximum(kernel, 1e-300))

        def change(places: list[int], new: FloatArray) -> FloatArray:
            old = encoded[:, places]
            nearer = 2 * (new - old) @ landmarks[:, places].T - (new * new - old * old).sum(axis=1)[:, None]
            return (np.exp(np.minimum(logs + self.gamma * nearer, 0)) - kernel) @ shares * (new != old).any(1)[:, None]

        return change

    def warn_of_new_values(self, bags: Sequence[Bag], most: int) -> None:
        """Columns that reached the limit are passed over, since training itself had values without a feature."""
        for sheet in {bag.sheet for bag in bags}:
            for place, known in zip(_places(self.layout)[1], self.levels, strict=True):
                if len(known) < most and (new := sorted(set(sheet.levels[place]) - {"", *known})):
                    name = self.layout.features[place]
                    warn(f"column {name!r} has values that training did not, which count for nothing: {listed(new)}")

    def state(self) -> dict[str, Any]:
        return {**vars(self), "layout": vars(self.layout)}

    @staticmethod
    def restored(state: Mapping[str, Any]) -> "Features":
        saved = {**state["layout"], **{key: tuple(state["layout"][key]) for key in ("features", "texts", "dates")}}
        return Features(**{**state, "layout": Layout(**saved)})


def _places(layout: Layout) -> tuple[IntArray, list[int]]:
    """Those of the columns of numbers, and of text."""
    texts = set(layout.texts)
    is_text = np.array([name in texts for name in layout.features])
    return np.flatnonzero(~is_text), np.flatnonzero(is_text).tolist()


def _stacked(bags: Sequence[Bag], layout: Layout) -> FloatArray:
    for sheet in {bag.sheet for bag in bags}:
        if (sheet.layout.features, sheet.layout.texts) != (layout.features, layout.texts):
            raise InputError(
                "the samples' columns are not those of the training data; "
                "read all training files in one call, and later ones with model.task"
            )
    return np.concatenate([bag.values for bag in bags])


def _texts(bags: Sequence[Bag], codes: FloatArray, place: int) -> list[str]:
    texts: list[str] = []
    for sheet, run in itertools.groupby(bags, lambda bag: bag.sheet):
        stop = len(texts) + sum(len(bag.values) for bag in run)
        texts += map(sheet.levels[place].__getitem__, codes[len(texts) : stop].astype(np.int64).tolist())
    return texts


def _commonest(bags: Sequence[Bag], codes: FloatArray, place: int, most: int) -> list[str]:
    counts = Counter(_texts(bags, codes, place))
    if len(counts) > most:
        name = bags[0].sheet.layout.features[place]
        warn(f"column {name!r} has over {most} values, and only the commonest count; -o max_values= allows more")
    return sorted(sorted(counts, key=lambda value: (-counts[value], value))[:most])


def _centre_and_scale(column: FloatArray) -> tuple[float, float]:
    """The mean and standard deviation once the tails are pulled in, unless the tails are all that varies."""
    values = np.sort(column[~np.isnan(column)])
    if not len(values) or values[0] == values[-1]:
        return 0.0, np.inf  # Whatever it holds later counts for nothing.
    tail = int(np.ceil(_TAIL * len(values)))
    if values[tail] < values[-1 - tail]:
        values = values.clip(values[tail], values[-1 - tail])
    unit = max(-values[0], values[-1])  # Squares of the values themselves could overflow.
    return float((values / unit).mean() * unit), float((values / unit).std() * unit) or np.inf


def _kernel(rows: FloatArray, landmarks: FloatArray, gamma: float) -> FloatArray:
    a, b = rows.astype(np.float64), landmarks.astype(np.float64)
    return np.exp(gamma * (2 * a @ b.T - (a * a).sum(axis=1)[:, None] - (b * b).sum(axis=1)))
