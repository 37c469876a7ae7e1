"""Telling a run's listeners what happens."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from spl_framework.core.errors import PluginError, SplfError, warn
from spl_framework.core.history import Run
from spl_framework.core.options import suggest
from spl_framework.registry import hooks
from spl_framework.registry.blame import blamed
from spl_framework.registry.catalogue import origin_of, resolve

_EVENTS = [name for name in vars(hooks.Hooks) if name.endswith(("_started", "_ended"))]


class _Registration:
    """A listener's hooks for one run. The listener itself may be unhashable, or serve several runs at once."""

    def __init__(self, listener: Any) -> None:
        self.listener, name = listener, origin_of("listener", listener).name
        for method in [method for method in dir(listener) if method.startswith("splf_")] or ["splf_"]:
            if method not in _EVENTS:
                raise PluginError(f"listener {name} hears no event by {method}; {suggest(method, _EVENTS, 'events')}")
            if not hooks.is_marked(listener, method):
                raise PluginError(f"{method} of listener {name} lacks the decorator @spl_framework.hookimpl")
            setattr(self, method, getattr(listener, method))

    def tell(self, event: str, **arguments: Any) -> None:
        if hasattr(self, event) or event == "splf_training_started":  # The first call checks every method.
            with blamed("listener", self.listener, event):
                hooks.call(self, event, **arguments)


class Listeners:
    """A listener that fails at the start stops the run. One that fails later is dropped, so that no work is lost."""

    def __init__(self, listeners: Iterable[Any]) -> None:
        self.all = [_Registration(resolve("listener", listener)) for listener in listeners]
        self.working = list(self.all)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for registration in self.all:
            hooks.forget(registration)

    def start(self, task: Any, settings: Mapping[str, Any]) -> None:
        for registration in self.all:
            registration.tell("splf_training_started", task=task, settings=settings)

    def tell(self, event: str, **arguments: Any) -> None:
        for registration in list(self.working):
            try:
                registration.tell(event, **arguments)
            except SplfError as error:
                self.working.remove(registration)
                warn(f"{error}; training goes on without this listener")


class RunKeeper:
    """Keeps the `Run`, which says more of the samples than the model does."""

    run: Run

    @hooks.hookimpl
    def splf_training_ended(self, run: Run) -> None:
        self.run = run
