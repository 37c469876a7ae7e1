"""Write docs/start/cli.md from the commands' and the plugins' own help: ``python docs/make_cli_reference.py``."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from spl_framework.cli import app
from spl_framework.cli.plugins import details, preset_flags
from spl_framework.core.options import as_typed
from spl_framework.registry.catalogue import list_plugins
from spl_framework.registry.entries import OWN_DISTRIBUTION

OPENING = """# Commands and options

`python docs/make_cli_reference.py` writes this page from the help that `splf COMMAND --help` and `splf plugins NAME`
print. A task's options go after `-o`. Those of a solver or back end follow its name: `--solver spl:mu=2,pace=linear`.
"""


def table(header: list[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    if listed := list(rows):
        for row in [header, ["---"] * len(header), *listed]:
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        yield ""


def code(value: Any) -> str:
    return f"`{value}`" if value != "" else ""


def command_lines(name: str, command: Any) -> Iterator[str]:
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {inner}", subcommand)
    if not hasattr(command, "commands"):
        yield f"## {name}\n\n{' '.join(command.help.split())}\n"
        rows = (
            (
                code(" ".join(filter(None, [", ".join(o for o in p.opts if o.startswith("-")), p.metavar])) or p.name),
                "required" if p.required else "" if p.default is None or p.default is False else code(p.default),
                p.help or "",
            )
            for p in command.params
        )
        yield from table(["Argument", "Default", "Meaning"], rows)


def plugin_lines() -> Iterator[str]:
    for listing in list_plugins():
        if listing.distribution == OWN_DISTRIBUTION and listing.kind != "pace":
            known = details(listing)
            yield f"## {listing.kind.replace('qp', 'back end').capitalize()} {listing.name}\n\n{listing.description}\n"
            rows = (
                (code(o["name"]), code(as_typed(o["default"])), o["type"], o["help"] + " Not saved." * o["reading"])
                for o in known["options"]
            )
            yield from table(["Option", "Default", "Takes", "Meaning"], rows)
            yield from (
                f"`--preset {name}` is `{preset_flags(preset)}`.\n" for name, preset in known["presets"].items()
            )
            formats = ((code(f["name"]), " ".join(map(code, f["suffixes"])), f["help"]) for f in known["formats"])
            yield from table(["Format", "Endings", "Holds"], formats)


def reference() -> str:
    return "\n".join([OPENING, *command_lines("splf", get_command(app)), *plugin_lines()])


if __name__ == "__main__":
    (Path(__file__).parent / "start/cli.md").write_text(reference(), encoding="utf-8")
