import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest
from command import TOYS, start

import spl_framework
import spl_framework.files
from spl_framework import InputError, option
from spl_framework.core.options import build_options


def install(folder, distribution, name, source, group="tasks"):
    module = distribution.replace("-", "_")
    (folder / f"{module}.py").write_text(source)
    (info := folder / f"{module}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[spl_framework.{group}]\n{name} = {module}\n")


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


COMMAND = """
import spl_framework
print("imported")

def greet(name: str, loud: bool = False):
    "Say hello."
    if name == "nobody":
        raise spl_framework.InputError("there is nobody to greet")
    print(name.upper() if loud else name)

@spl_framework.hookimpl
def splf_command():
    return greet
"""


def test_a_plugin_adds_a_command_that_is_imported_only_when_needed(tmp_path):
    install(tmp_path, "greeter", "greet", COMMAND, "commands")
    install(tmp_path, "needy", "needy", "import a_missing_module", "commands")

    def run(*arguments):
        process = start(*arguments, env=os.environ | {"PYTHONPATH": str(tmp_path)})
        return *process.communicate(), process.returncode

    assert run("greet", "ada", "--loud") == ("ADA\n", "imported\n", 0)
    assert run("greet", "nobody")[1:] == ("imported\nError: there is nobody to greet\n", 2)
    assert "imported" not in run("train", "--help")[1]
    assert all(text in run("--help")[0] for text in ("Say hello.", "BROKEN"))
    _, errors, status = run("needy", "--flag")
    assert status == 1 and "a_missing_module" in errors and "Traceback" not in errors


def test_a_copy_of_the_spl_solver_works_as_a_strangers(tmp_path):
    source = Path(spl_framework.__file__).with_name("solvers") / "spl.py"
    install(tmp_path, "copied", "copied", source.read_text(encoding="utf-8"), "solvers")
    process = start("check", "copied", "--examples", 6, "--json", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    (report,) = json.loads(process.communicate()[0])["reports"]
    assert {verdict["status"] for verdict in report["verdicts"]} == {"passed"}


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
def test_a_bad_option_gets_its_advice(typed, message):
    with pytest.raises(InputError, match=message):
        build_options(Plugin, typed, "it")
