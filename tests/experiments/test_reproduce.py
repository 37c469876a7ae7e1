import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import spl_framework as splf
from spl_framework.cli import app
from spl_framework.experiments.grid import Grid
from spl_framework.experiments.paper import coref, motif, objects, reproduction
from spl_framework.experiments.paper.shared import SOLVERS, Setting
from spl_framework.experiments.runs import Outcome
from spl_framework.experiments.splits import Split
from spl_framework.experiments.store import Store

pytestmark = pytest.mark.slow


def invented(solver, C, seed, objective):
    scores = dict.fromkeys(("error", "mitre_loss", "pairwise_loss"), 2 * objective)
    return Outcome(solver, C, seed, 1, "converged", objective, 0.1, metrics={"train": scores, "test": scores})


def rows_of(section, title):
    return next(table.rows for table in section.tables if table.title.startswith(title))


def test_motif_keeps_each_solvers_best_seed_but_counts_them_all():
    objectives = {"cccp": (5.0, 3.0), "spl": (2.0, 4.0), "spl-plus": (1.0, 3.0)}
    runs = [invented(solver, 150, seed, objectives[solver][seed]) for seed in (0, 1) for solver in SOLVERS]
    section = motif.section({"052": runs}, Setting("quick", None))
    assert rows_of(section, "Our proteins") == [["052", "3.00", "2.00", "1.00", "6.00", "4.00", "2.00"]]
    assert rows_of(section, "Objective against") == [["all", "–", "1 / 0 / 1", "1 / 1 / 0"]]


def test_the_control_is_cccp_with_spls_passes_whatever_spl_plus_used(toy, tmp_path):
    samples = toy.demo(np.random.default_rng(0))[:4]
    work = Grid(SOLVERS, [10], seeds=2).jobs([Split(toy, samples, {"test": samples})])
    setting = Setting("quick", None)
    made = reproduction.run_experiments({"motif": {"052": work}}, setting, 1, None, Store(tmp_path), None)
    runs, controls = made.facts()["runs"], made.facts()["controls"]
    assert [run["starts"] for run in runs] == [1] * 6
    assert [run["oracle_passes"] for run in controls] == pytest.approx([r["oracle_passes"] for r in runs[1::3]], abs=1)
    means = [f"{np.mean([run['oracle_passes'] for run in own]):.0f}" for own in (runs[::3], controls, runs[1::3])]
    assert ["oracle passes", *means] in rows_of(made.sections[1], "At equal passes") and means[0] != means[1]


def test_digits_sets_the_gain_from_rotation_beside_the_papers():
    runs = [invented(solver, 50, 0, objective) for solver, objective in zip(SOLVERS, (9.0, 8.0, 11.0), strict=True)]
    cases = {"3-8": runs, "3-8 unrotated": [invented("cccp", 50, 0, 10.0)]}
    section = reproduction.EXPERIMENTS["digits"].section(cases, Setting("quick", None))
    assert rows_of(section, "Share") == [["3-8", "11", "10", "20", "-10"]]


@pytest.mark.parametrize(
    ("task", "cases"),
    [("coref", ["MITRE", "pairwise"]), ("motif", ["052"]), ("objects", ["mammals"]), ("digits", ["1-7"])],
)
def test_a_section_is_drawn_though_its_baseline_failed(task, cases):
    C = coref._C["quick"][0]
    runs = [Outcome("cccp", C, 0, 1, error="failed"), invented("spl", C, 0, 1.0), invented("spl-plus", C, 0, 2.0)]
    results = dict.fromkeys(cases, runs) | ({"1-7 unrotated": runs[:1]} if task == "digits" else {})
    section = reproduction.EXPERIMENTS[task].section(results, Setting("quick", None))
    assert rows_of(section, "Objective against")[-1][2:] == ["–", "–"]
    assert all(len(row) == len(table.header) for table in section.tables for row in table.rows)


def test_without_the_authors_features_the_errors_are_not_called_comparable(tmp_path):
    assert objects.verdict(Setting("default", tmp_path))[1].startswith("Objectives and errors")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["digit"], "did you mean digits"),
        (["--quick", "--full"], "exclude each other"),
        (["--data-dir", "missing"], "no such folder"),
        (["mammals", "--data-dir", "."], "train_1.csv: no such file"),
    ],
)
def test_bad_usage_is_one_message(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["reproduce", *arguments])
    assert result.exit_code == 2 and message in result.stderr


def test_no_protein_is_tested_on_what_it_trains_on(data, monkeypatch):
    monkeypatch.setattr(motif, "_PROTEINS", ("074",))
    split = motif.jobs(Setting("quick", data))["074"][0].split
    train, test = ({sample.x for sample in part} for part in (split.train, split.scored["test"]))
    assert not train & test and len(test) > 0.85 * len(train)


def test_mammals_is_run_and_written(data, tmp_path, monkeypatch):
    monkeypatch.setattr(objects, "SOLVERS", ["cccp"])
    command = ["reproduce", "objects", "--quick", "--data-dir", str(data), "--out", str(tmp_path), "--json"]
    (run,) = json.loads(CliRunner().invoke(app, command).stdout)["runs"]
    folder = data / "objects" / "mammals"
    task = splf.make_task("objects", "paper", features=str(folder / "authors_hog_cells.npz"))
    assert run["objective"] == splf.train(task, splf.read_samples(task, folder / "train_1.csv"), "cccp").objective
    markdown = (tmp_path / "results.md").read_text()
    assert f"| objective | 4.70 ± 0.11 | 4.53 ± 0.15 | {run['objective']:.2f} |" in markdown
    assert (tmp_path / re.search(r"\]\((.*)\)", markdown)[1]).read_bytes().startswith(b"\x89PNG")
