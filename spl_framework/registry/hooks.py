"""The hooks by which a plugin registers. They only register: protocols carry the mathematics."""

from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("spl_framework")
hookimpl = pluggy.HookimplMarker("spl_framework")


@hookspec(firstresult=True)
def splf_task() -> Any:
    """Return the task's class."""


@hookspec(firstresult=True)
def splf_solver() -> Any:
    """Return the solver's class."""


@hookspec(firstresult=True)
def splf_qp() -> Any:
    """Return the QP back end's class."""


@hookspec(firstresult=True)
def splf_pace() -> Any:
    """Return the pace function."""
