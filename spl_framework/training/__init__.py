"""From a task and samples to a model."""

from spl_framework.moved import public_name as __getattr__  # noqa: F401
