"""Multiple-instance classification, as a task for spl-framework."""

from spl_framework import hookimpl
from splf_bags.bag import Bag
from splf_bags.task import BagsTask

__all__ = ["Bag", "BagsTask"]


@hookimpl
def splf_task() -> type[BagsTask]:
    return BagsTask
