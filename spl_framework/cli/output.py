"""Standard output and standard error that fail without a traceback, whoever writes to them."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Stream(io.FileIO):
    """Once a write has failed, the rest is dropped. Messages that cannot be told do not stop the work."""

    failed = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True
            if self.fileno() != 1:
                return len(data)
            if not isinstance(error, BrokenPipeError):
                message = f"Error: standard output cannot be written ({error.strerror}); send it elsewhere"
                print(message, file=sys.stderr)
            raise SystemExit(1) from None


@contextmanager
def failing_plainly() -> Iterator[None]:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # Closed, as by >&-
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115, PTH123
        elif stream is getattr(sys, f"__{name}__") and not stream.isatty():
            buffer = io.BufferedWriter(_Stream(stream.fileno(), "w", closefd=False))
            by_line = stream.line_buffering or stream.write_through
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=by_line))
    try:
        yield
    finally:
        sys.stdout.flush()
