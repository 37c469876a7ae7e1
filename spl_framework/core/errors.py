"""The failures that a user can act on. Each is one message: the place, the cause and the fix."""

import warnings
from os import PathLike


class SplfError(Exception):
    """Base of every expected failure. The command line prints it without a traceback."""

    exit_status = 1


class InputError(SplfError, ValueError):
    """Bad usage or bad data. Give the cause and then the fix, as in "no header; add image,class"."""

    exit_status = 2

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None):
        place = "" if path is None else f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(place + message)


class PluginError(SplfError):
    """A plugin failed to load, raised an exception or gave an answer that cannot be right."""


class DataWarning(UserWarning):
    """Something about the data or the run that the user should know, though the work goes on."""


def warn(message: str) -> None:
    """Tell the user something. The command line prints it on standard error."""
    warnings.warn(message, DataWarning, stacklevel=2)
