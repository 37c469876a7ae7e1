from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spl_framework.cli import flags
from spl_framework.cli.compare import close_runs, show_tables
from spl_framework.cli.terminal import command_line, show, show_json, tell


def reproduce(
    task: Annotated[
        str | None, Argument(metavar="[TASK]", help="coref, motif, digits or objects. Default: all four.")
    ] = None,
    data_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="Read the data here, laid out as `splf data fetch` does, and fetch none."),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Run a small subset.")] = False,
    full: Annotated[bool, Option("--full", help="Run every fold and every value of C.")] = False,
    out: Annotated[
        Path, Option(metavar="DIR", help="Write the page, tables and figures here, and skip the runs it has already.")
    ] = Path("reproduction"),
    jobs: flags.Jobs = 0,
    scheduler: flags.Scheduler = None,
    json: flags.Json = False,
) -> None:
    """Run the paper's experiments, and set our figures beside the published ones."""
    from spl_framework.cli.progress import runs_progress
    from spl_framework.core.errors import InputError
    from spl_framework.experiments.paper.reproduction import EXPERIMENTS, choose_experiments, run_experiments
    from spl_framework.experiments.paper.shared import Setting
    from spl_framework.experiments.store import Store

    if quick and full:
        raise InputError("--quick and --full exclude each other; give one of them, or neither")
    names = choose_experiments(task)
    if data_dir and not (data_dir := data_dir.expanduser()).is_dir():
        raise InputError("no such folder; check the path, or leave out --data-dir to fetch the data", data_dir)
    setting = Setting("quick" if quick else "full" if full else "default", data_dir)
    store, planned = Store(out), {}
    for name in names:
        tell(f"Reading the data for {name}.")
        planned[name] = EXPERIMENTS[name].jobs(setting)
    with runs_progress(out) as on_run:
        on_run(None, 0, None)
        reproduction = run_experiments(planned, setting, jobs, scheduler, store, on_run)

    reproduction.save(out, command_line())
    if json:
        show_json(reproduction.facts())
    else:
        for section in reproduction.sections:
            show(f"== {section.title} ==")
            show_tables(section.tables)
        show(f"Wrote {out / 'index.html'}, with Markdown, CSV and JSON beside it.")
    close_runs(reproduction.runs, reproduction.reused)
