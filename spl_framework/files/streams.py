"""Bytes, lines and arrays from plain or gzipped files."""

import gzip
import math
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from spl_framework.core import limits
from spl_framework.core.arrays import AnyArray
from spl_framework.core.errors import InputError

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)
_MOST_COMPRESSION = 1032  # Deflate's highest ratio.
_LITTER = ("__macosx", "@eadir", "#recycle", "#snapshot", "$recycle.bin", "thumbs.db", "desktop.ini")


def plain_suffix(path: Path) -> str:
    """The file's suffix in lower case, under any ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def list_files(folder: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """The files in and below a folder, sorted, without hidden ones and those that archivers and file servers leave.

    Links are followed. A broken one is listed, so that reading it fails rather than a sample going missing.
    """
    return [path for path in _walk(folder, ()) if suffixes is None or plain_suffix(path) in suffixes]


def _walk(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        return
    try:
        for path in sorted(folder.iterdir()):
            if path.name.startswith(".") or path.name.lower() in _LITTER:
                continue
            if path.is_dir():
                yield from _walk(path, (*ancestors, real))
            elif path.is_file() or not path.exists():
                yield path
    except OSError as error:
        raise InputError(f"cannot be listed ({error.strerror}); check the path", folder) from None


def read_lines(path: Path, *, longest: int | None = None) -> Iterator[str]:
    """Yield a UTF-8 file's lines without their endings. `longest` replaces the usual limit on a line's characters."""
    longest = longest or limits.MAX_LINE_CHARACTERS
    _check_size(path)
    empty = 0
    with _opened(path, "rt", encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
            if len(line) > longest:
                raise InputError(
                    f"the line is over the limit of {longest:,} characters; wrap or split it",
                    path,
                    number,
                )
            empty = empty + 1 if line.isspace() else 0
            if empty > limits.MAX_EMPTY_LINES:
                raise InputError(
                    f"this is over the limit of {limits.MAX_EMPTY_LINES:,} empty lines in a row; remove them",
                    path,
                    number,
                )
            if "\0" in line:
                raise InputError("this is not UTF-8 text; check the file, or save it as UTF-8", path, number)
            # Files that were joined end to end have a byte-order mark at each join.
            yield line.rstrip("\n").removeprefix("\ufeff")


def _check_size(path: Path) -> None:
    """Count before parsing, which would take minutes, and all the memory, to reach a limit."""
    size = feeds = returns = 0
    with _opened(path, "rb") as file:
        stored = path.stat().st_size
        if stored > limits.MAX_UNPACKED_BYTES:
            raise _too_large(path)
        if stored * (_MOST_COMPRESSION if _is_gzip(path) else 1) <= min(limits.MAX_LINES, limits.MAX_UNPACKED_BYTES):
            return
        while chunk := file.read(2**18):
            codes = np.frombuffer(chunk, np.uint8)
            size += len(chunk)
            feeds += int(np.count_nonzero(codes == ord("\n")))
            returns += int(np.count_nonzero(codes == ord("\r"))) if b"\r" in chunk else 0
            if size > limits.MAX_UNPACKED_BYTES:
                raise _too_large(path)
            if max(feeds, returns) > limits.MAX_LINES:
                raise InputError(f"the file is over the limit of {limits.MAX_LINES:,} lines; split it", path)


def read_bytes(path: Path, count: int) -> bytes:
    """The first `count` bytes of a file, or all of it if it is shorter."""
    if count > limits.MAX_UNPACKED_BYTES:
        raise _too_large(path)
    chunks = []
    with _opened(path, "rb") as file:
        # In pieces, because a count from a damaged header would otherwise be allocated in full.
        while count > 0 and (chunk := file.read(min(count, 2**26))):
            chunks.append(chunk)
            count -= len(chunk)
    return b"".join(chunks)


def read_arrays(path: Path) -> dict[str, AnyArray]:
    """The arrays of an ``.npz`` file, or that of an ``.npy`` file as "arr_0". Pickled objects are refused."""
    if read_bytes(path, len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX:
        return {"arr_0": _read_npy(path)}
    try:
        _check_not_a_pipe(path)
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
                raise _too_large(path)
            return arrays_in(archive)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise _unreadable(path, error) from None
    except ZIP_FAULTS as error:
        raise InputError(f"cannot be read as .npz ({error}); write it again with numpy.savez", path) from None


def _read_npy(path: Path) -> AnyArray:
    with _opened(path, "rb") as file:
        size = 0
        while size <= limits.MAX_UNPACKED_BYTES and (chunk := file.read(2**20)):
            size += len(chunk)
        if size > limits.MAX_UNPACKED_BYTES:
            raise _too_large(path)
        file.seek(0)
        try:
            array = _array_in(file, "the file", size)
            if file.read(1):
                raise ValueError("more follows its first array")
        except (ValueError, OverflowError, RuntimeError) as error:
            raise InputError(f"cannot be read as .npy ({error}); write one array with numpy.save", path) from None
    return array


def arrays_in(archive: zipfile.ZipFile) -> dict[str, AnyArray]:
    """Every ``.npy`` member. Raises one of `ZIP_FAULTS` if any is damaged."""
    arrays = {}
    for member in archive.infolist():
        if member.filename.endswith(".npy"):
            with open_member(archive, member) as file:
                arrays[member.filename.removesuffix(".npy")] = _array_in(file, member.filename, member.file_size)
    return arrays


def _array_in(file: IO[bytes], name: str, size: int) -> AnyArray:
    _check_npy_header(file, name, size)
    file.seek(0)
    array = np.lib.format.read_array(file, allow_pickle=False)
    if _holds_false_characters(array):
        raise ValueError(f"{name} holds text that is not Unicode")
    return array


def _holds_false_characters(array: AnyArray) -> bool:
    """NumPy takes any 32 bits for a character, and fails only when it makes a string of them."""
    if array.dtype.names:
        return any(_holds_false_characters(array[name]) for name in array.dtype.names)
    if array.dtype.kind != "U":
        return False
    return bool((np.frombuffer(array.tobytes(), array.dtype.byteorder + "u4") > sys.maxunicode).any())


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """zipfile unpacks bzip2 and LZMA without a bound, whatever size the member claims."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename} is packed by another method than deflate")
    return archive.open(member)


def _check_npy_header(file: IO[bytes], name: str, size: int) -> None:
    """NumPy allocates whatever the header claims before it reads."""
    npy = np.lib.format
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
    # Python's parser raises MemoryError for an expression that is nested too deeply.
    except (SyntaxError, TypeError, LookupError, MemoryError, tokenize.TokenError):
        raise ValueError(f"{name} has a damaged header") from None
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ValueError(f"{name} is shorter than its header says")


@contextmanager
def _opened(path: Path, mode: str, **arguments: Any) -> Iterator[Any]:
    opener: Any = gzip.open if _is_gzip(path) else open
    try:
        _check_not_a_pipe(path)
        with opener(path, mode, **arguments) as file:
            yield file
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; check the file, or save it as UTF-8", path) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is cut or damaged ({error}); copy or download it again", path) from None
    except OSError as error:
        raise _unreadable(path, error) from None


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _check_not_a_pipe(path: Path) -> None:
    """Readers look at a file's start and then open it again, which would lose the start of a pipe."""
    if path.is_fifo() or path.is_char_device():
        raise InputError("this is a pipe or a device, which cannot be read twice; give a file here", path)


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot be read ({error.strerror}); check the path", path)


def _too_large(path: Path) -> InputError:
    return InputError(f"unpacks to over the limit of {limits.MAX_UNPACKED_BYTES:,} bytes; split it", path)
