"""The tag set: which tag may follow which, and which tags a partial label allows."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from spl_framework import AnyArray, BoolArray
from splf_chain.sentences import allowed_tags, may_follow, tag_scheme

Tags = tuple[str, ...]
Label = Sequence[str | None]


class TagSet:
    """``barred`` is −inf where a tag may not follow another, and 0 elsewhere. Its last index is a sentence's edge."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self.numbers = {name: number for number, name in enumerate(names)}
        scheme, states = tag_scheme(names), [*names, None]
        follows = [[may_follow(scheme, previous, tag) for tag in states] for previous in states]
        self.barred = np.where(follows, 0.0, -np.inf)
        self.barred[-1, -1] = 0
        self._barred_pairs = set(map(tuple, np.argwhere(self.barred).tolist()))
        self._openers = {
            name: "B" + name[1:]
            for name, score in zip(names, self.barred[-1], strict=False)
            if score < 0 and name[0] == "I"
        }

    @classmethod
    def completed(cls, names: set[str]) -> "TagSet":
        """With a B- for each I-, which IOB1 data may never show."""
        return cls(sorted(names | set(cls(sorted(names))._openers.values())))

    def repaired(self, y: Label) -> Label:
        """Read an I- that continues nothing as a B-, as IOB1 means it and as the CoNLL scorer does."""
        if self._openers.keys().isdisjoint(y):
            return y
        return tuple(
            self._openers[cell] if cell in self._openers and not self._continues(before, cell) else cell
            for before, cell in pairwise(["O", *y])
        )

    def well_formed(self, y: Label) -> Tags | None:
        """y as repaired, if it has one tag for each token and each may follow the last."""
        numbers = [self.numbers.get(cell or "", -1) for cell in self.repaired(y)]
        if -1 in numbers or not self._barred_pairs.isdisjoint(pairwise([len(self.names), *numbers, len(self.names)])):
            return None
        return tuple(map(self.names.__getitem__, numbers))

    def _continues(self, before: str | None, tag: str) -> bool:
        choices = allowed_tags(before)
        return choices is None or tag in choices or self._openers[tag] in choices

    def allowed(self, labels: Sequence[Label]) -> BoolArray:
        """A row for each token and a column for each tag. A tag that training never saw counts as unknown."""
        cells = list(chain.from_iterable(map(self.repaired, labels)))
        kinds = {cell: number for number, cell in enumerate(set(cells))}
        table = np.zeros((len(kinds), len(self.names)), np.bool_)
        for cell, row in zip(kinds, table, strict=True):
            row[self._choices(cell) or slice(None)] = True
        return table[np.fromiter(map(kinds.__getitem__, cells), np.int64, len(cells))]

    def _choices(self, cell: str | None) -> list[int]:
        return [self.numbers[name] for name in allowed_tags(cell) or () if name in self.numbers]

    def encode(self, tags: Sequence[str]) -> AnyArray:
        return np.fromiter(map(self.numbers.__getitem__, tags), np.int16, len(tags))

    def decode(self, path: AnyArray) -> Tags:
        return tuple(map(self.names.__getitem__, path.tolist()))

    def completions(self, y: Label) -> Iterator[Tags]:
        """Every well-formed tagging that agrees with y."""
        allowed = self.allowed([y])
        unfinished: list[tuple[int, ...]] = [(-1,)]
        while unfinished:
            path = unfinished.pop()
            follows = self.barred[path[-1]] == 0
            if len(path) <= len(y):
                unfinished += [(*path, tag) for tag in np.flatnonzero(allowed[len(path) - 1] & follows[:-1]).tolist()]
            elif follows[-1]:
                yield tuple(self.names[tag] for tag in path[1:])
