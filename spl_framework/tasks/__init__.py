"""The protocols, batches and base classes that a task's author meets."""

from spl_framework.moved import public_name as __getattr__  # noqa: F401
