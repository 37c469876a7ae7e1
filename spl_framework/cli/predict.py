from pathlib import Path
from typing import Annotated, Any

from typer import Option

from spl_framework.cli import flags
from spl_framework.cli.terminal import plain, show_json, stdout, tell
from spl_framework.core.errors import InputError, warn


def predict(
    model_file: flags.ModelFile,
    data: flags.Data = None,
    destination: Annotated[
        str | None, Option("--out", metavar="FILE", help="Write here, and not on standard output.")
    ] = None,
    format: Annotated[
        str | None, Option(metavar="F", help="A format from `splf plugins TASK`. Default: by the ending of --out.")
    ] = None,
    options: flags.TaskOptions = None,
    task: flags.TaskFile = None,
    jobs: flags.Jobs = 1,
    json: flags.Json = False,
) -> None:
    """Write a model's predictions, or a view of the model itself."""
    from spl_framework.core.options import parse_pairs, suggest
    from spl_framework.files.writing import check_writable, write_output
    from spl_framework.model.trained import open_model, rendered
    from spl_framework.tasks.outputs import formats_of
    from spl_framework.tasks.reading import input_paths, read_samples

    model = open_model(model_file, task, parse_pairs(options or ()))
    formats = {known.name: known for known in formats_of(model.task)}
    out = Path(destination) if destination else None
    name = format.lower() if format else _format_for(destination or "", formats)
    if name not in formats:
        raise InputError(f"the task has no format {format!r}; {suggest(name, formats, 'its formats')}")
    if formats[name].needs_data and not data:
        raise InputError(f"the format {name} needs data to predict for; add --data PATH")
    if data and not formats[name].needs_data:
        warn(f"the format {name} shows the model alone, so --data is not used; --format chooses another")
    if out:
        check_writable(out, [model_file, *input_paths(data or (), [task] if task else ())], may_be_folder=True)
    if formats[name].needs_empty_folder:
        _check_empty(out, name)

    if data and out and out.exists() and not formats[name].needs_data:
        read_samples(model.task, data, "predict")  # Only reading tells whether the output is a part of the data.
    samples = read_samples(model.task, data or (), "predict") if formats[name].needs_data else []
    content = rendered(model, samples, name, jobs)
    facts = {"format": name, "n_samples": len(samples), "out": out}
    if out:
        write_output(out, content)
        tell(f"Wrote {out}.")
    elif not isinstance(content, str):
        kind = "is not text" if isinstance(content, bytes) else "makes a folder"
        raise InputError(f"the format {name} {kind}; add --out to say where it goes")
    elif json:
        facts["text"] = content
    elif stdout().isatty():
        stdout().write(plain(content.replace("\r\n", "\n")))
    else:
        stdout().buffer.write(content.encode(errors="replace"))
    if json:
        show_json(facts)


def _check_empty(out: Path | None, name: str) -> None:
    """Hidden files and empty folders, which a stopped command may leave, do no harm."""
    if out is None:
        raise InputError(f"the format {name} is a folder; add --out to say where it goes")
    if out.is_file() or any(path.is_file() for path in out.rglob("[!.]*")):
        raise InputError(f"the format {name} needs a new or empty folder; choose another name", out)


def _format_for(out: str, formats: dict[str, Any]) -> str:
    """The format that this name's ending asks for, or else the task's first, which is text."""
    from spl_framework.files import IMAGE_SUFFIXES

    ending = out.lower().removesuffix(".gz")
    for name, known in formats.items():
        if ending.endswith(known.suffixes):
            return name
    if out and (ending.endswith(("/", *IMAGE_SUFFIXES)) or Path(out).is_dir()):
        raise InputError(f"it is not clear what to write here; add --format, one of {', '.join(formats)}", out)
    return next(iter(formats))
