"""Keeping NumPy's linear algebra to one thread."""

import functools
from typing import Any

import numpy as np  # noqa: F401  Loads the BLAS that `one_blas_thread` has to find.
from threadpoolctl import ThreadpoolController

_thread_pools = functools.cache(ThreadpoolController)


def one_blas_thread() -> Any:
    """A context in which only ``jobs`` decides how many cores are used, and so sums keep one order."""
    return _thread_pools().limit(limits=1, user_api="blas")
