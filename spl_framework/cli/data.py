from os.path import commonpath, isfile
from typing import Annotated, Any

from typer import Argument, Typer

from spl_framework.cli import flags
from spl_framework.cli.terminal import guarded, show, show_json, show_table

app = Typer(help="List and download the public data sets that --data takes by name.", no_args_is_help=True)


@app.command("list")
@guarded
def list_data(json: flags.Json = False) -> None:
    """List the public data sets, with their splits, credit and terms."""
    from spl_framework.datasets import cache_root
    from spl_framework.datasets.known import known

    entries = [_entry(data, cache_root()) for data in known().values()]
    if json:
        show_json({"cache": cache_root(), "datasets": entries})
        return
    for entry in entries:
        _show_entry(entry)
        show()
    show(
        "Use one as NAME, NAME:SPLIT or NAME:PAIR. A pair is a training split in --data, and its test split in --test."
    )
    show(f"The cache is {cache_root()}.")


@app.command()
@guarded
def fetch(
    name: Annotated[str, Argument(metavar="NAME", help="A name from `splf data list`, or NAME:SPLIT.")],
    json: flags.Json = False,
) -> None:
    """Download a data set into the cache, for use without a network."""
    from spl_framework import datasets
    from spl_framework.datasets.known import public_data

    root = datasets.fetch(name)
    entry = _entry(public_data(name.partition(":")[0]), root)
    if json:
        show_json({"cache": root, **entry})
    else:
        _show_entry(entry)


def _entry(data: Any, root: Any) -> dict[str, Any]:
    return {
        **{key: getattr(data, key) for key in ("name", "task", "about", "credit", "terms")},
        "splits": list(data.splits),
        "pairs": [name for name in data.pairs if name],
        "folder": root / commonpath([file.path for file in data.files]),
        "bytes": sum(file.size for file in data.files),
        "files": len(data.files),
        "cached_files": sum(isfile(root / file.path) for file in data.files),  # noqa: PTH113
    }


def _show_entry(entry: dict[str, Any]) -> None:
    cached = f"{entry['cached_files']} of {entry['files']} files in {entry['folder']}"
    show(f"{entry['name']} (task {entry['task']}, {entry['bytes'] / 1e6:.0f} MB): {entry['about']}")
    rows = [
        ("  splits", ", ".join(entry["splits"])),
        *([("  pairs", ", ".join(entry["pairs"]))] if entry["pairs"] else []),
        ("  credit", entry["credit"]),
        ("  terms", entry["terms"]),
        ("  cached", cached if entry["cached_files"] else "no"),
    ]
    show_table(None, rows)
