"""What passes between the benchmark and a peer's process. It runs on Python 3.6, as the drivers do.

A problem is a folder of ``.npy`` arrays. A run's answer is a file of float64 rows: the CPU seconds used so far, and
the w that the solver then held. The last row is its result.
"""

import contextlib
import time
from pathlib import Path

import numpy as np


def read_problem(folder):
    return {path.stem: np.load(str(path)) for path in Path(folder).glob("*.npy")}


class Iterates:
    """A CPU stopwatch that starts when it is made, and notes each w with its time."""

    def __init__(self):
        self.rows = []
        self.started = time.process_time()

    @contextlib.contextmanager
    def paused(self):
        stopped = time.process_time()
        try:
            yield stopped - self.started
        finally:
            self.started += time.process_time() - stopped

    def note(self, w):
        with self.paused() as seconds:
            self.rows.append(np.append(seconds, w))

    def save(self, path):
        np.array(self.rows).tofile(str(path))
