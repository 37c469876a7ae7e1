"""The easy set, for any learner."""

from spl_framework.moved import public_name as __getattr__  # noqa: F401
