"""Writing so that a failure, a full disk or a kill leaves the old file whole."""

import gzip
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from spl_framework.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` once it is complete and on disk."""
    try:
        if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout, is not replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        draft = _draft(target)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def write_output(path: Path, content: str | bytes | Iterable[tuple[str, bytes]]) -> None:
    """Write one file, gzipped if its name says so, or a folder of them."""
    if isinstance(content, str | bytes):
        data = content.encode(errors="replace") if isinstance(content, str) else content
        with replacing(path) as file:
            file.write(gzip.compress(data, mtime=0) if path.suffix.lower() == ".gz" else data)
        return
    for name, part in content:
        target = path / name
        if not target.resolve().is_relative_to(path.resolve()):
            raise InputError(f"the name {name!r} leads out of this folder; rename that input", path)
        make_folder(target.parent)
        write_output(target, part)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def check_writable(path: Path, inputs: Iterable[Path] = (), may_be_folder: bool = False) -> None:
    """Find out before the work, and without touching `path`, that it can be written and is not an input."""
    try:
        if any(path.resolve() == other.resolve() for other in inputs):
            raise InputError("this command also reads or writes this file elsewhere; choose another name", path)
        if path.is_dir() and not may_be_folder:
            raise InputError("this is a folder; give a file's name", path)
        if path.is_dir() or path.is_file() or not path.exists():
            draft = _draft(path / "file" if path.is_dir() else path.resolve())
            draft.touch(exist_ok=False)
            draft.unlink()
    except OSError as error:
        raise _unwritable(path, error) from None


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.part")


def _unwritable(path: Path, error: OSError) -> InputError:
    advice = "make its folder first" if isinstance(error, FileNotFoundError) else "choose another place"
    return InputError(f"cannot be written ({error.strerror or error}); {advice}", path)
