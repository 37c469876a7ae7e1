"""Dense features, which are kept as references to a table of vectors since each vector serves many options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from spl_framework import AnyArray, FloatArray, IntArray, compiled
from splf_coref.features.links import Rows, offsets, ranges


class Term(NamedTuple):
    """A vector's first ``width`` entries, times ``scale``, in one of its ``blocks`` of columns.

    A ``running`` term is summed over an option and all before it in its menu.
    """

    width: int
    scale: float
    blocks: int = 1
    running: bool = False


def width_of(terms: Sequence[Term]) -> int:
    return sum(term.width * term.blocks for term in terms)


@dataclass(frozen=True)
class Dense:
    """The last columns of a set of menus.

    Attributes
    ----------
    picks
        By term, each option's row of ``vectors``, and its block, or -1 if it has none.
    sparse
        Real-valued features, in columns before those of the terms.
    """

    terms: Sequence[Term]
    vectors: AnyArray
    picks: IntArray
    sparse: Rows | None = None

    def scores(self, w: FloatArray, begins: IntArray, options: IntArray) -> FloatArray:
        """Of the options of whole menus, which start at `begins`."""
        total = self.sparse.scores(w, options) if self.sparse else np.zeros(len(options))
        for term, picks, first in zip(self.terms, self.picks, self._firsts(len(w)), strict=False):
            own = (term.scale * w[first : first + term.blocks * term.width]).reshape(term.blocks, term.width)
            scores = np.zeros(len(options))
            _score(self.vectors, picks, own, options, scores)
            total += running_sums(scores, begins) if term.running else scores
        return total

    def matrix(self, firsts: IntArray, options: IntArray, width: int) -> Any:
        """A row for each option, whose menu starts at `firsts`."""
        from scipy.sparse import csr_array

        # A running term keeps to one block, so its last option tells whether and where it applies.
        blocks = self.picks[:, 1, options]
        sizes = (blocks.T >= 0) * np.array([term.width for term in self.terms])
        places = offsets(sizes.ravel())
        values, columns = np.zeros(places[-1], np.float32), np.empty(places[-1], np.int32)
        for number, (term, first) in enumerate(zip(self.terms, self._firsts(width), strict=False)):
            counts = options - firsts + 1 if term.running else np.ones_like(options)
            passed = ranges(options - counts + 1, counts)[1]
            at = np.repeat(places[number : -1 : len(self.terms)], counts)
            _add(self.vectors, self.picks[number], passed, at, first, term.width, term.scale, values, columns)
        matrix = csr_array((values, columns, places[:: len(self.terms)].astype(np.int32)), (len(options), width))
        return matrix + self.sparse.take(options).matrix(width) if self.sparse else matrix

    def _firsts(self, width: int) -> list[int]:
        return (width - width_of(self.terms) + offsets([term.width * term.blocks for term in self.terms])).tolist()


def picked(rows: IntArray, block: AnyArray | int = 0) -> IntArray:
    """One term's part of `Dense.picks`."""
    return np.array(np.broadcast_arrays(rows, block), np.int32)


def running_sums(values: FloatArray, begins: IntArray) -> FloatArray:
    totals = np.concatenate([[0.0], np.cumsum(values)])
    return totals[1:] - np.repeat(totals[begins[:-1]], np.diff(begins))


@compiled
def _score(vectors: AnyArray, picks: IntArray, w: FloatArray, options: IntArray, out: FloatArray) -> None:
    for place in range(len(options)):
        row, block = picks[0, options[place]], picks[1, options[place]]
        if block >= 0:
            vector, weights, total = vectors[row], w[block], 0.0
            for entry in range(len(weights)):
                total += weights[entry] * vector[entry]
            out[place] = total


@compiled
def _add(
    vectors: AnyArray,
    picks: IntArray,
    options: IntArray,
    places: IntArray,
    first: int,
    width: int,
    scale: float,
    values: AnyArray,
    columns: IntArray,
) -> None:
    for place in range(len(options)):
        row, block = picks[0, options[place]], picks[1, options[place]]
        if block >= 0:
            vector, at = vectors[row], places[place]
            own_values, own_columns = values[at : at + width], columns[at : at + width]
            for entry in range(width):
                own_values[entry] += scale * vector[entry]
                own_columns[entry] = first + block * width + entry
