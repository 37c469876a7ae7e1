import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from spl_framework import InputError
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


def unequal_bags(seed):
    X, y, h = planted(seed, n=60)
    return [bag[: row + 1] for bag, row in zip(X, h, strict=True)], y, h


def object_array(bags):
    return np.fromiter(bags, object)


def nested_lists(bags):
    return [bag.tolist() for bag in bags]


@pytest.mark.parametrize("given_as", [list, tuple, object_array, nested_lists])
def test_bags_may_differ_in_size(given_as):
    (bags, y, _), (new, new_y, new_h) = unequal_bags(0), unequal_bags(1)
    model = LatentSVC(random_state=0).fit(given_as(bags), y)
    assert model.n_features_in_ == 3 and model.score(given_as(new), new_y) == 1
    assert np.mean(model.predict_latent(given_as(new)) == new_h) > 0.95
    one_by_one = np.vstack([model.decision_function(bag[None]) for bag in new])
    assert model.decision_function(given_as(new)) == pytest.approx(one_by_one)


def test_em_sums_over_each_bags_own_rows():
    bags, y, _ = unequal_bags(0)
    model = LatentSVC(2.0, solver="em", fit_intercept=False, random_state=0).fit(bags, y)
    sums = np.array([np.exp(bag @ model.coef_.T).sum(axis=0) for bag in bags])
    probabilities = sums / sums.sum(axis=1, keepdims=True)
    assert model.predict_proba(bags) == pytest.approx(probabilities)
    log_loss = -np.log(probabilities[np.arange(len(y)), y]).mean()
    assert model.objective_ == pytest.approx((model.coef_**2).sum() / 2 + 2.0 * log_loss)


@pytest.mark.parametrize("given_as", [list, object_array])
def test_unequal_bags_can_be_cross_validated(given_as):
    bags, y, _ = unequal_bags(0)
    model = LatentSVC(solver="em", random_state=0)
    assert cross_val_score(model, given_as(bags), y, cv=2, error_score="raise").min() > 0.9
    search = GridSearchCV(model, {"C": [1e-3, 100]}, scoring="neg_log_loss", cv=2, error_score="raise")
    assert search.fit(given_as(bags), y).best_params_ == {"C": 100}


@pytest.mark.parametrize(
    ("bag", "message"),
    [
        (np.ones((0, 3)), r"X\[1\] has shape \(0, 3\)"),
        (np.ones(3), r"X\[1\] has shape \(3,\)"),
        (np.ones((2, 4)), r"X\[1\] has 4 features, but X\[0\] has 3"),
        ([[1, 2, 3], [1]], r"rows of X\[1\] differ"),
    ],
)
def test_a_misshapen_bag_is_named(bag, message):
    with pytest.raises(InputError, match=message):
        LatentSVC().fit([np.ones((2, 3)), bag], [0, 1])


@pytest.mark.filterwarnings("error")
def test_separable_data_is_warned_of_only_with_a_large_C_or_large_features():
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 3)) + 8 * np.eye(3)[y]
    assert LatentSVC(random_state=0).fit(X, y).objective_ < 0.1  # The tolerance.
    for C, scale in ((200, 1), (100, 100)):
        with pytest.warns(UserWarning, match="far from its minimum"):
            LatentSVC(C, random_state=0).fit(scale * X, y)
