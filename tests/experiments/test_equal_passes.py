from dataclasses import replace

import numpy as np
import pytest

import spl_framework as splf
from spl_framework.experiments.comparison import tables_of


class Spends:
    """Makes a set number of passes at random weights, so that each seed has its own objective."""

    def __init__(self, passes, failing_seed=None):
        self.passes, self.failing_seed = passes, failing_seed

    def fit(self, problem, qp, emit):
        if self.failing_seed is not None:
            assert problem.rng.random() != np.random.default_rng(self.failing_seed).random(), "an unlucky start"
        tried = [(problem.objective(w), w) for w in problem.rng.normal(size=(self.passes, problem.n_features))]
        objective, w = min(tried, key=lambda pair: pair[0])
        return splf.Solution(w, objective)


def few(task):
    return task.demo(np.random.default_rng(0))[:4]


def compare(task, solvers, **more):
    return splf.compare(task, few(task), solvers, **{"C": 10, "equal_passes": True, **more})


def test_the_cheaper_solver_keeps_the_best_of_the_starts_that_the_budget_allows(toy):
    runs = compare(toy, [Spends(3), Spends(13)], seeds=2).runs
    assert [(run.oracle_passes, run.starts) for run in runs] == [(13, 5), (13, 1)] * 2
    samples = few(toy)
    for run in runs[::2]:
        # The fifth start has one pass, which ends it before it has a model.
        models = [splf.train(toy, samples, Spends(3), C=10, seed=run.seed + 1_000_000 * k) for k in range(4)]
        best = min(models, key=lambda model: model.objective)
        assert (run.objective, run.metrics["train"]) == (best.objective, best.evaluate(samples))
        assert run.kept_seed == (None if best is models[0] else best.settings["seed"])
    assert any(run.kept_seed for run in runs)


def test_a_restart_that_is_cut_short_counts_and_says_so(toy):
    class Modest(Spends):
        """It ends on a poor objective, which a restart that never ends beats."""

        def fit(self, problem, qp, emit):
            return replace(super().fit(problem, qp, emit), objective=1e6)

    run = compare(toy, [Modest(4), Spends(7)]).runs[0]
    assert (run.oracle_passes, run.status, run.kept_seed) == (7, "pass limit", 1_000_000) and run.objective < 1e6


def test_each_C_and_fold_has_its_own_budget(toy):
    plain, equal = (compare(toy, ["cccp", "spl"], C=[1, 10], folds=2, equal_passes=on).runs for on in (False, True))
    budgets = [max(a.oracle_passes, b.oracle_passes) for a, b in zip(plain[::2], plain[1::2], strict=True)]
    assert len(set(budgets)) > 1
    assert [run.oracle_passes for run in equal] == pytest.approx(np.repeat(budgets, 2), abs=1)
    assert all(after.objective <= before.objective for before, after in zip(plain, equal, strict=True))


def test_saved_runs_are_reused_only_under_the_same_budget(toy, tmp_path):
    plain = compare(toy, [Spends(2), Spends(6)], out=tmp_path, equal_passes=False)
    heard = []
    first = compare(toy, [Spends(2), Spends(6)], out=tmp_path, on_run=lambda *told: heard.append(told))
    assert heard == [(first.runs[0], 3, 3)] and first.runs[1] == plain.runs[1] and first.reused == 1
    again = compare(toy, [Spends(2), Spends(6)], out=tmp_path)
    assert (again.runs, again.reused) == (first.runs, 2)
    assert compare(toy, [Spends(2), Spends(9)], out=tmp_path).runs[0].oracle_passes == 9


def test_fixed_first_latent_values_are_not_restarted(toy):
    class Fixed(type(toy)):
        def initial_latent(self, x, y, rng):
            return int(rng.random())

    comparison = compare(Fixed(toy.options), [Spends(2), Spends(6)])
    assert [(run.oracle_passes, run.starts) for run in comparison.runs] == [(2, 1), (6, 1)]
    assert "first latent values are fixed" in tables_of(comparison)[1].note


def test_a_failed_restart_fails_its_run_alone(toy):
    cheap, costly = compare(toy, [Spends(2, failing_seed=1_000_000), Spends(6)]).runs
    assert "an unlucky start" in cheap.error and costly.status == "converged"
