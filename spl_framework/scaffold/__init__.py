"""Writing a new plugin's package, for ``splf new``."""

from spl_framework.scaffold.package import next_steps, write_package

__all__ = ["next_steps", "write_package"]
