import tracemalloc

import numpy as np
import pytest
from toy_chains import (
    WIDTH,
    Chains,
    DenseChains,
    DenseDifferences,
    ListedChains,
    PlainChains,
    RivalChains,
    completions,
    hamming,
    sentences,
)

import spl_framework as splf
from spl_framework.training import checkpoint

FORMS = [Chains, PlainChains, DenseChains, DenseDifferences, RivalChains]


def true_objective(w, samples, C):
    def score(x, tags):
        return ListedChains().joint_feature(x, None, tags) @ w

    slacks = [
        max(score(each.x, tags) + hamming(each.y, tags) for tags in completions([None] * len(each.x)))
        - max(score(each.x, tags) for tags in completions(each.y))
        for each in samples
    ]
    return 0.5 * w @ w + C * np.mean(slacks)


@pytest.mark.parametrize("task", FORMS)
@pytest.mark.parametrize("hidden", [0, 0.3])
def test_it_reaches_the_optimum_of_its_twin_and_of_osqp(task, hidden):
    samples, settings = sentences(hidden=hidden), {"C": 10, "epsilon": 1e-5}
    model = splf.train(task, samples, "cccp", **settings)
    assert model.converged
    assert model.objective == pytest.approx(true_objective(model.w, samples, 10))
    for other, qp in [(ListedChains, "dual")] + [(task, "osqp")] * (task is Chains):
        reference = splf.train(other, samples, "cccp", qp=qp, **settings)
        assert model.objective == pytest.approx(reference.objective, rel=1e-3)


def test_latent_values_move_from_their_first_guess():
    samples = sentences(hidden=0.6)
    model, twin = (splf.train(task, samples, "cccp", C=30, epsilon=1e-5) for task in (Chains, ListedChains))
    assert model.objective == pytest.approx(twin.objective, rel=1e-3)
    assert any(model.task.latent_inference(model.w, each.x, each.y) != completions(each.y)[0] for each in samples)
    assert model.history[-1].objective < 0.99 * model.history[0].objective


def test_the_tight_bound_takes_the_rivals_of_the_scan_and_refuses_others():
    class Unchanged(Chains):
        rival_inference = RivalChains.rival_inference

    model = splf.train(RivalChains, sentences(), "spl-plus", C=10)
    assert model.objective == pytest.approx(true_objective(model.w, sentences(), 10))
    assert model.objective <= 1.01 * splf.train(Chains, sentences(), "cccp", C=10).objective
    with pytest.raises(splf.PluginError, match="a rival has no loss; give the answers of rival_inference"):
        splf.train(Unchanged, sentences(), "spl-plus", C=10)


def test_em_sums_in_the_batch_as_it_does_by_listing():
    fast, listed = (splf.train(task, sentences(n=6), "em", C=3, epsilon=1e-5) for task in (Chains, ListedChains))
    assert fast.objective == pytest.approx(listed.objective, rel=1e-3)
    for one, other in zip(fast.predict(sentences(1)), listed.predict(sentences(1)), strict=True):
        assert one.probabilities[0][1] == pytest.approx(dict(other.probabilities)[one.y], abs=0.02)


def test_threads_do_not_change_the_result():
    one, three = (splf.train(Chains, sentences(), "spl", C=10, jobs=jobs) for jobs in (1, 3))
    assert np.array_equal(one.w, three.w)


@pytest.mark.parametrize(("task", "solver"), [(Chains, "spl"), (PlainChains, "cccp")])
def test_a_resumed_run_ends_as_an_unbroken_one(task, solver, tmp_path, monkeypatch):
    class Crash(Exception):
        pass

    def crash(step):
        seen.append(step)
        if len(seen) == after:
            raise Crash

    monkeypatch.setattr(checkpoint, "_MOST_TIME_SAVING", np.inf)
    whole = splf.train(task, sentences(), solver, C=10)
    for after in range(1, len(whole.history), 2):
        seen, settings = [], {"C": 10, "checkpoint": tmp_path / f"{after}"}
        with pytest.raises(Crash):
            splf.train(task, sentences(), solver, on_step=crash, **settings)
        resumed = splf.train(task, sentences(), solver, resume=True, on_step=seen.append, **settings)
        assert np.array_equal(resumed.w, whole.w)
        assert len(seen) == len(whole.history) > 1


def test_memory_follows_the_non_zeros_and_not_samples_times_dimensions():
    class Wide(Chains):
        spread, batch_size = 2 * 10**5, 100
        n_features = spread * WIDTH

    samples = sentences(n=100, hidden=0)
    narrow = splf.train(Chains, samples, "cccp", C=10, epsilon=0.01)
    tracemalloc.start()
    try:
        wide = splf.train(Wide, samples, "cccp", C=10, epsilon=0.01)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert wide.w[:: Wide.spread] == pytest.approx(narrow.w)
    assert peak < 15 * wide.w.nbytes
