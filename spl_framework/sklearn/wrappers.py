"""Self-paced learning round any estimator that takes ``sample_weight``."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import check_array, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from spl_framework import AnyArray, Fit, FloatArray, InputError, IntArray, Schedule, self_paced
from spl_framework.core.options import build_options
from spl_framework.sklearn.inputs import checked_weights, numbered_classes, seed_of

_LEAST_PROBABILITY = 1e-6


class _Refitter:
    """The loop's learner. It caps the losses at each class's `keep` quantile.

    Samples over the cap cannot sway which model is best, and are left out of the next fit.
    """

    def __init__(self, fit: Callable[[FloatArray], Fit], members: Sequence[IntArray], keep: float) -> None:
        self.plain_fit, self.members, self.keep = fit, members, keep
        self.last: Fit | None = None

    def fit(self, weights: FloatArray, tolerance: float) -> Fit:
        if self.last:
            _, used, losses = self.last.model
            trusted = weights * (losses <= self.last.losses)
            weights = trusted * (weights.sum() / trusted.sum()) if trusted.any() else weights
            if np.allclose(weights, used, rtol=1e-12, atol=0):
                return self.last
        fit = self.plain_fit(weights)
        capped = fit.losses.copy()
        for rows in self.members:
            capped[rows] = capped[rows].clip(max=np.quantile(capped[rows], self.keep, method="higher"))
        self.last = Fit((fit.model, weights, fit.losses), capped)
        return self.last


class _SelfPaced(MetaEstimatorMixin, BaseEstimator, ABC):
    Options = Schedule

    def __init__(
        self,
        estimator: Any = None,
        *,
        keep: float = 0.9,
        start: float = 0.5,
        mu: float = 1.3,
        pace: str = "hard",
        alternations: int = 2,
        loss: Callable[[Any, Any, AnyArray], Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.keep = keep
        self.start = start
        self.mu = mu
        self.pace = pace
        self.alternations = alternations
        self.loss = loss
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit clones of the estimator on a growing easy set, and keep the one with the lowest capped loss."""
        estimator, schedule, seed = self._estimator(), self._schedule(), seed_of(self.random_state)
        if not has_fit_parameter(estimator, "sample_weight"):
            raise InputError(
                f"{type(estimator).__name__}.fit takes no sample_weight; choose an estimator that does "
                "(of a Pipeline, wrap the last step)"
            )
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(X, y)
        weights, strata = checked_weights(sample_weight, len(y)), self._strata(y)
        if self.random_state is not None:
            unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
            estimator = clone(estimator).set_params(**dict.fromkeys(unseeded, seed))

        def fit(weights: FloatArray) -> Fit:
            model = clone(estimator).fit(X, y, sample_weight=weights)
            losses = np.asarray((self.loss or self._default_loss)(model, X, y), np.float64)
            if losses.shape != y.shape or not np.isfinite(losses).all() or (losses < 0).any():
                raise InputError("the loss must give one finite number, at least 0, for each sample")
            return Fit(model, losses)

        members = [np.flatnonzero((strata == stratum) & (weights > 0)) for stratum in np.unique(strata[weights > 0])]
        paced = self_paced(_Refitter(fit, members, self.keep), weights, schedule, strata=strata, seed=seed)
        self.estimator_, used, self.losses_ = paced.model
        self.easy_, self.n_iter_ = used > 0, len(paced.rounds)
        return self

    def predict(self, X: Any) -> AnyArray:
        check_is_fitted(self, "estimator_")
        return self.estimator_.predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._estimator()).input_tags
        return tags

    def _schedule(self) -> Schedule:
        given = {name: getattr(self, name) for name in ("start", "mu", "pace", "alternations")}
        schedule = build_options(self, {**given, "warm_up": 1, "balance": True}, type(self).__name__)
        if not isinstance(self.keep, Real) or not schedule.start < float(self.keep) <= 1:
            raise InputError(f"keep must be above start ({self.start}) and at most 1, not {self.keep!r}")
        return schedule

    @abstractmethod
    def _estimator(self) -> Any: ...

    @abstractmethod
    def _strata(self, y: AnyArray) -> IntArray: ...

    @abstractmethod
    def _default_loss(self, model: Any, X: Any, y: AnyArray) -> FloatArray: ...


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(self.estimator_ if hasattr(self, "estimator_") else self._estimator(), method)


class SelfPacedClassifier(ClassifierMixin, _SelfPaced):
    """Train a classifier on its easy samples first, and let it leave out the hardest.

    Of the models on the way, it keeps the one with the lowest Σ sᵢ min(lᵢ, q), where q is the `keep` quantile of
    the losses in sample i's class.

    Parameters
    ----------
    estimator
        A classifier whose ``fit`` takes ``sample_weight``. By default, logistic regression.
    keep
        The share of each class that is trusted. With 1, a convex estimator ends as its plain fit.
    start, mu, pace, alternations
        As in `Schedule`.
    loss
        ``loss(fitted, X, y)`` gives each sample's loss. By default it is the log loss of ``predict_proba``, or else
        of the softmax of ``decision_function``, or else the 0/1 loss.
    random_state
        Seeds the random pace, and the estimator if that has no seed.

    Attributes
    ----------
    estimator_
        The model that was kept.
    easy_, losses_
        Which samples it was fitted on, and every sample's loss under it.
    """

    @available_if(_inner_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> FloatArray:
        check_is_fitted(self, "estimator_")
        return self.estimator_.predict_proba(X)

    @available_if(_inner_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> FloatArray:
        check_is_fitted(self, "estimator_")
        return self.estimator_.decision_function(X)

    def _estimator(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def _strata(self, y: AnyArray) -> IntArray:
        self.classes_, labels = numbered_classes(y)
        return labels

    def _default_loss(self, model: Any, X: Any, y: AnyArray) -> FloatArray:
        truth = y[:, None] == self.classes_
        if hasattr(model, "predict_proba"):
            return -np.log(model.predict_proba(X)[truth].clip(_LEAST_PROBABILITY, 1))
        if not hasattr(model, "decision_function"):
            return (model.predict(X) != y).astype(np.float64)
        scores = model.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros(len(y)), scores])
        if scores.shape != truth.shape:
            raise InputError("decision_function does not give one score a class; set its shape to 'ovr', or give loss")
        # Not the hinge loss: most of those are 0, so they would not rank the samples.
        return -log_softmax(scores, axis=1)[truth]


class SelfPacedRegressor(RegressorMixin, _SelfPaced):
    """Train a regressor on its easy samples first, and let it leave out the hardest.

    The parameters and attributes are `SelfPacedClassifier`'s. The default estimator is ridge regression, and the
    default loss is the squared error.
    """

    def _estimator(self) -> Any:
        return Ridge() if self.estimator is None else self.estimator

    def _strata(self, y: AnyArray) -> IntArray:
        return np.zeros(len(y), np.int64)

    def _default_loss(self, model: Any, X: Any, y: AnyArray) -> FloatArray:
        return (model.predict(X) - y.astype(np.float64)) ** 2
