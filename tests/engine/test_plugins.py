import ast
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest
from command import TOYS, start

import spl_framework
import spl_framework.files
from spl_framework import InputError, option
from spl_framework.core.options import build_options

ROOT = Path(__file__).parents[2]


def install(folder, distribution, name, source):
    module = distribution.replace("-", "_")
    (folder / f"{module}.py").write_text(source)
    (info := folder / f"{module}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[spl_framework.tasks]\n{name} = {module}\n")


def test_broken_plugins_are_listed_with_their_reason_and_harm_no_other(tmp_path):
    good = Path(TOYS).read_text()
    install(tmp_path, "fine", "fine", "print('chatter')\n" + good)
    install(tmp_path, "needy", "needy", "import a_missing_module")
    install(tmp_path, "quitter", "quitter", "raise SystemExit(3)")
    install(tmp_path, "forgetful", "forgetful", good.replace("@splf.hookimpl\n", ""))
    install(tmp_path, "squatter", "digits", good)
    install(tmp_path, "twin-a", "twin", good)
    install(tmp_path, "twin-b", "twin", good)
    output, _ = start("plugins", "--json", env=os.environ | {"PYTHONPATH": str(tmp_path)}).communicate()
    errors = {(entry["name"], entry["distribution"]): entry["error"] for entry in json.loads(output)["plugins"]}
    assert errors["fine", "fine"] is errors["digits", "spl-framework"] is None
    assert "a_missing_module" in errors["needy", "needy"]
    assert "SystemExit" in errors["quitter", "quitter"]
    assert "lacks the decorator" in errors["forgetful", "forgetful"]
    assert "spl-framework and squatter" in errors["digits", "squatter"]
    assert "twin-a and twin-b" in errors["twin", "twin-a"]


def test_help_imports_no_numerical_library():
    process = start("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    output, imports = process.communicate()
    assert "train" in output and " typer" in imports
    assert not {"numpy", "numba", "scipy", "pluggy"} & {line.split()[-1] for line in imports.splitlines()}


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name, None) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((path, node.module, alias.name) for alias in node.names)


def test_the_engine_imports_no_plugin():
    assert [(path, module) for path, module, _ in imports(ROOT / "spl_framework") if module.startswith("splf_")] == []


@pytest.mark.parametrize("plugin", ["splf_coref", "splf_digits", "splf_motif", "splf_objects"])
def test_a_task_imports_public_names_only_and_no_other_task(plugin):
    for path, module, name in imports(ROOT / "plugins" / plugin):
        assert not module.startswith("splf_") or module.partition(".")[0] == plugin, path
        if module.startswith("spl_framework"):
            assert module in ("spl_framework", "spl_framework.files"), path
            assert name is None or name in sys.modules[module].__all__, path


@pytest.mark.parametrize("folder", ["solvers", "qp"])
def test_solvers_know_nothing_of_files_or_terminals(folder):
    barred = ("rich", "typer", "pathlib", *(f"spl_framework.{name}" for name in ("cli", "files", "writing", "model")))
    assert [module for _, module, _ in imports(ROOT / "spl_framework" / folder) if module.startswith(barred)] == []


def test_every_public_name_exists():
    assert all(getattr(spl_framework, name) for name in spl_framework.__all__)


class Plugin:
    @dataclass(frozen=True)
    class Options:
        count: int = option(1, "", minimum=1)
        rate: float | None = option(None, "")
        both_ways: bool = option(False, "")
        kind: Literal["a", "b"] = option("a", "")
        names: tuple[str, ...] = option((), "")


def test_options_are_parsed_as_people_type_them():
    typed = {"count": "3", "rate": "1e-2", "both-ways": "Yes", "kind": "B", "names": "1, 7"}
    assert build_options(Plugin, typed, "it") == Plugin.Options(3, 0.01, True, "b", ("1", "7"))
    assert build_options(Plugin, {"names": (1, 7), "rate": "auto"}, "it") == Plugin.Options(names=("1", "7"))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"cuont": "3"}, "did you mean count"),
        ({"count": "0"}, "at least 1"),
        ({"count": 2.5}, "whole number"),
        ({"rate": "nan"}, "a number"),
        ({"kind": "c"}, "a or b"),
        ({"both_ways": "maybe"}, "true or false"),
    ],
)
def test_a_bad_option_gets_its_mend(typed, message):
    with pytest.raises(InputError, match=message):
        build_options(Plugin, typed, "it")
