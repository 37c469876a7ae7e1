"""The two ways in: a function that gives reports, and a test for pytest."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

from hypothesis.strategies import SearchStrategy

from spl_framework import InputError, Sample
from spl_framework.core.options import suggest
from spl_framework.testing.subjects import EXAMPLES, Request, Subject, subjects_of
from spl_framework.testing.verdicts import Report

Data: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]]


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
    subjects = subjects_of(plugin, Request(preset, options or {}, _listed(data), strategy, seed, examples))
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

    subjects = subjects_of(plugin, Request(preset, options or {}, _listed(data), strategy, seed, examples))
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


def _listed(data: Data) -> list[str | PathLike[str]]:
    return [data] if isinstance(data, str | PathLike) else list(data)
