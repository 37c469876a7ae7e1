"""The progress of training, and of many runs, on standard error."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from spl_framework import Step, hookimpl
from spl_framework.cli.spelling import spinner
from spl_framework.cli.terminal import plain, tell

_SECONDS_BETWEEN_LOG_LINES = 5.0


class _Meter:
    """A live line in a terminal, and a line every few seconds in a log. Nothing shows before the first update."""

    def __init__(self, *columns: Any) -> None:
        self.live, self.logged = sys.stderr.isatty(), time.monotonic()
        self.bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
        self.line = self.bar.add_task("", start=False, total=None)

    def update(self, log_line: str, **fields: Any) -> None:
        if self.live:
            self.bar.start_task(self.line)
            self.bar.update(self.line, **fields)
            self.bar.start()
        elif log_line and time.monotonic() - self.logged >= _SECONDS_BETWEEN_LOG_LINES:
            self.logged = time.monotonic()
            tell(log_line)

    def close(self) -> None:
        if self.live:
            self.bar.stop()


class ProgressBar(_Meter):
    """A listener to training."""

    def __init__(self) -> None:
        super().__init__(
            SpinnerColumn(spinner()), TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
        )
        self.update("", description="training", total=1.001)  # At 1 the bar would stop.

    @hookimpl
    def splf_training_started(self, settings: Mapping[str, Any]) -> None:
        self.restarts = settings["restarts"]
        self.last_iteration = ""

    @hookimpl
    def splf_pass_ended(self, passes: float) -> None:
        text = f"{self.last_iteration}pass {passes:.0f}"
        self.update(text, description=plain(text))

    @hookimpl
    def splf_iteration_ended(self, step: Step, restart: int, number: int) -> None:
        place = f"restart {restart}, " * (self.restarts > 1) + f"iteration {number}"
        text = f"{place} ({step.stage})  objective {step.objective:.6g}  easy {step.easy.mean():.0%}"
        self.last_iteration = f"{text}  "
        self.update(text, description=plain(text), completed=step.easy.mean())


@contextmanager
def runs_progress(out: Path | None) -> Iterator[Any]:
    """Gives an ``on_run`` for `compare`. The first call starts the bar, after downloads."""
    try:
        with closing(_Meter("runs", BarColumn(30), MofNCompleteColumn(), TimeElapsedColumn())) as meter:
            yield lambda _, done, total: meter.update(done and f"runs: {done} of {total}", completed=done, total=total)
    except KeyboardInterrupt:
        if out:
            tell(f"The finished runs are kept in {out}. Repeat the command to carry on.")
        raise
