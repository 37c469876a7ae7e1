"""Latent structural SVMs, trained by CCCP and self-paced learning.

Names are imported on first use, so that the command line starts without NumPy or Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spl_framework import moved

if TYPE_CHECKING:
    from spl_framework.public import *  # noqa: F403

__version__ = "0.2.0"

moved.keep_old_paths()

if not TYPE_CHECKING:  # A type checker would take any mistyped name for one of these.

    def __getattr__(name: str) -> Any:
        from importlib.util import find_spec

        # The import system asks for each submodule here before it loads it.
        if name.isidentifier() and name not in moved.MODULES and not find_spec(f"{__name__}.{name}"):
            public = {key: value for key, value in vars(import_module(f"{__name__}.public")).items() if key[0] != "_"}
            if name == "__all__" or name in public:
                globals()[name] = sorted(public) if name == "__all__" else public[name]
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
