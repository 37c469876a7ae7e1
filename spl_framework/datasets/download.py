"""Downloading with pooch, which puts a file in the cache only once its checksum is right."""

import gzip
import hashlib
import io
import logging
import os
import re
import sys
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pooch

from spl_framework.core.errors import InputError, SplfError
from spl_framework.datasets.known import PublicData, RemoteFile
from spl_framework.files.writing import check_writable, make_folder

_CONNECTIONS = 4
_TIMEOUT_SECONDS = 30
_OTHER_SOURCE = "set SPLF_DATA_MIRROR to a server that has the file"


def download(data: PublicData, files: Sequence[RemoteFile], root: Path) -> None:
    """Bring the files that are missing from the cache, or damaged there."""
    missing = [file for file in files if not _is_whole(root / file.path, file)]
    if not missing:
        return
    mirror = _mirror()
    for folder in {(root / file.path).parent for file in missing}:
        make_folder(folder)
        check_writable(folder, may_be_folder=True)
    size = sum(file.size for file in missing)
    print(
        f"Fetching {data.name} ({len(missing)} file(s), {size / 1e6:.1f} MB) into {root}\n"
        f"  Credit: {data.credit}\n  Terms: {data.terms}",
        file=sys.stderr,
    )
    stopped = threading.Event()
    with _quiet_pooch(), _progress_bar(data.name, size) as advance, ThreadPoolExecutor(_CONNECTIONS) as pool:
        try:
            transfers = [_Transfer(file, mirror, advance, stopped) for file in missing]
            for future in as_completed([pool.submit(transfer.run, root) for transfer in transfers]):
                future.result()
        finally:
            stopped.set()


class _Transfer:
    """One file's download. It is also the stream that pooch writes to, so that it can count, limit and stop it."""

    def __init__(self, file: RemoteFile, mirror: str, advance: Callable[[int], None], stopped: threading.Event) -> None:
        self.file, self.mirror, self.advance, self.stopped = file, mirror, advance, stopped
        self.url = f"{mirror}/{file.path}" if mirror else file.url
        self.received = bytearray()

    def run(self, root: Path) -> None:
        if self.stopped.is_set():
            return
        target = root / self.file.path
        try:
            pooch.retrieve(self.url, f"sha256:{self.file.sha256}", target.name, target.parent, downloader=self._save)
        except (OSError, ValueError, EOFError, zlib.error) as error:
            address = re.sub(r"//[^/]*@", "//", self.url)
            raise SplfError(f"cannot fetch {address}: {_cause(error)}") from None
        self.advance(self.file.size - len(self.received))
        self.received.clear()

    def write(self, chunk: bytes) -> None:
        self.received += chunk
        # Packing can make a file a little larger.
        if self.stopped.is_set() or len(self.received) > self.file.size + 2**16:
            raise ValueError("stopped, or too long")
        self.advance(len(chunk))

    def flush(self) -> None:
        pass

    def _save(self, _url: str, draft: str, _pooch: Any) -> None:
        get = pooch.HTTPDownloader(chunk_size=2**16, timeout=_TIMEOUT_SECONDS)
        try:
            get(self.url, self, None)
        except OSError as error:
            if not self.mirror or _status(error) != 404:
                raise
            try:
                get(f"{self.url}.gz", self, None)
            except OSError as second:
                raise (error if _status(second) == 404 else second) from None
        # By content, because a server may unpack a .gz on the way.
        packed = self.received.startswith(b"\x1f\x8b")
        content = gzip.open(io.BytesIO(self.received)).read(self.file.size + 1) if packed else self.received  # noqa: SIM115
        if len(content) < self.file.size and not content.lstrip().startswith(b"<"):
            raise EOFError
        # pooch's draft is private to its owner. A new file gets the umask's mode, so that a cache can be shared.
        Path(draft).unlink()
        with Path(draft).open("xb") as file:
            file.write(content)


def _cause(error: Exception) -> str:
    from requests import exceptions

    if status := _status(error):
        return f"the server answered {status}; try again later, or {_OTHER_SOURCE}"
    if isinstance(error, EOFError | exceptions.ChunkedEncodingError):
        return "the download was cut short; run the command again, which keeps the files that arrived"
    if isinstance(error, exceptions.SSLError):
        return "the server's certificate was not accepted; behind a proxy, set REQUESTS_CA_BUNDLE"
    if isinstance(error, exceptions.RequestException):
        return f"the server cannot be reached; check the network, or {_OTHER_SOURCE}"
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be saved ({error.strerror}); set SPLF_DATA_CACHE to another folder"
    return f"its checksum is wrong, so it was not kept; try again, or {_OTHER_SOURCE}"


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _mirror() -> str:
    mirror = os.environ.get("SPLF_DATA_MIRROR", "").strip().rstrip("/")
    if mirror and not re.match(r"https?://[^/\s]", mirror, re.IGNORECASE):
        raise InputError("SPLF_DATA_MIRROR must begin with http:// or https://; for a folder, set SPLF_DATA_CACHE")
    return mirror


def _is_whole(path: Path, file: RemoteFile) -> bool:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
    except OSError:
        return False


@contextmanager
def _quiet_pooch() -> Iterator[None]:
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def _progress_bar(name: str, size: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = name, BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(name, total=size)
        yield lambda count: progress.advance(bar, count)
