"""The control that the paper lacks: CCCP with as many oracle passes as SPL, spent on restarts."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from spl_framework.experiments import aggregates
from spl_framework.experiments.paper.shared import Cases, metric, objective
from spl_framework.experiments.presentation import Section, Table
from spl_framework.experiments.runs import Outcome

CONTROL = "cccp restarted"
RANDOM_STARTS = ("motif", "objects")
_FIGURES = (
    ("objective", objective, ".2f"),
    ("test error, %", metric("test", "error"), ".2f"),
    ("oracle passes", attrgetter("oracle_passes"), ".0f"),
    ("starts", attrgetter("starts"), ".1f"),
)


def with_control(section: Section, cases: Cases, controls: Cases) -> Section:
    """Add the control's table, over the seeds and folds on which it and spl both ended."""
    rows: list[Sequence[Outcome]] = []
    wins = []
    for case, own in controls.items():
        runs = [*own, *(run for run in cases[case] if run.solver in ("cccp", "spl"))]
        starts = aggregates.grouped(runs, attrgetter("C", "seed", "fold")).values()
        rows += [sorted(trio, key=attrgetter("solver")) for trio in starts if len(trio) == 3]
        wins += [each[2:] for each in aggregates.count_wins(runs) if each.solver == "spl"]
    if not rows:
        return section
    columns = list(zip(*rows, strict=True))
    means = [
        [name, *(f"{aggregates.spread(map(value, column)).mean:{form}}" for column in columns)]
        for name, value, form in _FIGURES
    ]
    count = " / ".join(str(sum(each)) for each in zip(*wins, strict=True))
    table = Table(
        "At equal passes: mean over every seed and fold",
        ["figure", "cccp", CONTROL, "spl"],
        [*means, ["lower / tied / higher than restarted", "", "", count]],
    )
    return replace(section, tables=[*section.tables, table])
