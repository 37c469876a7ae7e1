"""A stranger's task, which reads its files in ways that the engine has no part in."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import spl_framework as splf


@dataclass(frozen=True)
class Options:
    way: str = "numpy"
    extra: str = ""


class Notes(splf.ListedTask):
    """A sample is a file of two numbers, whose name begins with its class."""

    Options = Options
    n_features = 2

    def __init__(self, options):
        self.options = options

    def read(self, reading):
        paths = [path for source in reading.sources for path in sorted(source.path.glob("*.txt")) or [source.path]]
        load = {
            "numpy": np.loadtxt,
            "lazy": Path,
            "program": lambda path: np.array(subprocess.check_output(["cat", path]).split(), float),
        }[self.options.way]
        with ThreadPoolExecutor(1) as pool:
            inputs = list(pool.map(load, paths))
        return [splf.Sample(x, int(path.name[0] == "a"), name=str(path)) for x, path in zip(inputs, paths, strict=True)]

    def joint_feature(self, x, y, h):
        return (np.loadtxt(x) if isinstance(x, Path) else x) * (y - 0.5)

    def outputs(self, x):
        return (0, 1)

    def latents(self, x, y):
        return (0,)

    def metrics(self, results):
        return {"late": float(Path("late.dat").read_text())} if Path("late.dat").exists() else {"late": 0}

    def formats(self):
        def late(results):
            yield "first", b"lost"
            yield "second", Path("pages/first").read_bytes()

        return [splf.Format("text", "", lambda results: "text"), splf.Format("late", "", late)]


@splf.hookimpl
def splf_task():
    return Notes
