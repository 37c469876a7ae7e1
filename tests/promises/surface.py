"""The public surface, as lines of `name: value`, and the snapshots of it in surface/.

To promise what a release adds:

    SPLF_TEST_DATA=DATA PYTHONPATH=tests python -m promises.surface

That only ever adds to the snapshots, and refuses if a promise is broken.
"""

import ast
import dataclasses
import gzip
import inspect
import os
import re
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from unittest import mock

import numpy as np
from command import TOYS, splf, splf_json

import spl_framework

SNAPSHOTS = Path(__file__).with_name("surface")
MODELS = Path(__file__).parents[1] / "models"
TASKS = ("coref", "digits", "motif", "objects")
MODULES = (
    "spl_framework",
    *(
        f"spl_framework.{name}"
        for name in ("files", "datasets", "linalg", "pretrained", "testing", "sklearn", "report", "scaffold")
    ),
    *(f"splf_{task}" for task in (*TASKS, "chain", "table")),
)
SPECIAL_METHODS = {"__call__", "__len__", "__iter__", "__getitem__", "__matmul__", "__enter__", "__exit__"}


def python_names():
    examples = _examples()
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value) and _ours(value):
                yield from _class(path, value, examples.get(name))
            else:
                yield path, _signature(value) if inspect.isfunction(value) else ""


def commands(*command):
    """Commands, and flags with their defaults, as --help shows them."""
    yield " ".join(("splf", *command)), ""
    for heading, section in re.findall(r"^(Options|Commands):\n((?:  .*\n)+)", splf(*command, "--help").stdout, re.M):
        for entry in re.split(r"\n(?=  \S)", section):
            names = re.split(r"\s{2,}", entry.strip())[0]
            if heading == "Commands":
                yield from commands(*command, names)
                continue
            default = re.search(r"\[default: ([^];]*)", " ".join(entry.split()))
            for flag in re.findall(r"(?<!\S)-[\w-]+", names):
                yield " ".join(("splf", *command, flag)), default[1] if default else ""


def plugins():
    for listed in splf_json("plugins")["plugins"]:
        if listed["distribution"] == "spl-framework":
            path = f"{listed['kind']} {listed['name']}"
            (plugin,) = [p for p in splf_json("plugins", listed["name"])["plugins"] if p["kind"] == listed["kind"]]
            yield path, ""
            for option in plugin["options"]:
                yield f"{path} option {option['name']}", repr(option["default"])
                if re.fullmatch(r"\S+( or \S+)+", option["type"]):
                    yield from ((f"{path} option {option['name']}={v}", "") for v in option["type"].split(" or "))
            for name, preset in plugin["presets"].items():
                yield f"{path} preset {name} C", repr(preset["C"])
                yield from ((f"{path} preset {name} option {k}", repr(v)) for k, v in preset["options"].items())
            for format in plugin["formats"]:
                yield from ((f"{path} format {format['name']} {end}".strip(), "") for end in ["", *format["suffixes"]])


def json_keys():
    motif, sequences, brief = MODELS / "v1/motif.splf", MODELS / "inputs/sequences.fa", "cccp:max_iterations=1"
    for task in TASKS:
        yield from _keys(f"train --task {task}", "--solver", brief)
    yield from _keys("predict", motif, "--data", sequences)
    yield from _keys("evaluate", motif, "--data", sequences)
    grid = "--solver", "cccp", "--solver", "spl", "-C", 1, "-C", 10, "--folds", 2, "--pick-C"
    yield from _keys("compare", "--task", TOYS, *grid)
    yield from _keys("plugins")
    yield from _keys("plugins motif")
    yield from _keys("new", "splf-trial")
    yield from _keys("check", "hard", "--examples", 2)
    yield from _keys("data list")
    _write_tiny_mnist(Path("digits/mnist"))
    yield from _keys("reproduce", "digits", "--quick", "--jobs", 1, "--data-dir", ".")


def json_keys_on_real_data():
    data, folder = Path(os.environ["SPLF_TEST_DATA"]), Path("coref/litbank/dev")
    folder.mkdir(parents=True)
    for packed in (data / folder).glob("*.gz"):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    yield from _keys("data fetch", "litbank:dev")


PARTS = {part.__name__: part for part in (python_names, commands, plugins, json_keys, json_keys_on_real_data)}


def current(part):
    """Commands run in an empty folder, which is also the cache of data sets."""
    data = {"SPLF_TEST_DATA": str(Path(os.environ.get("SPLF_TEST_DATA", "")).resolve())}
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        mock.patch.dict(os.environ, data, SPLF_DATA_CACHE=folder, SPLF_DATA_MIRROR="none"),
    ):
        return dict(PARTS[part]())


def promised(part):
    return dict(line.partition(": ")[::2] for line in (SNAPSHOTS / f"{part}.txt").read_text("utf-8").splitlines())


def broken(old, new):
    return [
        f"{name} was {was} and is {new[name]}" if name in new else f"{name} is gone"
        for name, was in old.items()
        if name not in new or not _compatible(name, was, new[name])
    ]


def _compatible(name, was, now):
    if name.endswith(" requires"):
        return set(now.split()) <= set(was.split())
    if was.startswith("(") and now.startswith("("):
        return _takes_the_same_calls(was, now)
    return was in ("", now)


def _takes_the_same_calls(was, now):
    (old_order, old, old_stars), (new_order, new, new_stars) = _parameters(was), _parameters(now)
    return (
        new_order[: len(old_order)] == old_order
        and old_stars <= new_stars
        and all(name in new and default in (None, new[name]) for name, default in old.items())
        and all(default is not None for name, default in new.items() if name not in old)
    )


def _parameters(signature):
    """The positional names, each parameter's default (None if it has none), and which of * and ** there are."""
    found = ast.parse(f"def f{signature}: pass").body[0].args
    order = [parameter.arg for parameter in found.posonlyargs + found.args]
    names = order + [parameter.arg for parameter in found.kwonlyargs]
    defaults = [None] * (len(order) - len(found.defaults)) + found.defaults + found.kw_defaults
    stars = {star for star in ("vararg", "kwarg") if getattr(found, star)}
    return order, {name: node and ast.unparse(node) for name, node in zip(names, defaults, strict=True)}, stars


def _signature(function, skip=0):
    """Without annotations. A default that is no literal is shown as Ellipsis."""
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    return str(inspect.Signature([p.replace(annotation=p.empty, default=_literal(p.default)) for p in parameters]))


def _literal(default):
    plain = default is inspect.Parameter.empty or isinstance(default, str | int | float | tuple | None)
    return default if plain else ...


def _ours(cls):
    return cls.__module__.startswith(("spl_framework", "splf_"))


def _class(path, cls, example):
    protocol, bases = getattr(cls, "_is_protocol", False), [base for base in cls.__mro__ if _ours(base)]
    made_by_users = not protocol and cls is not spl_framework.Problem
    own_constructor = any({"__init__", "__new__"} & vars(base).keys() for base in bases)
    yield path, _signature(cls) if made_by_users and own_constructor else ""
    for base in cls.__mro__[1:-1]:
        if base.__module__ == "builtins" or base.__name__ in spl_framework.__all__:
            yield f"{path} is a {base.__name__}", ""
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    declared = [name for base in bases for name in (*vars(base), *inspect.get_annotations(base))]
    names = {*fields, *declared, *getattr(example, "__dict__", ())}
    # What scikit-learn generates depends on its version.
    names = sorted(n for n in names if (n[0] != "_" or n in SPECIAL_METHODS) and not re.fullmatch("set_.*_request", n))
    if required := names if protocol else sorted(getattr(cls, "__abstractmethods__", ())):
        yield f"{path} requires", " ".join(required)
    for name in names:
        member = getattr(cls, name, None)
        unbound = inspect.isfunction(member) and not isinstance(inspect.getattr_static(cls, name), staticmethod)
        is_method = name not in fields and (inspect.isfunction(member) or inspect.ismethod(member))
        yield f"{path}.{name}", _signature(member, skip=unbound) if is_method else ""


def _examples():
    """Objects whose attributes their classes do not show."""
    estimators, examples = import_module("spl_framework.sklearn"), {}

    class Spy:
        def fit(self, problem, qp, emit):
            examples["Problem"], w = problem, np.zeros(problem.n_features)
            return spl_framework.Solution(w, problem.objective(w))

    task = spl_framework.make_task(TOYS)
    model = spl_framework.train(task, task.demo(np.random.default_rng(0)), Spy())
    X, y = np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 2
    for name in ("LatentSVC", "SelfPacedClassifier", "SelfPacedRegressor"):
        examples[name] = getattr(estimators, name)().fit(X, y)
    return examples | {"Interrupted": spl_framework.Interrupted(model), "InputError": spl_framework.InputError("")}


def _write_tiny_mnist(folder):
    labels = np.tile(np.uint8([1, 7, 3, 8]), 6)
    images = np.random.default_rng(0).integers(50, size=(len(labels), 28, 28), dtype=np.uint8)
    images[np.arange(len(labels)), 2 * labels + 4] = 255
    folder.mkdir(parents=True)
    for part in ("train", "t10k"):
        for kind, array in (("images", images), ("labels", labels)):
            header = np.array([0x800 + array.ndim, *array.shape], ">u4")
            (folder / f"{part}-{kind}-idx{array.ndim}-ubyte").write_bytes(header.tobytes() + array.tobytes())


def _keys(command, *arguments):
    def paths(value, path):
        if isinstance(value, dict):
            for key, item in value.items():
                yield f"{path}.{key}", ""
                yield from paths(item, f"{path}.{key}")
        elif isinstance(value, list):
            for item in value:
                yield from paths(item, f"{path}[]")

    return paths(splf_json(*command.split(), *arguments), f"splf {command} --json ")


if __name__ == "__main__":
    if "SPLF_TEST_DATA" not in os.environ:
        raise SystemExit("set SPLF_TEST_DATA to the folder of real data")
    for part in PARTS:
        found = current(part)
        if faults := broken(promised(part), found):
            raise SystemExit("\n".join(faults))
        lines = [f"{name}: {value}\n" if value else f"{name}\n" for name, value in sorted(found.items())]
        (SNAPSHOTS / f"{part}.txt").write_text("".join(lines), "utf-8")
