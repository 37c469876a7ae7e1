from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spl_framework.files.archive import read_archive, write_archive
from spl_framework.testing.laws import Law


class SolvingBench:
    """A solver, back end or pace. `solve` is the last one that a back end started."""

    source = "generated problems"

    def __init__(self, plugin: Any) -> None:
        self.plugin = plugin
        self.solve: Any = None
        self.runs: dict[str, Any] = {}

    def suspects(self, law: Law) -> list[Any]:
        owner = type(self.solve or self.plugin)
        found = [getattr(owner, name, None) for name in law.methods] if law.methods else [self.plugin]
        return [function for function in found if hasattr(function, "__code__")]


def through_a_file(state: Mapping[str, Any]) -> Any:
    """The state as a checkpoint gives it back."""
    with TemporaryDirectory() as folder:
        write_archive(path := Path(folder) / "state.splf", {"state": state}, compress=False)
        return read_archive(path)["state"]
