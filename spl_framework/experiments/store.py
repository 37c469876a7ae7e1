"""Finished runs on disk, each under a digest of everything that decided it."""

import functools
import hashlib
import json
import pickle
import secrets
import sys
from importlib.metadata import version
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

from spl_framework.experiments.runs import FIGURE_NAMES, Figures, Job
from spl_framework.experiments.splits import Split
from spl_framework.files.inputs import not_an_input
from spl_framework.files.writing import check_writable, make_folder, write_output
from spl_framework.registry.entries import OWN_DISTRIBUTION


class Store:
    def __init__(self, out: Path) -> None:
        self.folder = out / "runs"
        make_folder(self.folder)
        check_writable(self.folder, may_be_folder=True)
        self.splits: dict[Split, str] = {}
        self.paths: dict[Job, Path] = {}

    def load(self, job: Job) -> Figures | None:
        """A file that cannot be used only means that the run is made again."""
        split = job.split
        if split not in self.splits:
            self.splits[split] = digest([split.task, list(split.train), {k: list(v) for k, v in split.scored.items()}])
        budget = job.budget and (job.budget.passes, job.budget.first.oracle_passes, job.budget.first.objective)
        name = digest([version(OWN_DISTRIBUTION), self.splits[split], job.plan, budget])
        self.paths[job] = self.folder / f"{name[:32]}.json"
        try:
            with not_an_input():
                figures = json.loads(self.paths[job].read_bytes())
        except (OSError, ValueError):
            return None
        return figures if isinstance(figures, dict) and set(figures) == set(FIGURE_NAMES) else None

    def save(self, job: Job, figures: Figures) -> None:
        """Call `load` first: it names the file before training can touch the samples."""
        write_output(self.paths[job], json.dumps(figures))


def digest(value: Any) -> str:
    """The same in every process for the same values and code. What cannot be pickled never matches."""
    sha = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=sha.update), protocol=5).dump(value)
    except Exception:
        return secrets.token_hex(32)
    return sha.hexdigest()


class _Describer(pickle.Pickler):
    """Its output is hashed, and never loaded."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:
            # Bytes are written out each time, whereas equal strings are written once if they are one object.
            return b"text " + value.encode(errors="surrogatepass")
        if isinstance(value, set | frozenset):
            return sorted(map(digest, value))
        if isinstance(value, type):
            return _class_digest(value)
        if isinstance(value, FunctionType):
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__qualname__, value.__code__.co_firstlineno, _source_digest(value.__module__), closure]
        return None


@functools.cache
def _class_digest(kind: type) -> bytes:
    """A plugin's behaviour also comes from its bases."""
    return " ".join([kind.__qualname__, *(_source_digest(base.__module__) for base in kind.__mro__)]).encode()


@functools.cache
def _source_digest(module_name: str) -> str:
    """Stands for a package's version. A plugin under development changes without a new number."""
    name = module_name.partition(".")[0]
    if name in sys.stdlib_module_names:
        return name
    module = sys.modules.get(name)
    if name in ("numpy", "scipy", "numba", "pandas"):
        return f"{name} {version(name)}"
    if not (file := getattr(module, "__file__", None) or getattr(sys.modules.get(module_name), "__file__", None)):
        return secrets.token_hex(32)
    paths = sorted(Path(file).parent.rglob("*.py")) if hasattr(module, "__path__") else [Path(file)]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()
