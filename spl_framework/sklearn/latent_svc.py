"""A latent SVM on arrays."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from spl_framework import AnyArray, ArrayBatch, ClassTask, FloatArray, InputError, IntArray, Sample, SplfError, train
from spl_framework.registry.catalogue import resolve
from spl_framework.sklearn.inputs import checked_weights, numbered_classes, seed_of


class _Vectors(ClassTask):
    """x has one row for each latent value, and Φ(x, y, h) is row h in class y's block."""

    def __init__(self, width: int, start_at_first: bool) -> None:
        self.width, self.start_at_first = width, start_at_first

    @property
    def n_features(self) -> int:
        return self.width * len(self.classes)

    def joint_feature(self, x: FloatArray, y: str, h: int) -> FloatArray:
        blocks = np.zeros((len(self.classes), self.width))
        blocks[self.classes.index(y)] = x[h]
        return blocks.ravel()

    def n_latents(self, x: FloatArray, y: str) -> int:
        return len(x)

    def initial_latent(self, x: FloatArray, y: str, rng: np.random.Generator) -> int:
        return 0 if self.start_at_first else super().initial_latent(x, y, rng)

    def batch(self, samples: Sequence[Sample]) -> ArrayBatch:
        vectors, counts = np.concatenate([s.x for s in samples]), np.array([len(s.x) for s in samples])
        return ArrayBatch(vectors, counts, self.labels(samples), len(self.classes))


def _bag_sizes(X: Any) -> list[int]:
    """Each bag's number of rows if X is a sequence of bags, and nothing if it is one array."""
    if not (isinstance(X, list | tuple) or (getattr(X, "dtype", None) == np.object_ and X.ndim == 1)):
        return []
    shapes = []
    for number, bag in enumerate(X):
        try:
            shapes.append(np.shape(bag))
        except ValueError:
            raise InputError(f"the rows of X[{number}] differ in length; give each the same features") from None
    if len(set(shapes)) <= 1 and all(len(shape) < 2 for shape in shapes):
        return []
    for number, shape in enumerate(shapes):
        if len(shape) != 2 or 0 in shape:
            raise InputError(f"X[{number}] has shape {shape}; give each bag as (latent values, features), both above 0")
        if shape[1] != shapes[0][1]:
            raise InputError(f"X[{number}] has {shape[1]} features, but X[0] has {shapes[0][1]}; give each the same")
    return [shape[0] for shape in shapes]


def _bags(rows: FloatArray, counts: IntArray) -> list[FloatArray]:
    return np.split(rows, np.cumsum(counts)[:-1])


def _gives_probabilities(estimator: "LatentSVC") -> bool:
    if hasattr(estimator, "probabilistic_"):
        return estimator.probabilistic_
    try:
        return getattr(resolve("solver", estimator.solver), "minimises", None) == "likelihood"
    except SplfError:  # fit reports it.
        return False


class LatentSVC(ClassifierMixin, BaseEstimator):
    """A linear classifier that scores each sample by its best latent value: max over h of wₖ·X[i, h] + bₖ.

    X has shape (samples, latent values, features), or is a list of bags of any sizes, each of shape (latent values,
    features). With two dimensions there is one latent value, and this is Crammer and Singer's multi-class SVM.
    Training minimises ½‖w‖² + (C/n) Σ ξᵢ.

    Parameters
    ----------
    C
        The weight of the mean slack. liblinear's C, which weighs the sum, is this one divided by n.
    solver, qp, epsilon, restarts
        As in `spl_framework.train`. The solvers ``em`` and ``spl-em`` add ``predict_proba``.
    fit_intercept
        Centre the features, and add one that is always 1, whose weight is regularised like the others. So
        shifting a feature changes nothing, and does not slow training.
    init
        Each sample's first latent value: a random one, or the first.

    Attributes
    ----------
    coef_, intercept_
        Of shape (classes, features) and (classes,), even for two classes.
    objective_, history_
        The objective, and a `Step` for each iteration.
    """

    def __init__(
        self,
        C: float = 100.0,
        *,
        solver: Any = "spl-plus",
        qp: Any = "dual",
        epsilon: float = 1e-3,
        restarts: int = 1,
        fit_intercept: bool = True,
        init: Literal["random", "first"] = "random",
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.solver = solver
        self.qp = qp
        self.epsilon = epsilon
        self.restarts = restarts
        self.fit_intercept = fit_intercept
        self.init = init
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.init not in ("random", "first"):
            raise InputError(f"init must be 'random' or 'first', not {self.init!r}")
        if y is None:
            raise InputError("LatentSVC requires y to be passed, but the target y is None")
        vectors, counts = self._checked(X, reset=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(counts, y)
        classes, labels = numbered_classes(y)
        weights, width = checked_weights(sample_weight, len(y)), vectors.shape[1]
        means = [bag.mean(axis=0, dtype=np.float64) for bag in _bags(vectors, counts)]
        centre = np.average(means, axis=0, weights=weights)
        if self.fit_intercept:
            vectors = np.hstack([vectors - centre.astype(vectors.dtype), np.ones_like(vectors[:, :1])])
        bags = _bags(vectors, counts)
        # The task sorts its class names as text.
        samples = [Sample(x, f"{label:09d}", weight) for x, label, weight in zip(bags, labels, weights, strict=True)]
        task, seed = _Vectors(vectors.shape[1], self.init == "first"), seed_of(self.random_state)
        model = train(
            task, samples, self.solver, qp=self.qp, C=self.C, epsilon=self.epsilon, seed=seed, restarts=self.restarts
        )
        if not model.converged:
            warnings.warn(f"training stopped at its {model.status}; scale the features", ConvergenceWarning, 2)
        blocks = model.w.reshape(len(classes), -1)
        self.classes_, self.coef_ = classes, blocks[:, :width]
        self.intercept_ = blocks[:, width] - self.coef_ @ centre if self.fit_intercept else np.zeros(len(classes))
        self.objective_, self.history_, self.n_iter_ = model.objective, model.history, len(model.history)
        self.probabilistic_ = model.probabilistic
        return self

    def decision_function(self, X: Any) -> FloatArray:
        """Each class's score or, for two classes, the second's minus the first's."""
        scores = self._by_class(*self._scores(X))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> AnyArray:
        winners = self._by_class(*self._scores(X)).argmax(axis=1)
        return self.classes_[winners]

    def predict_latent(self, X: Any) -> IntArray:
        """Each sample's best latent value for its predicted class."""
        scores, counts = self._scores(X)
        winners = self._by_class(scores, counts).argmax(axis=1)
        return np.array([bag[:, winner].argmax() for bag, winner in zip(_bags(scores, counts), winners, strict=True)])

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> FloatArray:
        """p(y | x) ∝ Σ over h of exp(score)."""
        return softmax(self._by_class(*self._scores(X)), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _scores(self, X: Any) -> tuple[FloatArray, IntArray]:
        check_is_fitted(self, "coef_")
        vectors, counts = self._checked(X, reset=False)
        return vectors @ self.coef_.T + self.intercept_, counts

    def _by_class(self, scores: FloatArray, counts: IntArray) -> FloatArray:
        combine = np.logaddexp if self.probabilistic_ else np.maximum
        return combine.reduceat(scores, np.cumsum(counts) - counts)

    def _checked(self, X: Any, reset: bool) -> tuple[FloatArray, IntArray]:
        """The rows of all the bags, one bag after another, and each bag's number of rows."""
        if counts := _bag_sizes(X):
            X = np.concatenate(list(X))
        array = check_array(X, allow_nd=True, dtype=[np.float64, np.float32], input_name="X", estimator=self)
        if array.ndim > 3 or not array.size:
            raise InputError(f"X has shape {array.shape}; give (samples, latent values, features), each at least 1")
        # The features are the last axis. The number of latent values may differ from call to call.
        validate_data(self, X if array.ndim == 2 else array[:, 0], reset=reset, skip_check_array=True)
        vectors = array.reshape(-1, array.shape[-1])
        return vectors, np.array(counts) if counts else np.full(len(array), len(vectors) // len(array))
