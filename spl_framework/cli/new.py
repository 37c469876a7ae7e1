from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from spl_framework.cli import flags
from spl_framework.cli.terminal import show, show_json


def new(
    name: Annotated[str, Argument(metavar="NAME", help="The name of the plugin, and of its new folder.")],
    kind: Annotated[
        Literal["task", "structured", "solver", "qp"], Option(help="What kind of plugin to write.")
    ] = "task",
    json: flags.Json = False,
) -> None:
    """Write a package with a small working plugin, its tests and a README, ready for pip."""
    from spl_framework.scaffold import next_steps, write_package

    files = write_package(name, kind, Path(name))
    if json:
        show_json({"name": name, "kind": kind, "files": files})
        return
    for title, lines in (("Wrote", files), ("\nNext", next_steps(name, kind))):
        show("\n  ".join([f"{title}:", *map(str, lines)]))
