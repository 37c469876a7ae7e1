"""What a QP back end needs to keep `Rows` of its own, and to compute on them in compiled code."""

from spl_framework.linalg.jit import kernel
from spl_framework.linalg.pool import Pool
from spl_framework.linalg.prefetch import prefetch
from spl_framework.linalg.row_kernels import add, clear, dot
from spl_framework.linalg.rows import alike, differences, join, mix, no_rows, spread, subtract

__all__ = [
    "Pool",
    "add",
    "alike",
    "clear",
    "differences",
    "dot",
    "join",
    "kernel",
    "mix",
    "no_rows",
    "prefetch",
    "spread",
    "subtract",
]
