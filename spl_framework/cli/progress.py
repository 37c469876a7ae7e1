"""Training's progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from spl_framework.cli.terminal import plain, tell
from spl_framework.core.history import Step

_SECONDS_BETWEEN_LOG_LINES = 5.0


@contextmanager
def training_progress(position: Callable[[], str]) -> Iterator[Callable[[Step], None]]:
    """A live line in a terminal, and a line every few seconds in a log."""

    def describe(step: Step) -> str:
        return f"{position()} ({step.stage})  objective {step.objective:.6g}  easy {step.easy.mean():.0%}"

    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(step: Step) -> None:
            nonlocal last
            line = describe(step)
            if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
                last = time.monotonic()
                tell(line)

        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        line = progress.add_task("training (the first run also compiles)", total=1.001)
        yield lambda step: progress.update(line, description=plain(describe(step)), completed=step.easy.mean())
