import os
import tempfile
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from spl_framework.cli import flags
from spl_framework.cli.spelling import spinner
from spl_framework.cli.terminal import show, show_json, show_table

if TYPE_CHECKING:
    from spl_framework.testing import Report


def check(
    name: Annotated[str, Argument(metavar="NAME", help="A task, solver, back end or pace, or a .py file.")],
    data: flags.Data = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="Check this model only. Default: the task's own and every preset.")
    ] = None,
    options: Annotated[
        list[str] | None,
        Option("-o", "--option", metavar="KEY=VALUE", help="Check the plugin with this option. Repeatable."),
    ] = None,
    laws: Annotated[list[str] | None, Option("--law", metavar="LAW", help="Try this law only. Repeatable.")] = None,
    examples: Annotated[int, Option(min=1, help="Cases for each law. More find rarer faults.")] = 50,
    seed: flags.Seed = 0,
    json: flags.Json = False,
) -> None:
    """Test a plugin against the laws that training relies on. The exit status is 1 if one fails."""
    from rich.console import Console

    from spl_framework.core.options import parse_pairs

    with tempfile.TemporaryDirectory() as scratch, Console(stderr=True).status("Checking", spinner=spinner()):
        # Hypothesis would otherwise leave a folder wherever the command is run.
        os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", scratch)
        from spl_framework import testing

        reports = testing.check(
            name,
            preset=preset,
            options=parse_pairs(options or ()),
            data=data or (),
            seed=seed,
            examples=examples,
            laws=laws or (),
        )
    passed = all(report.passed for report in reports)
    if json:
        show_json({"passed": passed, "seed": seed, "reports": [asdict(report) for report in reports]})
    else:
        _show(reports)
    if not passed:
        raise typer.Exit(1)


def _show(reports: "list[Report]") -> None:
    for report in reports:
        show(f"{_title(report)}, on {report.source}")
        rows = [
            (each.law, "FAILED" if each.failure else each.status, each.cases or "", each.note)
            for each in report.verdicts
        ]
        show_table(["law", "result", "cases", ""], rows)
        show()
    for report in reports:
        for verdict in report.verdicts:
            if verdict.failure:
                show(f"{_title(report)}: {verdict}\n")
    statuses = [verdict.status for report in reports for verdict in report.verdicts]
    show(", ".join(f"{statuses.count(s)} {s}" for s in ("failed", "passed", "skipped") if s in statuses))


def _title(report: "Report") -> str:
    return f"{report.kind} {report.name}" + (f" --preset {report.preset}" if report.preset else "")
