"""Compilation of hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Infinities and NaN keep their meaning.
_SETTINGS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """Compile a function with Numba on its first call, free of the GIL and cached on disk."""
    return _compile(function)


def kernel(function: Function) -> Function:
    """Like `compiled`, for a small function that is inlined into the compiled ones that call it."""
    return _compile(function, forceinline=True)


def _compile(function: Function, **settings: bool) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **_SETTINGS, **settings)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache folder can be written.
        return cast(Function, numba.njit(**_SETTINGS, **settings)(function))
