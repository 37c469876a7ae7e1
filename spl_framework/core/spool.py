"""A list that lies in a temporary file."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar, cast, overload

from spl_framework.core.errors import InputError

Item = TypeVar("Item")
Other = TypeVar("Other")

_PAGE = 4096


class Spool(Sequence[Item]):
    """Items that are pickled to a temporary file as they come, and read back a page at a time.

    So they are copies: a change to one does not last, and what they shared is shared no longer. Read them in rising
    order.
    """

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts = [0]
        self._unwritten: list[Item] = []
        self._open_page: tuple[object, list[Item]] = None, []
        self._seeking = threading.Lock()
        self.extend(items)

    @staticmethod
    def like(model: Sequence[Any], items: Iterable[Other]) -> "list[Other] | Spool[Other]":
        """The items in a `Spool` if the model is one, and otherwise in a list."""
        return Spool(items) if isinstance(model, Spool) else list(items)

    def append(self, item: Item) -> None:
        self._unwritten.append(item)
        if len(self._unwritten) == _PAGE:
            self._write()

    def extend(self, items: Iterable[Item]) -> None:
        remaining = iter(items)
        while more := list(islice(remaining, _PAGE - len(self._unwritten))):
            self._unwritten += more
            if len(self._unwritten) == _PAGE:
                self._write()

    def __len__(self) -> int:
        return (len(self._starts) - 1) * _PAGE + len(self._unwritten)

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(map(self._read, range(len(self._starts))))

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self._page(rows // _PAGE)[rows % _PAGE]
        if rows.step != 1:
            return [self[row] for row in rows]
        firsts = range(rows.start - rows.start % _PAGE, rows.stop, _PAGE)
        return [
            x for first in firsts for x in self._page(first // _PAGE)[max(rows.start - first, 0) : rows.stop - first]
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)

    def _page(self, number: int) -> list[Item]:
        key, items = self._open_page
        if key != (number, len(self)):
            self._open_page = _, items = (number, len(self)), self._read(number)
        return items

    def _read(self, number: int) -> list[Item]:
        # The last items are copied too, so that a few behave as many do.
        if number == len(self._starts) - 1:
            return cast(list[Item], pickle.loads(pickle.dumps(self._unwritten, pickle.HIGHEST_PROTOCOL)))
        with self._seeking:
            self._file.seek(self._starts[number])
            return cast(list[Item], pickle.load(self._file))

    def _write(self) -> None:
        try:
            self._file.seek(self._starts[-1])
            pickle.dump(self._unwritten, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            advice = "free some space there, or set TMPDIR to another folder"
            raise InputError(
                f"the samples cannot be stored ({error.strerror}); {advice}", tempfile.gettempdir()
            ) from None
        self._starts.append(self._file.tell())
        self._unwritten = []


def picked(items: Sequence[Item], rows: Sequence[int]) -> list[Item]:
    """These rows' items. They are read in rising order, which a `Spool` needs to be quick."""
    found = {row: items[row] for row in sorted(rows)}
    return [found[row] for row in rows]
