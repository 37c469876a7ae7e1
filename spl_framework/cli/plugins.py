from typing import Annotated, Any

from typer import Argument

from spl_framework.cli import flags
from spl_framework.cli.terminal import show, show_json, show_table
from spl_framework.core.errors import InputError, PluginError, SplfError
from spl_framework.core.options import as_typed, describe_options, suggest


def plugins(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Show this plugin's options.")] = None,
    json: flags.Json = False,
) -> None:
    """List the installed plugins, or one plugin's options, presets and formats."""
    from spl_framework.registry.catalogue import list_plugins
    from spl_framework.registry.entries import GROUPS, plugin_names

    listings = list_plugins(name)
    if name and not listings:
        known = [known for kind in GROUPS for known in plugin_names(kind)]
        raise InputError(f"there is no plugin called {name!r}; {suggest(name, known, 'installed')}")
    if name and all(listing.error for listing in listings):
        raise PluginError(str(listings[0].error))
    entries = [vars(listing) | (details(listing) if name and not listing.error else {}) for listing in listings]
    if json:
        show_json({"plugins": entries})
    elif name:
        for entry in entries:
            _show_details(entry)
    else:
        rows = [
            (e["name"], e["kind"], e["distribution"], f"BROKEN: {e['error']}" if e["error"] else e["description"])
            for e in entries
        ]
        show_table(["name", "kind", "from", "what it is"], rows)


def details(listing: Any) -> dict[str, Any]:
    from spl_framework.registry.catalogue import load_plugin, make_plugin
    from spl_framework.tasks.outputs import formats_of

    plugin = load_plugin(listing.kind, listing.name)
    try:
        formats = formats_of(make_plugin("task", listing.name, {})) if listing.kind == "task" else ()
    except SplfError:  # The task needs options, or fitting, before it can say.
        formats = ()
    return {
        "options": [vars(option) for option in describe_options(plugin)],
        "presets": {name: vars(preset) for name, preset in getattr(plugin, "presets", {}).items()},
        "formats": [{"name": known.name, "help": known.help, "suffixes": known.suffixes} for known in formats],
    }


def preset_flags(preset: dict[str, Any]) -> str:
    options = [f"-o {key}={as_typed(value)}" for key, value in preset["options"].items()]
    return " ".join(options + ([f"-C {preset['C']:g}"] if preset["C"] else []))


def _show_details(entry: dict[str, Any]) -> None:
    show(f"{entry['name']} ({entry['kind']}, from {entry['distribution']}): {entry['error'] or entry['description']}")
    if options := entry.get("options"):
        show()
        rows = [
            (o["name"], as_typed(o["default"]), o["type"], o["help"] + " Not saved with the model." * o["reading"])
            for o in options
        ]
        show_table(["option", "default", "takes", "meaning"], rows)
    for name, preset in entry.get("presets", {}).items():
        show(f"\n--preset {name} is {preset_flags(preset)}")
    if formats := entry.get("formats"):
        show()
        show_table(["format", "endings", "holds"], [(f["name"], " ".join(f["suffixes"]), f["help"]) for f in formats])
