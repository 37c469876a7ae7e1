"""What the benchmark scripts share: timing a command, and printing a table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Measured:
    output: str
    wall: float
    cpu: float
    megabytes: float

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def measure(*command: object, cwd: object = None) -> Measured:
    """Run a command to its end, with its time and peak resident memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=os.environ | ONE_THREAD, cwd=cwd
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Measured(output.read(), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def splf(*arguments: object) -> Measured:
    """Run ``splf ARGUMENTS --json``."""
    return measure(sys.executable, "-m", "spl_framework", *arguments, "--json")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
