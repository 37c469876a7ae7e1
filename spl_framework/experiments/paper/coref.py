"""Noun phrase coreference, on LitBank in place of MUC-6."""

from spl_framework.datasets import locate
from spl_framework.experiments.grid import Grid
from spl_framework.experiments.paper import shared
from spl_framework.experiments.paper.shared import SOLVERS, Cases, Setting, beside, metric
from spl_framework.experiments.presentation import Chart, Section, Table, plots_against_C
from spl_framework.experiments.runs import Job
from spl_framework.registry.catalogue import make_task

_LOSSES = {"MITRE": "mitre", "pairwise": "pairwise"}
_DOCUMENTS = {"quick": 4, "default": 30, "full": 30}
_C = {"quick": [0.1], "default": [0.1, 0.3, 1.0], "full": [0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0]}


def jobs(setting: Setting) -> dict[str, list[Job]]:
    paths, count = locate("litbank", "train", "train", setting.data_dir), _DOCUMENTS[setting.scale]
    return {
        name: Grid(SOLVERS, _C[setting.scale]).jobs(
            [shared.read_split(make_task("coref", "paper", loss=loss), paths[:count], paths[count : 2 * count])]
        )
        for name, loss in _LOSSES.items()
    }


def verdict(setting: Setting) -> tuple[str, str]:
    return (
        "Only whether SPL tends to reach a lower objective.",
        "Objectives, losses and counts. MUC-6 is not free, so the documents, features and values of C are our own.",
    )


def section(cases: Cases, setting: Setting) -> Section:
    count = _DOCUMENTS[setting.scale]
    rows = [
        [name, f"{C:g}", *beside(runs, shared.objective, ".4g"), *beside(runs, metric("test", f"{loss}_loss"))]
        for name, loss in _LOSSES.items()
        for C in _C[setting.scale]
        for runs in [[run for run in cases[name] if run.C == C]]
    ]
    header = ["loss", "C", *(f"{name}: {solver}" for name in ("objective", "test loss") for solver in SOLVERS)]
    plots = plots_against_C({name: (cases[name], f"{loss}_loss") for name, loss in _LOSSES.items()})
    return Section(
        "Coreference",
        [
            f"The paper's forest model, with given mentions. It trains on the first {count} of LitBank's training "
            f"documents by name, and is tested on the next {count}. A wrong link costs 0.3 when training for the MITRE "
            "loss, and 1 for the pairwise loss. Each model is scored by the loss that it was trained for, in percent."
        ],
        [shared.wins_table(cases, "11 / 28 / 1"), Table("Every run", header, rows)],
        [Chart("coref", "Coreference, against C.", plots)],
    )
