"""Ctrl-C and SIGTERM as one KeyboardInterrupt, wherever they land."""

import _thread
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType
from typing import Any

from spl_framework.core.errors import InputError

# An impatient user, or a wrapper such as `timeout`, signals twice. The echo must not stop the model being saved.
_ECHO_SECONDS = 1.0
# An exception in these can leave machine code half loaded, and the next call of it crashes.
_FRAGILE = "llvmlite.", "numba.core.codegen", "numba.core.serialize"


@contextmanager
def interruptible() -> Iterator[None]:
    """Imports and the compiler can drop an interrupt, or turn it into an error of their own. Undo both."""
    heard_at = -math.inf
    heard = False

    def interrupt(_: int, frame: FrameType | None) -> None:
        nonlocal heard, heard_at
        if time.monotonic() - heard_at <= _ECHO_SECONDS:
            return
        if not any(str(each.f_globals.get("__name__")).startswith(_FRAGILE) for each, _ in walk_stack(frame)):
            heard, heard_at = True, time.monotonic()
            raise KeyboardInterrupt
        _interrupt_soon()

    def repeat_if_dropped(dropped: Any) -> None:
        nonlocal heard_at
        if isinstance(dropped.exc_value, KeyboardInterrupt):
            heard_at = -math.inf
            _interrupt_soon()
        elif not heard:
            usual_hook(dropped)

    # A shell starts its background jobs with Ctrl-C ignored.
    numbers = [signal.SIGTERM] + [signal.SIGINT] * (signal.getsignal(signal.SIGINT) != signal.SIG_IGN)
    handlers = {number: signal.signal(number, interrupt) for number in numbers}
    usual_hook, sys.unraisablehook = sys.unraisablehook, repeat_if_dropped
    try:
        yield
    except Exception as error:
        # A failure to save the model is still worth telling.
        if heard and not isinstance(error, InputError):
            raise KeyboardInterrupt from error
        raise
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _interrupt_soon() -> None:
    threading.Timer(0.02, _thread.interrupt_main, [signal.SIGTERM]).start()
