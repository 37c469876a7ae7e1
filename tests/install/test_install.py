"""Real installs with pip, outside the checkout. All share one fresh virtual environment, and run in order."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parents[2]
BUILT_IN = {
    "chain",
    "table",
    "coref",
    "digits",
    "motif",
    "objects",
    "cccp",
    "spl",
    "spl-plus",
    "spl-robust",
    "em",
    "spl-em",
    "dual",
    "osqp",
    "hard",
}
SCAFFOLDS = {"my-task": "task", "my-solver": "solver", "my-qp": "qp"}
MINIMAL = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "{module}"
version = "1"
[project.entry-points."spl_framework.tasks"]
{name} = "{module}"
"""


class Environment:
    def __init__(self, home):
        self.home = home
        self.variables = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "PYTEST"))}
        self.variables |= {"OPENBLAS_NUM_THREADS": "1"}
        self.run(sys.executable, "-m", "venv", home / "venv")

    def run(self, *command, cwd=None, status=0):
        done = subprocess.run(command, cwd=cwd or self.home, env=self.variables, capture_output=True, text=True)
        assert done.returncode == status, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
        return done

    def tool(self, name, *arguments, **settings):
        return self.run(self.home / "venv" / "bin" / name, *arguments, **settings)

    def splf(self, *arguments):
        return json.loads(self.tool("splf", *arguments, "--json").stdout)

    def assert_the_engine_works(self):
        plugins = self.splf("plugins")["plugins"]
        own = {each["name"]: each["error"] for each in plugins if each["distribution"] == "spl-framework"}
        assert own.keys() >= BUILT_IN and not any(own.values())
        trained = self.splf("train", "--task", "coref", "--solver", "spl")
        assert trained["converged"] and trained["metrics"]["test"]["conll"] > 60
        where = self.tool("python", "-c", "import spl_framework; print(spl_framework.__file__)").stdout
        assert Path(where.strip()).is_relative_to(self.home / "venv")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree as it stands, so that what is tested need not be committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("spl_framework", "plugins", "examples"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Snapshot"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("home"))
    environment.tool("pip", "wheel", "--no-deps", "--wheel-dir", "wheels", repository)
    environment.tool("pip", "install", "--no-compile", *(environment.home / "wheels").glob("*.whl"))
    return environment


@pytest.fixture(scope="module")
def with_plugins(from_wheel, repository):
    """The three scaffolds and the example, beside a plugin that fails on import and two that claim one name."""
    for name, kind in SCAFFOLDS.items():
        from_wheel.splf("new", name, "--kind", kind)
    strangers = {"fails": ("broken", "import no_such_module"), "one": ("twin", ""), "other": ("twin", "")}
    for module, (name, source) in strangers.items():
        (package := from_wheel.home / f"{module}-source" / module).mkdir(parents=True)
        (package / "__init__.py").write_text(source)
        (package.parent / "pyproject.toml").write_text(MINIMAL.format(module=module, name=name))
    # The task is installed as its README says. The rest share one build back end, which saves most of their time.
    from_wheel.tool("pip", "install", "hatchling", "-e", ".", cwd=from_wheel.home / "my-task")
    others = ["./my-solver", "./my-qp", repository / "examples" / "splf-bags", *(f"./{m}-source" for m in strangers)]
    from_wheel.tool("pip", "install", "--no-build-isolation", *others)
    return from_wheel


def test_the_engine_works_from_a_wheel(from_wheel):
    from_wheel.assert_the_engine_works()


def test_plugins_are_listed_and_broken_ones_say_why(with_plugins):
    plugins = with_plugins.splf("plugins")["plugins"]
    working = {each["name"]: each["kind"] for each in plugins if not each["error"]}
    assert working.items() >= {**SCAFFOLDS, "bags": "task"}.items() and working.keys() >= BUILT_IN
    errors = [(each["name"], each["error"]) for each in plugins if each["error"]]
    assert [name for name, _ in errors] == ["broken", "twin", "twin"]
    for name, reason in (("broken", "No module named 'no_such_module'"), ("twin", "claimed by one and other")):
        assert reason in dict(errors)[name]
        refusal = with_plugins.tool("splf", "train", "--task", name, status=1).stderr
        assert reason in refusal and "Traceback" not in refusal


@pytest.mark.parametrize("name", SCAFFOLDS)
def test_a_scaffold_passes_its_own_tests(with_plugins, name):
    assert " passed" in with_plugins.tool("pytest", "-q", cwd=with_plugins.home / name).stdout


@pytest.mark.parametrize("name", ["my-task", "bags"])
def test_a_task_passes_its_check_and_trains(with_plugins, name):
    assert with_plugins.splf("check", name, "--examples", "10")["passed"]
    assert with_plugins.splf("train", "--task", name)["metrics"]["test"]["error"] <= 20


def test_the_scaffolds_train_with_every_max_margin_solver_and_back_end(with_plugins):
    script = """
import json, numpy as np, spl_framework as splf
task = splf.make_task("my-task")
samples, held_out = (task.demo(np.random.default_rng(seed)) for seed in (0, 1))
pairs = [(solver, qp) for solver in ("cccp", "spl", "spl-plus", "my-solver") for qp in ("dual", "osqp", "my-qp")]
models = {f"{solver} {qp}": splf.train(task, samples, solver, qp=qp) for solver, qp in pairs}
print(json.dumps({pair: [model.converged, model.evaluate(held_out)["error"]] for pair, model in models.items()}))
"""
    results = json.loads(with_plugins.tool("python", "-c", script).stdout)
    assert len(results) == 12
    assert {pair: result for pair, result in results.items() if not result[0] or result[1] > 15} == {}


def test_the_engine_works_from_a_git_url(from_wheel, repository):
    from_wheel.tool("pip", "uninstall", "--yes", "spl-framework")
    from_wheel.tool("pip", "install", f"git+{repository.as_uri()}")
    from_wheel.assert_the_engine_works()
