"""The hooks, and the one manager that holds them. Hooks register and listen: protocols carry the mathematics."""

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from spl_framework.core.history import Run, Step

hookspec = pluggy.HookspecMarker("spl_framework")
hookimpl = pluggy.HookimplMarker("spl_framework")


class Hooks:
    @hookspec(firstresult=True)
    def splf_task(self) -> Any:
        """Return the task's class."""

    @hookspec(firstresult=True)
    def splf_solver(self) -> Any:
        """Return the solver's class."""

    @hookspec(firstresult=True)
    def splf_qp(self) -> Any:
        """Return the QP back end's class."""

    @hookspec(firstresult=True)
    def splf_pace(self) -> Any:
        """Return the pace function."""

    @hookspec(firstresult=True)
    def splf_command(self) -> Any:
        """Return a function, whose parameters Typer turns into the command's arguments and flags."""

    @hookspec(firstresult=True)
    def splf_listener(self) -> Any:
        """Return the listener's class, whose methods are some of the hooks below."""

    @hookspec
    def splf_training_started(self, task: Any, settings: Mapping[str, Any]) -> None:
        """The task has been fitted, and the solver is about to run."""

    @hookspec
    def splf_pass_ended(self, passes: float) -> None:
        """Inference has been run on the data, perhaps in the middle of a long convex step."""

    @hookspec
    def splf_iteration_ended(self, step: "Step", restart: int, number: int) -> None:
        """Restarts, and the iterations of each, are numbered from 1."""

    @hookspec
    def splf_training_ended(self, model: Any, run: "Run | None") -> None:
        """`run` may be None after Ctrl-C."""


_manager = pluggy.PluginManager("spl_framework")
_manager.add_hookspecs(Hooks)
_lock = threading.RLock()


def call(plugin: Any, hook: str, **arguments: Any) -> Any:
    """Call a hook of one plugin alone, since users choose plugins by name and runs may share a process."""
    with _lock:
        if not _manager.is_registered(plugin):
            _manager.register(plugin, str(id(plugin)))
        return _manager.subset_hook_caller(hook, _manager.get_plugins() - {plugin})(**arguments)


def forget(plugin: Any) -> None:
    with _lock:
        if _manager.is_registered(plugin):
            _manager.unregister(plugin)


def is_marked(plugin: Any, name: str) -> bool:
    return _manager.parse_hookimpl_opts(plugin, name) is not None
