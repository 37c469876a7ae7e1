from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from toys import CLASSES, Bags, Bare, FastBags, SparseBags, bags, true_objective

import spl_framework as splf
from spl_framework.registry.catalogue import resolve

seeds = st.integers(0, 10_000)
Cs = st.sampled_from([2, 10, 100])
PACES = ["hard", "linear", "logarithmic", "mixture", "diversity", "random"]


@pytest.mark.parametrize("qp", ["dual", "osqp"])
@pytest.mark.parametrize("solver", ["cccp", "spl", "spl-plus"])
@pytest.mark.parametrize("task", [Bags, FastBags, Bare])
def test_training_learns_and_reports_the_true_objective(task, solver, qp):
    samples = bags(n=15, noise=0.3)
    model = splf.train(task, samples, solver, qp=qp, C=20, epsilon=0.005, restarts=1 + (task is FastBags))
    assert model.converged
    assert model.objective == pytest.approx(true_objective(model.w, samples, 20))
    assert model.objective == min(step.objective for step in model.history) < 0.8 * 20


def test_sparse_features_give_the_dense_result():
    dense, sparse = (
        splf.train(task, bags(n=9), "cccp:max_iterations=1", C=10, epsilon=1e-8) for task in (Bags, SparseBags)
    )
    assert dense.w.any() and np.allclose(sparse.w, dense.w, atol=0.001)


@settings(max_examples=15)
@given(seeds, Cs, st.sampled_from(["dual", "osqp"]), st.booleans())
def test_cccp_never_raises_F_by_more_than_its_tolerance(seed, C, qp, tight):
    history = splf.train(FastBags, bags(seed, 12), f"cccp:tight={tight}", qp=qp, C=C, seed=seed).history
    for before, after in pairwise(history):
        assert after.stage == "redraw" or after.objective <= before.objective + 0.001 * C


@given(seeds, Cs, st.sampled_from(PACES), st.booleans(), st.booleans())
def test_spl_starts_on_some_samples_and_ends_with_all(seed, C, pace, balance, rescale):
    model = splf.train(FastBags, bags(seed, 21), f"spl:pace={pace},balance={balance},rescale={rescale}", C=C)
    assert model.converged
    assert all(step.easy.any() for step in model.history)
    assert model.history[-1].easy.all() and model.history[-1].K is None
    assert [step.stage for step in model.history[:3]] == ["warm-up", "warm-up", "self-paced"]


def test_just_over_half_are_easy_at_first_and_K_falls_by_powers_of_mu():
    history = splf.train(FastBags, bags(n=90, noise=2.5), "spl:alternations=1,mu=1.5", C=10).history
    paced = [step for step in history if step.K]
    assert paced[0].easy.sum() == 46
    powers = np.log([a.K / b.K for a, b in pairwise(paced)]) / np.log(1.5)
    assert len(powers) and np.allclose(powers, np.round(powers)) and powers.min() > 0.99


def test_slacks_of_zero_cause_no_idle_iterations():
    model = splf.train(FastBags, bags(n=60, noise=0.1), "spl", C=1000)
    assert len(model.history) < 15
    assert max(step.K or 0 for step in model.history) <= 60 / (0.01 * 1000)


def test_a_weight_of_two_is_a_sample_given_twice_and_zero_is_none():
    samples = bags(n=12, size=1)
    weighted = [replace(samples[0], weight=2), replace(samples[1], weight=0), *samples[2:]]
    twice = [samples[0], samples[0], *samples[2:]]
    first, second = (splf.train(FastBags, data, "cccp", C=50, epsilon=1e-7) for data in (weighted, twice))
    assert np.allclose(first.w, second.w, atol=0.01)


def test_restarts_keep_the_best_of_the_next_seeds():
    samples = bags(noise=2)
    singles = [splf.train(FastBags, samples, "cccp", seed=seed) for seed in (3, 4, 5)]
    model = splf.train(FastBags, samples, "cccp", seed=3, restarts=3)
    assert len({single.objective for single in singles}) == 3
    assert model.objective == min(single.objective for single in singles)
    assert model.oracle_passes == sum(single.oracle_passes for single in singles)


def test_a_run_pinned_at_w_zero_by_the_classic_bound_gets_away():
    class WrongFirst(FastBags):
        def initial_latent(self, x, y, rng):
            return 0

    # The first vector is the mean of the other two, so it can never score above both.
    samples = [splf.Sample(np.array([[0] * 4, 4 * np.eye(4)[k], -4 * np.eye(4)[k]]), CLASSES[k]) for k in range(3)]
    for sample in samples:
        sample.x[:] += np.eye(4)[CLASSES.index(sample.y)]
    assert splf.train(WrongFirst, samples, "cccp", C=10).objective < 1


def test_a_run_stuck_at_w_zero_draws_new_latent_values():
    class UnluckyOnce(FastBags):
        def fit(self, samples):
            super().fit(samples)
            self.calls = 0

        def initial_latent(self, x, y, rng):
            self.calls += 1
            return int(rng.random() + (self.calls > 3))

    samples = [splf.Sample(np.array([[0] * 4, 4 * np.eye(4)[k]]), CLASSES[k]) for k in range(3)]
    model = splf.train(UnluckyOnce, samples, "cccp", C=10)
    assert model.history[0].objective == pytest.approx(10) and model.objective < 1


def test_a_move_is_kept_only_if_it_is_better():
    samples = bags(noise=2)
    runs = sorted((splf.train(FastBags, samples, "cccp", seed=seed) for seed in range(8)), key=lambda m: m.objective)
    best, worst = runs[0], runs[-1]
    assert worst.objective > best.objective + 1

    class Told(FastBags):
        def moves(self, w):
            return [-w, best.w]

    model = splf.train(Told, samples, "cccp:moves=true", seed=worst.settings["seed"])
    assert model.objective <= best.objective + 0.1
    assert model.history[-1].stage == "descent" and model.history[-1].objective <= model.objective + 0.1


def test_leave_one_out_finds_lower_optima_where_features_outnumber_samples():
    class Wide(FastBags):
        n_features = 3 * 80

    rng = np.random.default_rng(0)
    samples = [splf.Sample(rng.normal(size=(6, 80)), CLASSES[number % 3]) for number in range(45)]
    for sample in samples:
        sample.x[rng.integers(6), CLASSES.index(sample.y)] += 5
    plain, explored = (splf.train(Wide, samples, f"cccp:tight=true,explore={rounds}", C=5) for rounds in (0, 12))
    assert explored.objective < 0.9 * plain.objective
    assert "explore" in {step.stage for step in splf.train(Wide, samples, C=5).history}


@pytest.mark.parametrize(
    ("task", "solver", "qp", "names"),
    [
        (Bare, "cccp:tight=true", "dual", "tight.*Bare.*rival_inference"),
        (Bags, "spl:explore=3", "osqp", "explore.*osqp"),
        (Bags, "spl:balance=true", "dual", "balance.*Bags.*stratum"),
        (Bags, "spl-plus:moves=true", "dual", "moves.*Bags"),
        (Bare, "em", "dual", "EM.*Bare"),
    ],
)
def test_an_option_that_cannot_be_had_names_both_sides(task, solver, qp, names):
    with pytest.raises(splf.InputError, match=names):
        splf.train(task, bags(n=6), solver, qp=qp)


def likelihood_objective(w, samples, C):
    tables = [(sample.x @ w.reshape(3, -1).T, CLASSES.index(sample.y)) for sample in samples]
    return 0.5 * w @ w + C * np.mean([logsumexp(table) - logsumexp(table[:, y]) for table, y in tables])


@settings(max_examples=20)
@given(seeds, Cs, st.sampled_from([Bags, FastBags, FastBags]))
def test_em_never_raises_its_objective(seed, C, task):
    samples = bags(seed, 9)
    model = splf.train(task, samples, "em", C=C, seed=seed)
    assert (np.diff([step.objective for step in model.history]) <= 1e-9).all()
    assert model.objective == pytest.approx(likelihood_objective(model.w, samples, C))


@pytest.mark.parametrize("solver", ["em", "spl-em"])
@pytest.mark.parametrize("task", [Bags, FastBags])
def test_em_ends_at_a_stationary_point_and_gives_probabilities(task, solver):
    samples = bags(n=9)
    model = splf.train(task, samples, solver, C=5, epsilon=1e-7)
    slopes = [likelihood_objective(model.w + 1e-5 * step, samples, 5) - model.objective for step in np.eye(12)]
    assert model.converged and np.abs(slopes).max() / 1e-5 < 0.01
    for sample, guess in zip(samples, model.predict(samples), strict=True):
        shares = np.exp(sample.x @ model.w.reshape(3, -1).T).sum(axis=0)
        assert dict(guess.probabilities) == pytest.approx(dict(zip(CLASSES, shares / shares.sum(), strict=True)))
        assert guess.y == CLASSES[shares.argmax()]


@pytest.mark.parametrize(("solver", "qp"), [("spl:max_iterations=3", "dual"), ("cccp", "osqp:max_passes=1")])
def test_a_run_that_hits_an_iteration_limit_is_not_called_converged(solver, qp):
    model = splf.train(FastBags, bags(), solver, qp=qp)
    assert (model.converged, model.status) == (False, "iteration limit")


def test_badly_scaled_features_get_a_warning_with_the_fix():
    samples = [replace(sample, x=5e2 * sample.x) for sample in bags(noise=3, size=1)]
    with pytest.warns(splf.DataWarning, match="scale the features"):
        splf.train(FastBags, samples, "cccp:max_iterations=1", qp="dual:max_passes=110")


@pytest.mark.parametrize(("solver", "qp", "C"), [("cccp", "dual", 1e9), ("spl", "osqp", 1e6), ("em", "dual", 1e7)])
def test_a_tolerance_that_dwarfs_the_objective_is_said_to(solver, qp, C):
    with pytest.warns(splf.DataWarning, match=r"far from its minimum; lower C, or lower epsilon to 1e-\d+"):
        splf.train(FastBags, bags(noise=0.3, size=1), solver, qp=qp, C=C)


@pytest.mark.filterwarnings("error")
def test_a_tolerance_that_suits_the_objective_is_not_warned_of():
    assert splf.train(FastBags, bags(noise=0.3, size=1), "cccp", C=1e4, epsilon=1e-8).converged
    assert splf.train(FastBags, bags(), "cccp", epsilon=0.5).converged


@pytest.mark.parametrize("solver", ["cccp", "spl-plus", "em"])
def test_fully_observed_data_takes_one_step_to_the_same_minimum(solver):
    class Observed(FastBags):
        def is_fully_observed(self, x, y):
            return len(x) == 1

    samples = bags(size=1, noise=2)
    quick, usual = (splf.train(task, samples, solver, C=10) for task in (Observed, FastBags))
    assert quick.converged and len(quick.history) == 1 and quick.objective == pytest.approx(usual.objective, abs=0.02)
    assert len(splf.train(Observed, samples + bags(n=1), solver, C=10).history) > 1


def test_the_solver_is_the_users_choice_or_the_tasks_or_spl_plus():
    class Choosy(FastBags):
        default_solver = "cccp"

    runs = [
        splf.train(task, bags(n=6), *given, C=1) for task, given in [(Choosy, ["em"]), (Choosy, []), (FastBags, [])]
    ]
    assert [run.settings["solver"] for run in runs] == ["em", "cccp", "spl-plus"]


@pytest.mark.parametrize("solver", ["cccp", "spl", "spl-plus"])
@pytest.mark.parametrize(("n", "last"), [(30, 0.001), (1002, 0.01)])
def test_a_run_on_few_samples_ends_on_finer_steps(solver, n, last):
    asked = []

    class Watched:
        def start(self, problem):
            self.inner = resolve("qp", "dual").start(problem)
            return self

        def solve(self, anchors, sample_weights, tolerance):
            asked.append(tolerance)
            return self.inner.solve(anchors, sample_weights, tolerance)

    task = FastBags()
    task.batch_size = n
    splf.train(task, bags(n=n, noise=1.5), solver, qp=Watched, C=10, epsilon=0.001)
    assert (asked[0], asked[-1]) == pytest.approx((0.01, last))
