"""Latent structural SVMs, trained by CCCP and self-paced learning.

Names are imported on first use, so that the command line starts without NumPy or Numba.
"""

import functools
from importlib import import_module
from typing import TYPE_CHECKING, Any

from spl_framework import moved

if TYPE_CHECKING:
    from spl_framework.public import *  # noqa: F403

__version__ = "0.2.0"

moved.keep_old_paths()

if not TYPE_CHECKING:  # A type checker would take any mistyped name for one of these.

    @functools.cache
    def _homes() -> dict[str, str]:
        """Each public name's module. To import `public` itself would load all of them."""
        import ast
        from pkgutil import get_data

        statements = ast.parse(get_data(__name__, "public.py")).body
        return {each.name: line.module for line in statements if type(line) is ast.ImportFrom for each in line.names}

    def __getattr__(name: str) -> Any:
        from importlib.util import find_spec

        # The import system asks for each submodule here before it loads it.
        if name.isidentifier() and name not in moved.MODULES and not find_spec(f"{__name__}.{name}"):
            homes = _homes()
            if name == "__all__" or name in homes:
                globals()[name] = sorted(homes) if name == "__all__" else getattr(import_module(homes[name]), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
