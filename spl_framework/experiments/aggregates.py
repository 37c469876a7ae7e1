"""Means, wins and picks over runs. Runs that failed are left out."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from spl_framework.experiments.runs import Outcome

Key = TypeVar("Key", bound=Hashable)
_start = attrgetter("C", "seed", "fold")


class Spread(NamedTuple):
    """`sd` is the sample standard deviation, which one value does not have."""

    mean: float
    sd: float | None

    def text(self, form: str = ".2f") -> str:
        return f"{self.mean:{form}}" + ("" if self.sd is None else f" ± {self.sd:{form}}")


class Wins(NamedTuple):
    """How often a solver's objective was below the baseline's by more than the tolerance, within it, or above."""

    solver: str
    baseline: str
    wins: int
    ties: int
    losses: int


def spread(values: Iterable[Any]) -> Spread:
    listed = list(values)
    mean = statistics.fmean(listed)
    # The standard library's stdev raises on a metric that is NaN.
    return Spread(mean, (sum((v - mean) ** 2 for v in listed) / (len(listed) - 1)) ** 0.5 if listed[1:] else None)


def grouped(runs: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, list[Outcome]]:
    groups: dict[Key, list[Outcome]] = defaultdict(list)
    for run in runs:
        if run.error is None:
            groups[key(run)].append(run)
    return dict(groups)


def paired(runs: Sequence[Outcome]) -> dict[tuple[str, str], list[tuple[Outcome, Outcome]]]:
    """For each (solver, baseline), their runs from the same start. The baseline is the first of its kind."""
    by_solver = grouped(runs, lambda run: run.solver)
    baselines: dict[tuple[bool, bool], str] = {}
    pairs = {}
    for solver in dict.fromkeys(run.solver for run in runs if run.solver in by_solver):
        first = by_solver[solver][0]
        baseline = baselines.setdefault((first.probabilistic, first.trimmed), solver)
        if baseline != solver:
            theirs = {_start(run): run for run in by_solver[baseline]}
            pairs[solver, baseline] = [(run, theirs[_start(run)]) for run in by_solver[solver] if _start(run) in theirs]
    return pairs


def fall(run: Outcome, baseline: Outcome) -> float:
    assert run.objective is not None and baseline.objective is not None
    return baseline.objective - run.objective


def count_wins(runs: Sequence[Outcome]) -> list[Wins]:
    counted = []
    for names, pairs in paired(runs).items():
        wins = sum(fall(run, baseline) > (baseline.tolerance or 0) for run, baseline in pairs)
        losses = sum(-fall(run, baseline) > (baseline.tolerance or 0) for run, baseline in pairs)
        counted.append(Wins(*names, wins, len(pairs) - wins - losses, losses))
    return counted


def relative_objectives(runs: Sequence[Outcome]) -> dict[tuple[str, str], dict[float, Spread]]:
    """The paper's measure at each C: (baseline − solver) / baseline, in percent."""
    curves: dict[tuple[str, str], dict[float, Spread]] = {}
    for names, pairs in paired(runs).items():
        falls = defaultdict(list)
        for run, baseline in pairs:
            falls[run.C].append(100 * fall(run, baseline) / baseline.objective if baseline.objective else 0.0)
        curves[names] = {C: spread(falls[C]) for C in sorted(falls)}
    return curves


def metric_curves(runs: Sequence[Outcome], part: str, name: str) -> dict[str, dict[float, Spread]]:
    curves: dict[str, dict[float, Spread]] = defaultdict(dict)
    for (solver, C), own in grouped(runs, lambda run: (run.solver, run.C)).items():
        if values := [run.metrics[part][name] for run in own if name in run.metrics[part]]:
            curves[solver][C] = spread(values)
    return dict(curves)


def metric_spreads(runs: Sequence[Outcome]) -> dict[str, dict[str, Spread]]:
    """Each part's metrics, over the runs that have them."""
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for part, metrics in run.metrics.items():
            for name, value in metrics.items():
                values[part][name].append(value)
    return {part: {name: spread(each) for name, each in named.items()} for part, named in values.items()}


def pick(trials: Sequence[Outcome]) -> Mapping[tuple[str, int], tuple[float, float]]:
    """For each solver and fold, the lowest mean held-out loss and its C. Of equals, the lowest C wins."""
    return {
        key: min(
            (spread(run.held_out_loss for run in at_C).mean, C) for C, at_C in grouped(own, lambda run: run.C).items()
        )
        for key, own in grouped(trials, lambda run: (run.solver, run.fold)).items()
    }
