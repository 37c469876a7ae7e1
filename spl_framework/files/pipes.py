"""A pipe is copied to a temporary file, since readers look at a file's start and then open it again."""

import atexit
import gzip
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from spl_framework.core import limits
from spl_framework.core.errors import InputError
from spl_framework.files.images import image_suffix
from spl_framework.files.inputs import note_inputs

_STANDARD_INPUT = (Path("-"), Path("/dev/stdin"))
_typed: dict[Path, Path] = {}  # For each copy, what the user called it.
_commands: list[tuple[dict[Path, Path], ExitStack]] = []


def is_pipe(path: Path) -> bool:
    """A file named "-" wins. A descriptor counts even if a file is behind it, as its name has no suffix."""
    if path in _STANDARD_INPUT:
        return path.is_absolute() or not path.exists()
    return path.is_fifo() or (path.parent in (Path("/dev/fd"), Path("/proc/self/fd")) and path.is_file())


@contextmanager
def sharing_pipes() -> Iterator[None]:
    """Within this, a pipe may be named twice, and its copy goes at the end. Other copies last until Python exits."""
    with ExitStack() as cleanup:
        _commands.append(({}, cleanup))
        cleanup.callback(_commands.pop)
        cleanup.callback(_typed.clear)
        yield


def spooled(pipe: Path) -> Path:
    """A file of the pipe's content, unpacked if it is gzip, and with the suffix that a binary format is told by."""
    copies, cleanup = _commands[-1] if _commands else ({}, None)
    key = _STANDARD_INPUT[0] if pipe in _STANDARD_INPUT else pipe
    if key not in copies:
        try:
            folder = Path(tempfile.mkdtemp(prefix="splf-"))
            (cleanup.callback if cleanup else atexit.register)(shutil.rmtree, folder, ignore_errors=True)
            copy = _copy(pipe, folder)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"the gzip data is cut or damaged ({error}); check what feeds the pipe", pipe) from None
        except OSError as error:
            advice = "check the pipe, or set TMPDIR to a folder with room"
            raise InputError(f"cannot be copied to a temporary file ({error.strerror}); {advice}", pipe) from None
        copies[key], _typed[copy] = copy, pipe
    return copies[key]


def as_typed(text: str) -> str:
    """Text with each copy's path, and the name that it was given, changed back to the pipe's."""
    for copy, pipe in _typed.items():
        text = text.replace(str(copy), str(pipe)).replace(str(copy.parent), str(pipe.parent))
        text = text if pipe.suffix else text.replace(copy.name, pipe.name)
    return text


def _copy(pipe: Path, folder: Path) -> Path:
    standard = pipe in _STANDARD_INPUT
    if standard and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("nothing is piped into standard input; pipe the data in, or name a file", pipe)
    note_inputs([0] if standard else [])
    with nullcontext(sys.stdin.buffer) if standard else pipe.open("rb") as stream:
        start = _save(stream, folder / "piped", pipe)
    if start.startswith(b"\x1f\x8b"):
        with gzip.open(packed := (folder / "piped").rename(folder / "packed")) as unpacked:
            start = _save(unpacked, folder / "piped", pipe)
        packed.unlink()
    name = pipe.stem if pipe.suffix.lower() == ".gz" else pipe.name
    suffix = "" if Path(name).suffix else _numpy_suffix(start) or image_suffix(folder / "piped")
    return (folder / "piped").rename(folder / (name + suffix))


def _save(stream: Any, path: Path, pipe: Path) -> bytes:
    """Returns the first bytes."""
    with path.open("w+b") as file:
        while chunk := stream.read(2**20):
            if file.tell() + len(chunk) > limits.MAX_UNPACKED_BYTES:
                raise InputError(f"is over the limit of {limits.MAX_UNPACKED_BYTES:,} bytes; split it", pipe)
            file.write(chunk)
        if not file.tell():
            raise InputError("nothing came through the pipe; check the command that feeds it", pipe)
        file.seek(0)
        return file.read(512)


def _numpy_suffix(start: bytes) -> str:
    if start.startswith(b"PK\x03\x04"):
        return ".npz" if b".npy" in start else ".zip"
    return ".npy" if start.startswith(b"\x93NUMPY") else ""
