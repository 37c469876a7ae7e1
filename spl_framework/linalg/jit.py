"""Compilation of hot loops."""

import functools
import logging
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Infinities and NaN keep their meaning.
_SETTINGS = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class _Announcer(event.Listener):
    """Numba tells it of each function that it finds in no cache. The command line shows the first."""

    def on_start(self, _: Any) -> None:
        logging.getLogger(__name__).info("Compiling the inner loops. This takes some seconds, once.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def compiled(function: Function) -> Function:
    """Compile a function with Numba on its first call, free of the GIL and cached on disk."""
    return _compile(function)


def kernel(function: Function) -> Function:
    """Like `compiled`, for a function that makes no array. It counts no references, so it compiles and runs faster."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """For a small part of kernels. It is compiled into them, and stays plain Python for other callers."""
    return cast(Function, register_jitable(forceinline=True, _nrt=False, **_SETTINGS)(function))


def _compile(function: Function, **settings: bool) -> Function:
    # The cache imports a function's module by name, and a plugin that was given as a file has no name to import.
    if not (function.__module__ or "").startswith("splf_file_") and not numba.config.DISABLE_JIT:
        # Perhaps no folder for the cache can be written, or a damaged file cannot be removed.
        with suppress(RuntimeError, OSError):
            cached = numba.njit(cache=True, **_SETTINGS, **settings)(function)
            _remove_damaged_files(cached.stats.cache_path)
            return cast(Function, cached)
    return cast(Function, numba.njit(**_SETTINGS, **settings)(function))


@functools.cache
def _remove_damaged_files(cache: str) -> None:
    """A crash or a full disk can leave them. Numba fails on a damaged file, but replaces a missing one."""
    for path in Path(cache).glob("*.nb[ic]"):
        if not _is_whole(path):
            path.unlink(missing_ok=True)


def _is_whole(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            if path.suffix == ".nbi":  # An index: Numba's version, then the entries.
                pickle.load(file)
                pickle.load(file)
                return True
            # Unpickling the code would import its modules, so only its ends are looked at.
            first = file.read(1)
            file.seek(-1, os.SEEK_END)
            return first == pickle.PROTO and file.read() == pickle.STOP
    except Exception:
        return False
