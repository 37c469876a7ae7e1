"""The `motif` task: find the DNA motif that tells bound sequences from controls."""

from spl_framework import hookimpl
from splf_motif.task import MotifTask

__all__ = ["MotifTask"]


@hookimpl
def splf_task() -> type[MotifTask]:
    return MotifTask
