import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from spl_framework.sklearn import LatentSVC

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "C weighs the mean slack, so repeating a sample changes n, "
    "and the solvers stop at a tolerance far above this check's."
}


@parametrize_with_checks([LatentSVC(), LatentSVC(solver="em")], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_estimator_checks(estimator, check):
    check(estimator)


def planted(seed, classes=3, n=120, latents=5):
    """Noise, with the class's pattern at one latent value."""
    rng = np.random.default_rng(seed)
    X, y, h = rng.normal(0, 0.3, (n, latents, classes)), np.arange(n) % classes, rng.integers(latents, size=n)
    X[np.arange(n), h, y] += 3
    return X, y, h


@pytest.mark.parametrize("solver", ["cccp", "spl-plus", "spl-em"])
def test_it_finds_the_class_and_the_latent_value_whatever_their_number(solver):
    model = LatentSVC(solver=solver, random_state=0).fit(*planted(0)[:2])
    X, y, h = planted(1, latents=8)
    assert model.score(X, y) == 1 and model.n_features_in_ == 3
    assert np.mean(model.predict_latent(X) == h) > 0.95


def test_more_than_ten_classes_keep_their_order():
    X, y, _ = planted(0, classes=12, latents=1)
    assert LatentSVC(solver="cccp").fit(X, y).score(X, y) == 1


def test_the_objective_is_that_of_the_coefficients():
    X, y, _ = planted(0)
    weights = 1.0 + y
    model = LatentSVC(2.0, random_state=0).fit(X, y, weights)
    scores = model.decision_function(X)
    slacks = (scores + 1 - np.eye(3)[y]).max(axis=1) - scores[np.arange(len(y)), y]
    at_centre = model.intercept_ + model.coef_ @ np.average(X.mean(axis=1), axis=0, weights=weights)
    penalty = ((model.coef_**2).sum() + (at_centre**2).sum()) / 2
    assert model.objective_ == pytest.approx(penalty + 2.0 * np.mean(weights * slacks))


def test_with_one_latent_value_it_agrees_with_liblinear():
    X, y, _ = planted(0)
    X = X[:, 0] - X[:, 0].mean(axis=0)
    reference = LinearSVC(C=30 / len(y), multi_class="crammer_singer", tol=1e-8, random_state=0).fit(X, y)
    model = LatentSVC(30, solver="cccp", epsilon=1e-7).fit(X + 100, y)
    assert model.decision_function(X + 100) == pytest.approx(reference.decision_function(X), abs=0.02)


def test_only_em_gives_probabilities_and_they_are_the_ones_it_trained():
    X, y, _ = planted(0)
    assert not hasattr(LatentSVC(), "predict_proba")
    model = LatentSVC(2.0, solver="em", fit_intercept=False, random_state=0).fit(X, y)
    log_loss = -np.log(model.predict_proba(X)[np.arange(len(y)), y]).mean()
    assert model.objective_ == pytest.approx((model.coef_**2).sum() / 2 + 2.0 * log_loss)


def test_it_works_in_a_grid_search_over_a_pipeline():
    X, y, _ = planted(0)
    pipeline = make_pipeline(FunctionTransformer(lambda flat: flat.reshape(-1, 5, 3)), LatentSVC(random_state=0))
    search = GridSearchCV(pipeline, {"latentsvc__C": [10, 100]}, cv=2, error_score="raise")
    assert search.fit(X.reshape(len(X), -1), y).best_score_ == 1


@pytest.mark.parametrize("shape", [(6, 2, 2, 2), (6, 0, 2), (6, 2, 0)])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(ValueError, match=r"give \(samples, latent values, features\)"):
        LatentSVC().fit(np.zeros(shape), np.arange(6) % 2)
