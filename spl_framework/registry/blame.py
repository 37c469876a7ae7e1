"""Saying whose code failed: the plugin, the method and the sample."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spl_framework.core.errors import PluginError, SplfError
from spl_framework.core.samples import Sample
from spl_framework.registry.catalogue import origin_of

_ENGINE = Path(__file__).parents[1]


def sample_name(samples: Sequence[Sample], row: int, first: int = 0) -> str:
    """Samples are counted from 1. `first` is the position of ``samples[0]`` in the whole data."""
    name = samples[row].name
    return f"sample {first + row + 1}" + (f" ({name})" if name else "")


def _caused_by_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C in a compiled function that returns arrays comes out wrapped in SystemErrors."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


def failure(kind: str, plugin: Any, method: str, error: Exception, subject: str = "") -> BaseException:
    """The error to raise for an exception from a plugin's method."""
    if _caused_by_interrupt(error):
        return KeyboardInterrupt()
    if isinstance(error, SplfError | MemoryError):
        return error
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not Path(frame.filename).is_relative_to(_ENGINE)]
    own = [frame for frame in own if frame.filename != contextmanager.__code__.co_filename]
    own = [frame for frame in own if Path(frame.filename).parent.name != "pluggy"]
    # The deepest line in the file where the plugin was entered is the author's, and not a library's.
    lines = [f" ({frame.filename}, line {frame.lineno})" for frame in own if frame.filename == own[0].filename]
    name = plugin if isinstance(plugin, str) else origin_of(kind, plugin).name
    return PluginError(
        f"{kind} {name} failed in {method}{subject and ' on ' + subject}: "
        f"{type(error).__name__}: {error}{lines[-1] if lines else ''}"
    )


@contextmanager
def blamed(kind: str, plugin: Any, method: str, subject: str = "") -> Iterator[None]:
    try:
        yield
    except (SplfError, MemoryError):
        raise
    except Exception as error:
        raise failure(kind, plugin, method, error, subject) from error
