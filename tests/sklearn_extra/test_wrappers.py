import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from spl_framework.sklearn import SelfPacedClassifier, SelfPacedRegressor

AUTO = [SelfPacedClassifier(keep="auto"), SelfPacedRegressor(keep="auto")]


@parametrize_with_checks([SelfPacedClassifier(), SelfPacedRegressor(), *AUTO])
def test_estimator_checks(estimator, check):
    check(estimator)


def blobs(sizes=(100, 100, 100), flipped=0):
    """Classes far apart. The first `flipped` samples of class a are labelled b."""
    rng = np.random.default_rng(0)
    classes = np.repeat(np.arange(len(sizes)), sizes)
    y = np.array(list("abc"))[classes]
    y[:flipped] = "b"
    return rng.normal(size=(len(y), 3)) + 8 * np.eye(3)[classes], y


def line_with_outliers():
    X = np.random.default_rng(0).normal(size=(200, 1))
    return X, 3 * X[:, 0] + 1 + np.where(np.arange(200) < 30, 40, 0)


@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("sizes", [(100, 100), (100, 100, 100)])
def test_wrong_labels_are_left_out_and_have_the_largest_losses(estimator, sizes):
    model = SelfPacedClassifier(estimator, keep=0.8).fit(*blobs(sizes, flipped=10))
    assert not model.easy_[:10].any() and model.easy_.mean() > 0.5
    assert set(np.argsort(-model.losses_)[:10]) == set(range(10))
    assert hasattr(model, "predict_proba") == hasattr(estimator, "predict_proba")


def test_a_small_class_is_not_dropped_as_noise():
    X, y = blobs((300, 12))
    assert SelfPacedClassifier(keep=0.7).fit(X, y).easy_[y == "b"].mean() >= 0.5


@pytest.mark.parametrize("pace", ["hard", "linear", "mixture"])
def test_the_regressor_finds_the_line_under_outliers(pace):
    line = SelfPacedRegressor(LinearRegression(), keep=0.8, pace=pace).fit(*line_with_outliers()).estimator_
    assert [line.coef_[0], line.intercept_] == pytest.approx([3, 1])


def test_keeping_all_gives_a_convex_estimators_plain_fit():
    X, y = line_with_outliers()
    weights = np.arange(len(y)) % 3
    paced = SelfPacedRegressor(LinearRegression(), keep=1).fit(X, y, weights)
    assert paced.predict(X) == pytest.approx(LinearRegression().fit(X, y, weights).predict(X))


def test_a_grid_search_over_a_pipeline_picks_the_robust_setting():
    X, y = line_with_outliers()
    order = np.random.default_rng(0).permutation(len(y))
    grid = {"selfpacedregressor__keep": [1.0, 0.75], "selfpacedregressor__estimator__fit_intercept": [False, True]}
    pipeline = make_pipeline(StandardScaler(), SelfPacedRegressor(LinearRegression()))
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_median_absolute_error").fit(X[order], y[order])
    assert list(search.best_params_.values()) == [True, 0.75]


def test_one_seed_gives_one_model_and_the_given_estimator_is_untouched():
    X, y = blobs((30, 30), flipped=5)
    forest = RandomForestClassifier(3)
    first, second = (SelfPacedClassifier(forest, mu=3, random_state=1).fit(X, y).predict_proba(X) for _ in range(2))
    assert np.array_equal(first, second) and forest.random_state is None


def test_a_precomputed_kernel_is_split_properly_in_a_search():
    X, y = blobs((30, 30))
    search = GridSearchCV(SelfPacedClassifier(SVC(kernel="precomputed")), {"keep": [0.8]}, cv=2)
    assert search.fit(X @ X.T, y).best_score_ == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"estimator": KNeighborsClassifier()}, "KNeighborsClassifier.fit takes no sample_weight"),
        ({"keep": 0.4}, "keep must be above start"),
        ({"keep": "Auto"}, "or 'auto', not 'Auto'"),
        ({"keep": "auto", "loss": lambda model, X, y: np.ones(len(y))}, "cannot judge by your loss"),
        ({"mu": 1}, "mu of SelfPacedClassifier must be at least"),
        ({"pace": "lineer"}, "did you mean linear"),
        ({"loss": lambda model, X, y: -np.ones(len(y))}, "at least 0, for each sample"),
    ],
)
def test_bad_parameters_name_their_cause(parameters, message):
    with pytest.raises(ValueError, match=message):
        SelfPacedClassifier(**parameters).fit(*blobs())


@pytest.mark.parametrize(
    ("estimator", "recall"),
    [
        (LogisticRegression(), 0.9),
        (RidgeClassifier(), 0.9),
        # Trees learn a fifth of a class that is wrong in the same way, so those labels vouch for each other.
        (RandomForestClassifier(20), 0.5),
        (GradientBoostingClassifier(n_estimators=5), 0.65),
    ],
)
@pytest.mark.parametrize("flipped", [0, 12])
def test_auto_leaves_out_most_wrong_labels_and_no_others(estimator, recall, flipped):
    model = SelfPacedClassifier(estimator, keep="auto", random_state=0).fit(*blobs((60, 60, 60), flipped))
    assert (~model.easy_[:flipped]).sum() >= recall * flipped and model.easy_[flipped:].all()
    assert model.estimator_.get_params() == estimator.get_params() | {"random_state": 0}


def test_auto_ends_as_the_plain_fit_where_it_doubts_nothing():
    X, y = blobs((40, 40))
    forest = RandomForestClassifier(20, random_state=0)
    between = (X + X[::-1]) / 2
    paced = SelfPacedClassifier(forest, keep="auto").fit(X, y)
    assert np.array_equal(paced.predict_proba(between), forest.fit(X, y, np.ones(80)).predict_proba(between))


@pytest.mark.parametrize("size", [1, 3, 8])
def test_auto_keeps_half_of_a_rare_class_that_looks_like_noise(size):
    X, y = blobs((100, 100))
    y[:size] = "c"
    assert SelfPacedClassifier(keep="auto").fit(X, y).easy_[:size].mean() >= 0.5


def test_auto_finds_the_line_and_passes_over_samples_without_weight():
    X, y = line_with_outliers()
    weights = np.arange(len(y)) % 3
    model = SelfPacedRegressor(LinearRegression(), keep="auto").fit(X, y, weights)
    assert [model.estimator_.coef_[0], model.estimator_.intercept_] == pytest.approx([3, 1])
    right = (weights > 0) & (np.arange(len(y)) >= 30)
    assert not model.easy_[~right].any() and model.easy_[right].mean() > 0.95


@pytest.mark.parametrize("estimator", [RandomForestRegressor(20), DecisionTreeRegressor(max_depth=3)])
def test_auto_keeps_the_targets_that_vary_where_most_are_zero(estimator):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(400, 2))
    buys = X[:, 0] > 0.7
    model = SelfPacedRegressor(estimator, keep="auto", random_state=0).fit(X, buys * rng.normal(10, 1, 400))
    assert model.easy_[buys].mean() > 0.9
    assert model.predict([[0.3, 0.5], [0.9, 0.5]]) == pytest.approx([0, 10], abs=1.5)


def test_auto_judges_a_precomputed_kernel_as_it_does_the_features():
    X, y = blobs((40, 40), flipped=5)
    kernel = SelfPacedClassifier(SVC(kernel="precomputed"), keep="auto").fit(X @ X.T, y)
    features = SelfPacedClassifier(SVC(kernel="linear"), keep="auto").fit(X, y)
    assert np.flatnonzero(~kernel.easy_).tolist() == [0, 1, 2, 3, 4]
    assert kernel.decision_function(X @ X.T) == pytest.approx(features.decision_function(X), abs=0.01)


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(), RandomForestClassifier(20)])
def test_an_estimator_that_learns_by_heart_is_judged_out_of_sample(estimator):
    model = SelfPacedClassifier(estimator, keep=1, mu=5, random_state=0).fit(*blobs((60, 60), flipped=3))
    assert model.losses_[:3].min() > 1.5


def test_a_sample_in_every_bag_is_not_taken_for_a_prediction_of_zero():
    X = np.linspace(0, 1, 60)[:, None]
    weights = np.where(np.arange(60) == 30, 30, 1)
    model = SelfPacedRegressor(RandomForestRegressor(20), keep="auto", random_state=0).fit(X, 100 + X[:, 0], weights)
    assert model.losses_.max() < 1


@pytest.mark.parametrize("keep", [0.9, "auto"])
def test_a_convex_fit_starts_from_the_last(keep):
    X, y = blobs(flipped=10)
    model = SelfPacedClassifier(keep=keep).fit(X, y)
    cold = LogisticRegression().fit(X, y, model.easy_ * (1 if keep == "auto" else len(y) / model.easy_.sum()))
    assert model.predict_proba(X) == pytest.approx(cold.predict_proba(X), abs=0.02)
    assert not np.array_equal(model.estimator_.coef_, cold.coef_) and not model.estimator_.warm_start


def test_auto_trusts_all_of_a_tiny_data_set():
    assert SelfPacedClassifier(keep="auto").fit(*blobs((19, 20), flipped=2)).easy_.all()
    assert not SelfPacedClassifier(keep="auto").fit(*blobs((20, 20), flipped=2)).easy_[:2].any()
