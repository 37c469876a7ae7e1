"""Where version 0.1 defined its classes. A pickle names those modules, so they must go on answering."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

MODULES = (
    *("array_batch", "batches", "catalogue", "class_batch", "class_task", "errors", "history", "listed"),
    *("problem", "rows", "samples", "solving", "views"),
)


def public_name(name: str) -> Any:
    """Also the ``__getattr__`` of each folder that was a module."""
    if name == "Origin":  # Every task that `make_task` made holds one.
        return import_module("spl_framework.registry.catalogue").Origin
    if name[0].isupper():
        return getattr(import_module("spl_framework"), name)
    raise AttributeError(name)


def keep_old_paths() -> None:
    for name in MODULES:
        module = sys.modules[f"spl_framework.{name}"] = ModuleType(f"spl_framework.{name}")
        vars(module)["__getattr__"] = public_name
