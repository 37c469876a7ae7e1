"""The files that a command reads, so that none of its outputs takes the place of one.

Python announces each file that it opens and each module that it runs, whichever plugin, library or thread asks.
"""

import functools
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spl_framework.core.errors import InputError
from spl_framework.files.streams import list_files


@dataclass
class _Command:
    inputs: dict[tuple[int, int], str | int] = field(default_factory=dict)
    outputs: set[Path] = field(default_factory=set)


_running: list[_Command] = []
_own_file = ContextVar("own_file", default=False)


@contextmanager
def watching_inputs() -> Iterator[None]:
    """Outside this, the other functions here do nothing."""
    _listen()
    _running.append(_Command())
    try:
        yield
    finally:
        _running.pop()


@contextmanager
def not_an_input() -> Iterator[None]:
    """For a file that the command rightly both reads and writes, such as its checkpoint or a cached array."""
    token = _own_file.set(True)
    try:
        yield
    finally:
        _own_file.reset(token)


def note_inputs(files: Iterable[Any]) -> None:
    """Each is a path or a file descriptor. Those that do not exist are passed over."""
    for file in files if _running else ():
        with suppress(OSError, ValueError, TypeError, IndexError):
            name = file if isinstance(file, int) else os.path.abspath(os.fsdecode(file))  # noqa: PTH100
            _running[-1].inputs[_identity(name)] = name


def note_unseen_reading(folder: Path) -> None:
    """If Python opened nothing in a data folder, compiled code or another process reads it: any file may be meant."""
    if _running and _running[-1].outputs:
        with suppress(InputError):  # It is no folder, or one that cannot be listed.
            files = [file for file in list_files(folder) if file.suffix not in (".py", ".pyc", ".splf")]
            note_inputs(() if any(map(_is_input, files)) else files)


def check_outputs(*paths: Path) -> None:
    """Refuse these outputs if they have been read. Without any, look again at all that were checked before."""
    for command in () if _own_file.get() else _running:
        command.outputs.update(paths)
        for path in paths or sorted(command.outputs):
            if _is_input(path):
                raise InputError("this command also reads this file, which would be lost; choose another name", path)


def _is_input(path: Path) -> bool:
    try:
        identity = _identity(path)
        # The number of a deleted file may have passed to a new one.
        return path.is_file() and _identity(_running[-1].inputs[identity]) == identity
    except (OSError, KeyError):
        return False


def _identity(file: str | int | Path) -> tuple[int, int]:
    """The same through every symbolic or hard link."""
    status = os.stat(file)  # noqa: PTH116
    return status.st_dev, status.st_ino


@functools.cache
def _listen() -> None:
    """A hook cannot be removed, so there is one for the life of the process."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            file, _, flags = arguments
            if not (isinstance(file, int) or flags & (os.O_WRONLY | os.O_TRUNC) or _own_file.get()):
                note_inputs([file])
        elif event == "exec":  # A module's source is not opened once it has been compiled.
            note_inputs([getattr(arguments[0], "co_filename", None)])
        elif event == "sqlite3.connect":
            note_inputs(arguments)

    sys.addaudithook(hear)
