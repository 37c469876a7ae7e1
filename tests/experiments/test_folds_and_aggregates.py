from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spl_framework import Sample
from spl_framework.experiments import aggregates
from spl_framework.experiments.runs import Outcome
from spl_framework.experiments.splits import assign_folds

BY_CLASS = SimpleNamespace(stratum=lambda x, y: y)


def run(solver, objective, C=1.0, seed=0, **more):
    return Outcome(solver, C, seed, 1, "converged", objective, tolerance=0.5, **more)


@given(st.lists(st.sampled_from("abc"), min_size=5, max_size=60), st.integers(2, 5), st.integers(0, 9))
def test_folds_share_each_class_evenly(labels, count, seed):
    folds = assign_folds(BY_CLASS, [Sample(None, label) for label in labels], count, seed)
    for chosen in (folds, *(folds[np.array(labels) == label] for label in "abc")):
        assert np.ptp(np.bincount(chosen, minlength=count)) <= 1


@given(st.lists(st.tuples(st.sampled_from("ab"), st.none() | st.integers(0, 5)), max_size=40), st.integers(2, 4))
def test_a_group_stays_in_one_fold_and_no_fold_is_empty(pairs, count):
    samples = [Sample(None, y, group=group) for y, group in [*pairs, *(("a", group) for group in range(4))]]
    folds = assign_folds(BY_CLASS, samples, count, 0)
    grouped = {(sample.group, fold) for sample, fold in zip(samples, folds, strict=True) if sample.group is not None}
    assert len(grouped) == len({group for group, _ in grouped})
    assert set(folds) == set(range(count))


def test_the_seed_decides_the_folds():
    first, again, other = (assign_folds(None, [Sample(None, 0)] * 30, 3, seed).tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_wins_are_counted_at_the_tolerance_between_runs_from_one_start():
    objectives = [9.0, 9.4, 9.5, 10.0, 10.5, 10.6]
    runs = [run("a", 10.0, seed=seed) for seed in range(6)] + [run("b", F, seed=s) for s, F in enumerate(objectives)]
    runs += [Outcome("a", 1.0, 6, 1, error="failed"), run("b", 0.0, seed=6)]
    assert aggregates.count_wins(runs) == [("b", "a", 2, 3, 1)]


def test_the_relative_objective_is_the_fall_in_percent():
    runs = [run("a", 10.0), run("b", 9.0), run("a", 20.0, seed=1), run("b", 14.0, seed=1)]
    assert aggregates.relative_objectives(runs) == {("b", "a"): {1.0: (20.0, pytest.approx(200**0.5))}}


def test_the_lowest_mean_loss_picks_c_and_then_the_lowest_c():
    losses = {1.0: (0.0, 1.0), 2.0: (0.25, 0.25), 3.0: (0.5, 0.0)}
    trials = [run("a", 1.0, C, seed, held_out_loss=losses[C][seed]) for C in reversed(losses) for seed in (0, 1)]
    assert aggregates.pick(trials) == {("a", 1): (0.25, 2.0)}
