"""The layout is the design: who may import whom."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ENGINE = ROOT / "spl_framework"
TASKS = sorted(path.parent.name for path in ROOT.glob("plugins/*/__init__.py"))
PUBLIC = ("spl_framework", *(f"spl_framework.{name}" for name in ("datasets", "files", "linalg", "pretrained")))
LAYERS = [
    *("core", "linalg", "files", "datasets", "pretrained", "registry", "tasks", "execution", "objective"),
    *("pacing", "searches"),
    *("solvers", "qp", "model", "report", "training", "experiments", "scaffold", "testing", "sklearn", "cli"),
]


def imports(path):
    for file in path.rglob("*.py") if path.is_dir() else [path]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name, None) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, file
                yield from ((file, node.module, alias.name) for alias in node.names)


def private_imports(path, own_package=None):
    return [
        (file.name, module, name)
        for file, module, name in imports(path)
        if module.startswith(("spl_framework", "splf_"))
        and not f"{module}.".startswith(f"{own_package}.")
        and not (module in PUBLIC and (name is None or name in import_module(module).__all__))
    ]


def test_every_folder_is_a_layer_and_few_modules_stand_at_the_top():
    assert {path.parent.name for path in ENGINE.glob("*/__init__.py")} == set(LAYERS)
    assert len(list(ENGINE.glob("*.py"))) <= 10


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it_and_no_task(layer):
    barred = (*(f"spl_framework.{above}." for above in LAYERS[LAYERS.index(layer) + 1 :]), "splf_")
    found = [
        (file.name, module) for file, module, name in imports(ENGINE / layer) if f"{module}.{name}.".startswith(barred)
    ]
    assert found == []


@pytest.mark.parametrize("task", TASKS)
def test_a_task_imports_public_names_only_and_no_other_task(task):
    assert private_imports(ROOT / "plugins" / task, task) == []


@pytest.mark.parametrize("folder", ["solvers", "qp"])
def test_solvers_and_back_ends_import_public_names_only(folder):
    assert private_imports(ENGINE / folder, f"spl_framework.{folder}") == []


@pytest.mark.parametrize("solver", ["spl", "cccp", "em"])
def test_the_published_solvers_stand_alone(solver):
    assert private_imports(ENGINE / "solvers" / f"{solver}.py") == []


@pytest.mark.parametrize("folder", ["pacing", "searches", "solvers", "qp"])
def test_solvers_know_nothing_of_files_or_terminals(folder):
    barred = ("rich", "typer", "pathlib", "spl_framework.files")
    assert [module for _, module, _ in imports(ENGINE / folder) if module.startswith(barred)] == []
