"""Handwritten digits, each with an unknown rotation."""

from spl_framework import hookimpl
from splf_digits.task import DigitsTask

__all__ = ["DigitsTask"]


@hookimpl
def splf_task() -> type[DigitsTask]:
    return DigitsTask
