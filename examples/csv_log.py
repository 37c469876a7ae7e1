"""A listener: splf train --task digits --listener examples/csv_log.py:path=run.csv"""

import csv
from dataclasses import dataclass
from pathlib import Path

from spl_framework import Step, hookimpl, option


class CsvLog:
    """Log each iteration as a row of a CSV file, which can be watched while the run goes on."""

    @dataclass(frozen=True)
    class Options:
        path: str = option("run.csv", "The file to add the rows to.")

    def __init__(self, options: Options) -> None:
        self.path = Path(options.path)

    @hookimpl
    def splf_training_started(self) -> None:
        if not self.path.exists():
            self.add("restart", "iteration", "stage", "objective", "K", "easy", "passes", "seconds")

    @hookimpl
    def splf_iteration_ended(self, step: Step, restart: int, number: int) -> None:
        self.add(restart, number, step.stage, step.objective, step.K, step.easy.sum(), step.passes, step.seconds)

    def add(self, *cells: object) -> None:
        with self.path.open("a", newline="", encoding="utf-8") as file:
            csv.writer(file).writerow(cells)


@hookimpl
def splf_listener() -> type[CsvLog]:
    return CsvLog
