"""The installed plugins' entry points. Listing them imports none."""

import functools
from importlib.metadata import EntryPoint, entry_points
from typing import Any

GROUPS = {
    "task": "spl_framework.tasks",
    "solver": "spl_framework.solvers",
    "qp": "spl_framework.qp",
    "pace": "spl_framework.paces",
    "listener": "spl_framework.listeners",
    "command": "spl_framework.commands",
}
OWN_DISTRIBUTION = "spl-framework"


def plugin_names(kind: str) -> list[str]:
    return sorted({entry.name for entry in entries_of(kind)})


@functools.cache
def entries_of(kind: str) -> list[EntryPoint]:
    return sorted(_all_entries().select(group=GROUPS[kind]), key=lambda entry: entry.name)


_all_entries = functools.cache(entry_points)


@functools.cache
def _distribution_name(distribution: Any) -> str:
    return distribution.name if distribution else ""


def distribution_of(entry: EntryPoint) -> str:
    return _distribution_name(entry.dist)
