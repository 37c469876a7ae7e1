"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Task = Annotated[str, Option("--task", metavar="TASK", help="A task from `splf plugins`, or a .py file.")]
Data = Annotated[
    list[str] | None,
    Option(
        "--data",
        metavar="D",
        help="A file, a folder, - for a pipe, LABEL=PATH or a name from `splf data list`. Repeatable.",
    ),
]
Test = Annotated[list[str] | None, Option("--test", metavar="D", help="Data to score the model on. Repeatable.")]
TaskOptions = Annotated[
    list[str] | None,
    Option("-o", "--option", metavar="KEY=VALUE", help="A task's option; `splf plugins TASK` lists them. Repeatable."),
]
Preset = Annotated[str | None, Option("--preset", metavar="NAME", help="`paper` sets the published model and C.")]
QP = Annotated[str, Option("--qp", metavar="NAME", help="The convex back end: dual or osqp, with any options.")]
Epsilon = Annotated[float, Option("--epsilon", help="The tolerance, as a share of the objective at w = 0.")]
Seed = Annotated[int, Option("--seed", min=0, help="The seed of everything random.")]
Jobs = Annotated[int, Option("--jobs", min=0, help="Cores to use; 0 for all. The result does not depend on it.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else, on standard output.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file from `splf train --out`.")]
TaskFile = Annotated[
    str | None, Option("--task", metavar="FILE.py", help="The task's source, if it is not an installed plugin.")
]
