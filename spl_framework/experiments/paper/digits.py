"""Pairs of handwritten digits, with a latent rotation."""

from spl_framework.datasets import locate
from spl_framework.experiments import aggregates
from spl_framework.experiments.grid import Grid
from spl_framework.experiments.paper import shared
from spl_framework.experiments.paper.shared import MISSING, SOLVERS, Cases, Setting, beside, metric
from spl_framework.experiments.presentation import Chart, Section, Table, plots_against_C
from spl_framework.experiments.runs import Job
from spl_framework.experiments.splits import Split
from spl_framework.registry.catalogue import make_task

_PUBLISHED_CUTS = {"1-7": 12, "2-7": 8, "3-8": 11, "8-9": 22}
_UPRIGHT = " unrotated"


def jobs(setting: Setting) -> dict[str, list[Job]]:
    quick = setting.scale == "quick"
    values = (50, 150, 300) if quick else (25, 50, 100, 150, 200, 250, 300)
    train, test = (locate("mnist", split, "train", setting.data_dir) for split in ("train", "test"))
    cases = {}
    for pair in ("1-7", "3-8") if quick else _PUBLISHED_CUTS:
        split = shared.read_split(make_task("digits", "paper", classes=pair.split("-")), train, test)
        upright = Split(make_task("digits", "paper", classes=pair.split("-"), angles=1), split.train, split.scored)
        cases[pair] = Grid(SOLVERS, values).jobs([split])
        cases[pair + _UPRIGHT] = Grid(SOLVERS[:1], values).jobs([upright])
    return cases


def verdict(setting: Setting) -> tuple[str, str]:
    if setting.scale == "quick":
        return "The direction of the differences.", "The counts, since this is a subset of the paper's 28 runs."
    return (
        "The count of wins and losses: the data, pairs and values of C are the paper's.",
        "The size of the gain from rotation. The paper leaves the scaling, interpolation and PCA open.",
    )


def section(cases: Cases, setting: Setting) -> Section:
    pairs = {pair: runs for pair, runs in cases.items() if not pair.endswith(_UPRIGHT)}
    error = metric("test", "error")
    errors, cuts = [], []
    for pair, runs in pairs.items():
        upright = [error(run) for run in cases[pair + _UPRIGHT] if run.error is None]
        base = aggregates.spread(upright).mean if upright else None
        errors.append([pair, MISSING if base is None else f"{base:.2f}", *beside(runs, error, sd=False)])
        if base:
            ours = beside(runs, lambda run, base=base: 100 * (1 - error(run) / base), ".0f", sd=False)  # type: ignore[misc]
            cuts.append([pair, str(_PUBLISHED_CUTS[pair]), *ours])
    values = ", ".join(f"{C:g}" for C in sorted({run.C for runs in pairs.values() for run in runs}))
    plots = plots_against_C({pair: (runs, "error") for pair, runs in pairs.items()})
    return Section(
        "Handwritten digits",
        [f"MNIST's own training and test images, at C = {values}. Every run starts from 0°."],
        [
            shared.wins_table(pairs, "15 / 9 / 4"),
            Table("Test error in %, mean over C", ["pair", "no rotation", *SOLVERS], errors),
            Table("Share of that error that latent rotation removes, in %", ["pair", "paper", *SOLVERS], cuts),
        ],
        [Chart("digits", "Digits, against C.", plots)],
    )
