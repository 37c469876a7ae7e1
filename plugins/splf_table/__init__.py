"""A user's own table: one sample a row, or a bag of rows of which one decides the class."""

from spl_framework import hookimpl
from splf_table.task import TableTask

__all__ = ["TableTask"]


@hookimpl
def splf_task() -> type[TableTask]:
    return TableTask
