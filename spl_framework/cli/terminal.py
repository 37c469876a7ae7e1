"""Standard output, standard error and exit statuses. Users' text is never read as markup or control codes."""

import functools
import gc
import json
import logging
import math
import os
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from contextvars import ContextVar
from typing import Any, TextIO

import typer

from spl_framework.cli.signals import interruptible
from spl_framework.cli.spelling import spelt
from spl_framework.core.errors import DataWarning, SplfError

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_stdout: ContextVar[TextIO] = ContextVar("stdout")


def guarded(command: Callable[..., None], prints: bool = False) -> Callable[..., None]:
    """Give a command one message for each expected failure, and sole use of standard output."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        token = _stdout.set(sys.stdout)
        try:
            # What is printed goes to standard error, unless that is how the command gives its result.
            with interruptible(), redirect_stdout(sys.stdout if prints else sys.stderr), warnings.catch_warnings():
                warnings.simplefilter("default", DataWarning)
                _watched(command, arguments)
        except SplfError as error:
            if os.environ.get("SPLF_TRACEBACK"):
                raise
            tell(f"Error: {error}")
            raise typer.Exit(error.exit_status) from None
        except MemoryError:
            tell("Error: out of memory; use less data or fewer features, or lower --qp dual:memory")
            raise typer.Exit(1) from None
        except KeyboardInterrupt:
            tell("Interrupted.")
            raise typer.Exit(130) from None
        finally:
            _stdout.reset(token)

    return run


def command_line() -> str:
    return shlex.join(["splf", *sys.argv[1:]])


def _watched(command: Callable[..., None], arguments: Mapping[str, Any]) -> None:
    from spl_framework.files.inputs import watching_inputs
    from spl_framework.files.pipes import as_typed, sharing_pipes

    warnings.showwarning = lambda message, *_, **__: tell(as_typed(f"Warning: {message}"))
    compiler, thresholds = logging.getLogger("spl_framework.linalg.jit"), gc.get_threshold()
    compiler.handlers = [_Once()] if sys.stderr.isatty() else []
    compiler.setLevel(logging.INFO if compiler.handlers else logging.NOTSET)
    # Readers and the compiler make millions of objects that stay, and the collector would keep going over them.
    gc.set_threshold(100_000, 20, 100)
    try:
        with watching_inputs(), sharing_pipes():
            command(**arguments)
    finally:
        gc.set_threshold(*thresholds)


class _Once(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        tell(record.getMessage())


def plain(text: object) -> str:
    """Text with its control characters spelt out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def stdout() -> TextIO:
    return _stdout.get(sys.stdout)


def tell(text: str) -> None:
    """Print a line on standard error."""
    print(plain(text), file=sys.stderr, flush=True)


def show(text: str = "") -> None:
    """Print a line on standard output."""
    print(_printable(text), file=stdout(), flush=True)


def show_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(_jsonable(value)), file=stdout(), flush=True)


def show_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_header=header is not None, pad_edge=False, padding=(0, 2, 0, 0))
    for name in header or ():
        table.add_column(Text(_printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_printable(cell), overflow="fold") for cell in row))
    console = Console(file=stdout(), width=None if stdout().isatty() else 200)
    with console.capture() as captured:
        console.print(table)
    lines = "\n".join(line.rstrip() for line in captured.get().splitlines())
    print(lines, file=stdout(), flush=True)


def show_metrics(metrics: Mapping[str, Mapping[str, float]]) -> None:
    names = list(dict.fromkeys(name for values in metrics.values() for name in values))
    rows = [[part, *(_figure(name, values.get(name)) for name in names)] for part, values in metrics.items()]
    show_table(["", *names], rows)


def _printable(text: object) -> str:
    return spelt(plain(text), stdout().encoding)


def _figure(name: str, value: float | None) -> str:
    return "" if value is None else f"{value:.4f}" if name in ("auc", "loss") else f"{value:.2f}"


def _jsonable(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)
