"""Trying one law: survey many cases, and if any fails, shrink it and say what the failures share."""

import inspect
import sysconfig
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.strategies import SearchStrategy

from spl_framework.core.errors import PluginError, SplfError
from spl_framework.testing.laws import Bench, Broken, Case, Law
from spl_framework.testing.verdicts import Failure, Verdict

_ENGINE = Path(__file__).parents[1]
_SHRINK_SECONDS = 4.0
_CASES_FOR_A_PATTERN = 3


class _Enough(BaseException):
    """Passes through Hypothesis, and so ends its shrinking."""


class _Raised(Broken):
    """An exception, in place of an answer."""

    def __init__(self, error: Exception) -> None:
        cause = error.__cause__ if isinstance(error, PluginError) and error.__cause__ else error
        frames = [frame for frame in traceback.extract_tb(cause.__traceback__) if not _is_ours(frame.filename)]
        # The lines in the plugin's own folder say more than those in the libraries that it called.
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(frames[0].filename).parent)]
        lines = {f"in {frame.name}": frame.line or "" for frame in own[-3:]}
        super().__init__(str(error) if isinstance(error, SplfError) else f"{type(error).__name__}: {error}", lines)
        self.places = [f"{frame.filename}:{frame.lineno}" for frame in own[-1:]]


def try_law(law: Law, bench: Bench, seed: int, examples: int, replay: str) -> Verdict:
    count, strategy = max(round(examples * law.share), 2), law.cases(bench)
    failures: list[tuple[Case, Broken]] = []
    notes: Counter[str | None] = Counter()

    def survey(case: Case) -> None:
        outcome = _outcome(law, bench, case)
        if isinstance(outcome, Broken):
            failures.append((case, outcome))
        else:
            notes[outcome] += 1

    for_each(strategy, survey, seed, count)
    cases = notes.total() + len(failures)
    if not failures:
        note = ", ".join(f"{number} {against}" for against, number in notes.most_common() if against)
        return Verdict(law.name, law.claim, "passed", cases, note=note)
    case, broken = _shrunk(law, bench, strategy, seed, count, failures[0])
    # An exception on one of the plugin's own lines needs no guess at its cause.
    raised_at = broken.places if isinstance(broken, _Raised) else []
    failure = Failure(
        broken.fault,
        case.shown(),
        dict(broken.values),
        _pattern([each for _, each in failures]),
        "" if raised_at else law.usual_cause,
        raised_at or [_place(each) for each in bench.suspects(law)],
        replay,
    )
    return Verdict(law.name, law.claim, "failed", cases, len(failures), failure=failure)


def for_each(strategy: SearchStrategy[Any], visit: Callable[[Any], None], seed: int, count: int) -> None:
    """Visit generated values, whatever Hypothesis profile is in force."""

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        phases=[Phase.generate, Phase.shrink],
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def run(value: Any) -> None:
        visit(value)

    try:
        run()
    except (SplfError, Broken):
        raise
    except Exception as error:
        raise PluginError(f"the strategy for samples failed: {type(error).__name__}: {error}") from error


def is_authors(function: Any) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and not _is_ours(code.co_filename)


def _outcome(law: Law, bench: Bench, case: Case) -> Broken | str | None:
    try:
        return law.test(bench, case)
    except Broken as broken:
        return broken
    except Exception as error:
        return _Raised(error)


def _shrunk(
    law: Law, bench: Bench, strategy: SearchStrategy[Any], seed: int, count: int, first: tuple[Case, Broken]
) -> tuple[Case, Broken]:
    """A plugin with a memory may not fail twice alike, so the last failure seen is kept, and never replayed."""
    smallest, deadline = first, time.process_time() + _SHRINK_SECONDS

    def fails(case: Case) -> bool:
        nonlocal smallest
        if time.process_time() > deadline:
            raise _Enough
        outcome = _outcome(law, bench, case)
        if not isinstance(outcome, Broken) or type(outcome) is not type(first[1]):
            return False
        smallest = case, outcome
        return True

    def insist(case: Case) -> None:
        if fails(case):
            raise Broken("", {})

    with suppress(Broken, PluginError, _Enough):
        for_each(strategy, insist, seed, count)
    deadline = time.process_time() + _SHRINK_SECONDS
    with suppress(_Enough):
        smallest[0].simplified(fails)
    return smallest


def _pattern(failures: Sequence[Broken]) -> str:
    shared = [clue for clue in failures[0].clues if all(clue in other.clues for other in failures)]
    if not shared or len(failures) < _CASES_FOR_A_PATTERN:
        return ""
    return f"In all {len(failures)} failing cases, {shared[0]}."


def _place(function: Any) -> str:
    code = inspect.unwrap(function).__code__
    return f"{code.co_filename}:{code.co_firstlineno} ({code.co_qualname})"


def _is_ours(filename: str) -> bool:
    """Whether a file is the engine's, its pickler's or the standard library's, and so not the author's."""
    path = Path(filename)
    return (
        path.is_relative_to(_ENGINE)
        or path.parent.name == "cloudpickle"
        or path.parent == Path(sysconfig.get_path("stdlib"))
    )
