"""Training's progress, on standard error."""

import sys
import time
from collections.abc import Mapping
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from spl_framework import Step, hookimpl
from spl_framework.cli.terminal import plain, tell

_SECONDS_BETWEEN_LOG_LINES = 5.0


class ProgressBar:
    """A listener that shows a live line in a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
        self.live, self.logged = sys.stderr.isatty(), time.monotonic()
        self.bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
        self.line = self.bar.add_task("training (the first run also compiles)", total=1.001)

    def __enter__(self) -> Self:
        if self.live:
            self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.live:
            self.bar.stop()

    @hookimpl
    def splf_training_started(self, settings: Mapping[str, Any]) -> None:
        self.restarts = settings["restarts"]

    @hookimpl
    def splf_iteration_ended(self, step: Step, restart: int, number: int) -> None:
        place = f"restart {restart}, " * (self.restarts > 1) + f"iteration {number}"
        text = f"{place} ({step.stage})  objective {step.objective:.6g}  easy {step.easy.mean():.0%}"
        self.bar.update(self.line, description=plain(text), completed=step.easy.mean())
        if not self.live and time.monotonic() - self.logged >= _SECONDS_BETWEEN_LOG_LINES:
            self.logged = time.monotonic()
            tell(text)
