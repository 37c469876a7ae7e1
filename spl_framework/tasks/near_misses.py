"""Optional methods are found by name, so a misspelt or missing one would be passed over in silence."""

import difflib
import inspect
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

from typing_extensions import get_protocol_members, is_protocol

from spl_framework.core.errors import warn
from spl_framework.tasks import batches, protocols

_OPTIONAL = [
    get_protocol_members(each)
    for each in (*vars(protocols).values(), batches.BatchTask)
    if is_protocol(each) and each is not protocols.Task
]
_NAMES = frozenset({"sample_strategy", "approximate_inference", "describe_latent", "n_latents"}).union(*_OPTIONAL)
# High enough to tell "reader" from "read", and low enough for two swapped letters in "metrics".
_LIKENESS = 0.82


def warn_of_near_misses(task: Any) -> None:
    """Warn of a name that is nearly an optional member's, and of an optional protocol that is only partly there."""
    classes = [each for each in type(task).__mro__ if not each.__module__.startswith("spl_framework.")]
    own = {name: value for each in reversed(classes) for name, value in vars(each).items()}
    # What the task's own code uses is a helper, whatever it is called.
    functions = (getattr(value, "fget", value) for value in own.values())
    helpers = {name for each in functions if inspect.isfunction(each) for name in _names_in(each.__code__)}
    stems = {_stem(name): name for name in _NAMES}
    for name in sorted(own.keys() - _NAMES - helpers - get_protocol_members(protocols.Task)):
        close = [] if name[0] == "_" else difflib.get_close_matches(_stem(name), stems, 1, _LIKENESS)
        if close and not _is_written(meant := stems[close[0]], name, classes):
            warn(f"{type(task).__name__}.{name} is never used by splf; rename it {meant} if that is what you meant")
    for members in _OPTIONAL:
        methods = {name for name in members if inspect.isfunction(own.get(name))}
        if (missing := members.difference(dir(task))) and (len(methods) > 1 or methods - helpers):
            has, lacks = ", ".join(sorted(methods)), ", ".join(sorted(missing))
            warn(f"{type(task).__name__} has {has}, which splf cannot use without {lacks}; add what is missing")


def _is_written(meant: str, name: str, classes: list[type]) -> bool:
    """Whether the author wrote `meant` too. One that is only inherited may be what `name` was to override."""
    return meant in next(vars(each) for each in classes if meant in vars(each) or name in vars(each))


def _stem(name: str) -> str:
    return re.sub(r"^(get|make|compute)_|_|s$", "", name.lower()).replace("z", "s")


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names_in(inner))
