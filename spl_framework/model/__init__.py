"""The trained model and its file."""

from spl_framework.moved import public_name as __getattr__  # noqa: F401
