"""Writing so that a failure, a full disk or a kill leaves the old file whole."""

import gzip
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from spl_framework.core.errors import InputError
from spl_framework.files.inputs import check_outputs


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` once it is complete and on disk."""
    with _replacing_together() as drafts, _drafting(path, drafts) as file:
        yield file


def write_output(path: Path, content: str | bytes | Iterable[tuple[str, bytes]]) -> None:
    """Write one file, gzipped if its name says so, or a folder of them."""
    with _replacing_together() as drafts:
        for target, part in [(path, content)] if isinstance(content, str | bytes) else _placed(path, content):
            data = part.encode(errors="replace") if isinstance(part, str) else part
            with _drafting(target, drafts) as file:
                file.write(gzip.compress(data, mtime=0) if target.suffix.lower() == ".gz" else data)


def _placed(folder: Path, files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[Path, str | bytes]]:
    for name, part in files:
        target = folder / name
        if not target.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"the name {name!r} leads out of this folder; rename that input", folder)
        make_folder(target.parent)
        yield target, part


@contextmanager
def _replacing_together() -> Iterator[dict[Path, Path]]:
    """Nothing is replaced until all is written, since making a later file may read an earlier one's target."""
    drafts: dict[Path, Path] = {}
    try:
        yield drafts
        for path in drafts.values():
            check_outputs(path)
        for draft, path in drafts.items():
            try:
                draft.replace(path.resolve())
            except OSError as error:
                raise _unwritable(path, error) from None
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def _drafting(path: Path, drafts: dict[Path, Path]) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout, is not replaced.
            with path.open("wb") as stream:
                yield stream
            return
        drafts[draft := _draft(path.resolve())] = path
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
    except BrokenPipeError:
        raise  # Its reader has had enough, which calls for no message.
    except OSError as error:
        raise _unwritable(path, error) from None


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def check_writable(path: Path, inputs: Iterable[Path] = (), may_be_folder: bool = False) -> None:
    """Find out before the work, and without touching `path`, that it can be written and is not an input."""
    check_outputs(path)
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
