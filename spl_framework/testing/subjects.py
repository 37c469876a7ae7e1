"""`check` and `law_cases`: from what the user names to the plugins, and the models of a task, that are checked."""

import functools
import inspect
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from hypothesis.strategies import SearchStrategy

from spl_framework import InputError, Sample
from spl_framework.core.options import as_typed, parse_pairs, suggest
from spl_framework.execution.blas import one_blas_thread
from spl_framework.registry.catalogue import check_methods, load_plugin, make_plugin
from spl_framework.registry.entries import plugin_names
from spl_framework.testing.laws import Bench, Law
from spl_framework.testing.solving import pace_laws, qp_laws, solver_laws
from spl_framework.testing.solving.tables import SolvingBench
from spl_framework.testing.tasks import TASK_LAWS
from spl_framework.testing.tasks.task_bench import TaskBench
from spl_framework.testing.trial import try_law
from spl_framework.testing.verdicts import Report, Verdict

Data: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]]

EXAMPLES = 50
LAWS: Mapping[str, Sequence[Law]] = {
    "task": TASK_LAWS,
    "solver": solver_laws.LAWS,
    "qp": qp_laws.LAWS,
    "pace": pace_laws.LAWS,
}


@dataclass(frozen=True)
class Request:
    """The arguments of `check`, but for the plugin."""

    preset: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    data: Any = ()
    strategy: Any = None
    seed: int = 0
    examples: int = EXAMPLES


class Subject:
    """One plugin with one choice of options. It is set up on first use, and tries each law once."""

    def __init__(self, kind: str, plugin: Any, request: Request) -> None:
        self.kind, self.plugin, self.request = kind, plugin, request
        self.name: str = plugin if isinstance(plugin, str) else plugin.__name__
        self.laws = {law.name: law for law in LAWS[kind]}
        self._verdicts: dict[str, Verdict] = {}

    @functools.cached_property
    def bench(self) -> Bench:
        request = self.request
        if self.kind == "pace":
            return SolvingBench(load_plugin("pace", self.plugin) if isinstance(self.plugin, str) else self.plugin)
        made = make_plugin(self.kind, self.plugin, request.options, request.preset)
        if self.kind == "task":
            return TaskBench(made, self.plugin, request.data, request.strategy, request.seed, request.examples)
        check_methods(self.kind, made)
        return SolvingBench(made)

    def verdict(self, name: str) -> Verdict:
        if name not in self._verdicts:
            with one_blas_thread():
                self._verdicts[name] = self._judge(self.laws[name])
        return self._verdicts[name]

    def report(self, laws: Sequence[str] = ()) -> Report:
        """A law that was not asked for is reported too, if it failed and so held up one that was."""
        for name in laws or self.laws:
            self.verdict(name)
        tried = [self._verdicts[name] for name in self.laws if name in self._verdicts]
        verdicts = [verdict for verdict in tried if not laws or verdict.law in laws or verdict.failure]
        return Report(self.name, self.kind, self.request.preset, self.bench.source, verdicts)

    def blocker(self, name: str) -> Verdict | None:
        """The first failure among the laws that this one rests on."""
        for need in self.laws[name].needs:
            if found := self.blocker(need) or (self.verdict(need) if self.verdict(need).failure else None):
                return found
        return None

    def _judge(self, law: Law) -> Verdict:
        if obstacle := law.obstacle(self.bench):
            return Verdict(law.name, law.claim, "skipped", note=obstacle)
        if blocker := self.blocker(law.name):
            return Verdict(law.name, law.claim, "skipped", note=f"fix {blocker.law} first")
        return try_law(law, self.bench, self.request.seed, self.request.examples, self._replay(law))

    def _replay(self, law: Law) -> str:
        request = self.request
        if not isinstance(self.plugin, str) or request.strategy is not None:
            return f"make the same call, with seed={request.seed}"
        words = ["splf", "check", self.plugin, "--law", law.name, "--seed", str(request.seed)]
        words += ["--examples", str(request.examples)] * (request.examples != EXAMPLES)
        words += ["--preset", request.preset] if request.preset else []
        words += [word for key, value in request.options.items() for word in ("-o", f"{key}={as_typed(value)}")]
        return shlex.join([*words, *(word for data in request.data for word in ("--data", str(data)))])


def check(
    plugin: Any,
    *,
    preset: str | None = None,
    options: Mapping[str, Any] | None = None,
    data: Data = (),
    strategy: SearchStrategy[Sample] | None = None,
    seed: int = 0,
    examples: int = EXAMPLES,
    laws: Sequence[str] = (),
) -> list[Report]:
    """Test a task, solver, back end or pace against its laws.

    Parameters
    ----------
    plugin
        An installed plugin's name, a ``.py`` file, a class or a pace function.
    preset, options
        The one model to check. With neither, a task's default model and each preset get a report.
    data, strategy
        Where a task's samples come from. With neither, they come from its ``sample_strategy`` or else its demo.
    examples
        The cases to try for each law. Slow laws take a share of this.
    laws
        Try only the laws of these names.
    """
    subjects = subjects_of(plugin, Request(preset, options or {}, data, strategy, seed, examples))
    known = {name for subject in subjects for name in subject.laws}
    for name in laws:
        if name not in known:
            raise InputError(f"there is no law called {name!r}; {suggest(name, known, 'the laws')}")
    chosen = [(subject, [name for name in laws if name in subject.laws]) for subject in subjects]
    return [subject.report(own) for subject, own in chosen if own or not laws]


def law_cases(
    plugin: Any,
    *,
    preset: str | None = None,
    options: Mapping[str, Any] | None = None,
    data: Data = (),
    strategy: SearchStrategy[Sample] | None = None,
    seed: int = 0,
    examples: int = EXAMPLES,
) -> Callable[..., None]:
    """A pytest test with one case for each law: ``test_laws = law_cases("name")``. The arguments are `check`'s."""
    import pytest

    subjects = subjects_of(plugin, Request(preset, options or {}, data, strategy, seed, examples))
    cases = [
        pytest.param(subject, law, id="-".join(filter(None, (subject.request.preset, law))))
        for subject in subjects
        for law in subject.laws
    ]

    @pytest.mark.parametrize(("subject", "law"), cases)
    def test_law(subject: Subject, law: str) -> None:
        verdict = subject.verdict(law)
        if verdict.failure:
            pytest.fail(str(verdict), pytrace=False)
        if verdict.status == "skipped":
            pytest.skip(verdict.note)

    return test_law


def subjects_of(plugin: Any, request: Request) -> list[Subject]:
    """With no preset and no options, a task is checked as it stands and under each of its presets."""
    if request.examples < 1 or request.seed < 0:
        raise InputError("give at least 1 example, and a seed from 0 up")
    request = replace(request, data=[request.data] if isinstance(request.data, str | PathLike) else list(request.data))
    if isinstance(plugin, str | PathLike):
        plugin = str(plugin)
        if not plugin.endswith(".py"):
            plugin, _, pairs = plugin.partition(":")
            request = replace(request, options={**parse_pairs(filter(None, pairs.split(","))), **request.options})
    kinds = _kinds_of(plugin)
    if "task" not in kinds and (request.data or request.strategy is not None or request.preset):
        raise InputError(f"a {kinds[0]} is checked on generated problems; leave out the data, strategy or preset")
    if kinds == ["pace"] and request.options:
        raise InputError("a pace has no options; leave them out")
    subjects = [Subject(kind, plugin, request) for kind in kinds]
    if "task" in kinds and request.preset is None and not request.options:
        presets = getattr(load_plugin("task", plugin) if isinstance(plugin, str) else plugin, "presets", {})
        subjects += [Subject("task", plugin, replace(request, preset=preset)) for preset in presets]
    return subjects


def _kinds_of(plugin: Any) -> list[str]:
    if inspect.isfunction(plugin):
        return ["pace"]
    if isinstance(plugin, type):
        if hasattr(plugin, "joint_feature"):
            return ["task"]
        return ["qp" if hasattr(plugin, "start") else "solver" if hasattr(plugin, "fit") else "task"]
    if not isinstance(plugin, str):
        raise InputError(f"cannot check a {type(plugin).__name__} object; give a plugin's name, file or class")
    if plugin.endswith(".py"):
        source = Path(plugin).read_bytes() if Path(plugin).is_file() else b""
        return [kind for kind in LAWS if f"def splf_{kind}(".encode() in source] or ["task"]
    if kinds := [kind for kind in LAWS if plugin in plugin_names(kind)]:
        return kinds
    if (Path(plugin) / "pyproject.toml").is_file():
        raise InputError(f"{plugin} is a folder; run `pip install -e {Path(plugin).absolute()}`, and give its name")
    known = [name for kind in LAWS for name in plugin_names(kind)]
    raise InputError(f"there is no plugin called {plugin!r}; {suggest(plugin, known, 'installed')}")
