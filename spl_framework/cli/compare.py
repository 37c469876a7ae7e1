from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from spl_framework.cli import flags
from spl_framework.cli.terminal import command_line, show, show_json, show_table, tell
from spl_framework.core.errors import SplfError


def compare(
    task: flags.Task,
    solver: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A solver; the first is the baseline. Repeatable. Default: cccp, spl, spl-plus."),
    ] = None,
    C: Annotated[list[float] | None, Option("-C", help="A value of C. Repeatable. Default: the task's.")] = None,
    seeds: Annotated[int, Option(min=1, help="Repeat each run with this many seeds, from --seed up.")] = 1,
    folds: Annotated[int, Option(min=1, help="Cross-validate in this many parts. 1 trains on all the data.")] = 1,
    pick_C: Annotated[bool, Option("--pick-C", "--pick-c", help="Also pick C on held-out training data.")] = False,
    equal_passes: Annotated[
        bool, Option("--equal-passes", help="Give each solver the costliest one's oracle passes, to spend on restarts.")
    ] = False,
    data: flags.Data = None,
    test: flags.Test = None,
    preset: flags.Preset = None,
    options: flags.TaskOptions = None,
    qp: flags.QP = "dual",
    epsilon: flags.Epsilon = 0.001,
    seed: flags.Seed = 0,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="Stop each run after this long.")] = None,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write CSV, JSON and a page here, and skip the runs it has already.")
    ] = None,
    json: flags.Json = False,
) -> None:
    """Run each solver, C, seed and fold from the same first latent values, and say which does best."""
    from spl_framework.cli.progress import runs_progress
    from spl_framework.core.options import parse_pairs
    from spl_framework.experiments import grid
    from spl_framework.experiments.comparison import facts_of, tables_of
    from spl_framework.registry.catalogue import make_plugin
    from spl_framework.tasks.reading import demo_samples, read_samples
    from spl_framework.tasks.repeats import warn_of_repeats

    unfitted = make_plugin("task", task, parse_pairs(options or ()), preset)
    given_data: list[Any] = []

    # Both read late, so that `compare` refuses bad flags first.
    def training_samples() -> Iterator[Any]:
        given_data.extend(read_samples(unfitted, data, "train", seed) if data else ())
        yield from given_data or demo_samples(unfitted, seed, 0)
        if not data:
            tell("Comparing on generated demo data. For your own, add --data PATH, and --test PATH or --folds N.")

    def test_samples(fitted: Any) -> list[Any] | None:
        samples = read_samples(fitted, test, "evaluate", seed) if test else None
        warn_of_repeats(fitted, given_data, samples or [])
        on_run(None, 0, None)
        return demo_samples(fitted, seed, 1) if folds == 1 and not (data or test) else samples

    given: dict[str, Any] = {"C": C, "qp": qp, "epsilon": epsilon, "seed": seed, "time_limit": time_limit}
    given |= {"solvers": solver or grid.DEFAULT_SOLVERS, "seeds": seeds, "folds": folds, "pick_C": pick_C}
    given |= {"equal_passes": equal_passes, "jobs": jobs, "scheduler": scheduler, "out": out}
    with runs_progress(out) as on_run:
        comparison = grid.compare(
            unfitted, training_samples(), test=test_samples, on_run=on_run, command=command_line(), **given
        )

    if json:
        show_json(facts_of(comparison))
    else:
        show_tables(tables_of(comparison))
        show(
            f"Wrote {out / 'index.html'}, with CSV and JSON beside it." if out else "For plots and CSV, add --out DIR."
        )
    close_runs([*comparison.runs, *comparison.trials], comparison.reused)


def show_tables(tables: Iterable[Any]) -> None:
    for table in tables:
        if table.title:
            show(table.title)
        show_table(table.header, table.rows)
        show(table.note + "\n" if table.note else "")


def close_runs(runs: list[Any], reused: int) -> None:
    """Say what was skipped and what went wrong. A failed run fails the command, after all else is written."""
    from spl_framework.experiments.presentation import run_warnings

    if reused:
        tell(f"{reused} of {len(runs)} runs were finished already, and were not made again.")
    for line in run_warnings(runs):
        tell(f"Warning: {line}")
    if failed := sum(run.error is not None for run in runs):
        raise SplfError(f"{failed} of {len(runs)} runs failed, and are left out of the figures")
