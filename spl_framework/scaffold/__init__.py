"""Writing a new plugin's package, for ``splf new``."""

import re
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from spl_framework.core.errors import InputError
from spl_framework.files.writing import write_output
from spl_framework.registry.entries import GROUPS, OWN_DISTRIBUTION, plugin_names

__all__ = ["next_steps", "write_package"]

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_LONGEST_NAME = 40
_TITLES = {"task": "task", "solver": "solver", "qp": "QP back end"}
_CLASS_ENDINGS = {"task": "Task", "solver": "Solver", "qp": "QP"}
# The plugin's kind, for each template that is not named after it.
_KINDS = {"structured": "task"}
_TRAINING = {"task": "--task {}", "solver": "--task motif --solver {}", "qp": "--task motif --qp {}"}


def write_package(name: str, kind: str, folder: Path) -> list[Path]:
    """Fill a new or empty folder, and give the paths of its files."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise InputError(
            f"{name!r} cannot name a plugin; use up to {_LONGEST_NAME} ASCII letters, digits, - and _, "
            "starting with a letter, as in my-task"
        )
    source, kind = kind, _KINDS.get(kind, kind)
    words = re.split("[-_]", name)
    module = "_".join(["splf", *words]).lower()
    if any(name in plugin_names(known) for known in GROUPS) or find_spec(module):
        raise InputError(f"a plugin called {name} is installed already; choose another name")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("this exists already; choose another name, or move it away", folder)
    stem = "".join(word[0].upper() + word[1:] for word in words)
    ending = _CLASS_ENDINGS[kind]
    values = {
        "name": name,
        "kind": kind,
        "title": _TITLES[kind],
        "module": module,
        "distribution": module.replace("_", "-"),
        "group": GROUPS[kind],
        "Class": stem.removesuffix(ending) + ending,
        "engine_version": version(OWN_DISTRIBUTION),
        "steps": "\n".join(f"    {step}" for step in next_steps(name, kind)[1:]),
    }
    values["guide"] = _filled(f"{source}/guide.md", values)
    templates = {
        "README.md": "README.md",
        "pyproject.toml": "pyproject.toml",
        ".gitignore": "gitignore",
        f"{module}/__init__.py": "init.py",
        f"{module}/{kind}.py": f"{source}/plugin.py",
        f"tests/test_{module}.py": f"{source}/test.py",
    }
    write_output(folder, [(path, _filled(template, values).encode()) for path, template in templates.items()])
    return [folder / path for path in templates]


def next_steps(name: str, kind: str) -> list[str]:
    training = _TRAINING[_KINDS.get(kind, kind)].format(name)
    return [f"cd {name}", "pip install -e .", f"splf check {name}", f"splf train {training}", "pytest"]


def _filled(template: str, values: dict[str, str]) -> str:
    text = (files(__package__) / "templates" / f"{template}.tmpl").read_text(encoding="utf-8")
    return Template(text).substitute(values)
