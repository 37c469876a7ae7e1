"""Self-paced learning round any estimator that takes ``sample_weight``."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.utils import check_array, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from spl_framework import AnyArray, Fit, FloatArray, InputError, IntArray, Schedule, self_paced
from spl_framework.core.options import build_options
from spl_framework.sklearn.doubts import label_doubts, target_doubts
from spl_framework.sklearn.inputs import checked_weights, numbered_classes, seed_of
from spl_framework.sklearn.refits import Refits, outputs_of

_LEAST_PROBABILITY = 1e-6
# Added to probabilities before their log, so that a forest's zero votes are not infinitely sure.
_SMOOTHING = 0.01
# keep="auto" leaves out the samples whose label is wrong with more than this probability.
_MOST_DOUBT = 0.5
# Fewer samples, under ten a fold, say too little about their noise, so it trusts them all.
_LEAST_SAMPLES = 40
# A model that scores this on its own training data has learnt it by heart.
_BY_HEART = 0.99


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
        keep: float | Literal["auto"] = 0.9,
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
        """Fit clones of the estimator, leaving out the hardest samples."""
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

        members = [np.flatnonzero((strata == stratum) & (weights > 0)) for stratum in np.unique(strata[weights > 0])]
        # The folds do not follow the global generator, so that a deterministic estimator stays so.
        refits = Refits(estimator, X, y, strata, 0 if self.random_state is None else seed)
        if self.keep == "auto":
            self._fit_trusted(refits, weights, members)
            return self
        learner = _Refitter(self._weighted_fit(refits), members, self.keep)
        paced = self_paced(learner, weights, schedule, strata=strata, seed=seed)
        self.estimator_, used, self.losses_ = paced.model
        self.easy_, self.n_iter_ = used > 0, len(paced.rounds)
        return self

    def _weighted_fit(self, refits: Refits) -> Callable[[FloatArray], Fit]:
        X, y, by_heart = refits.X, refits.y, None

        def fit(weights: FloatArray) -> Fit:
            nonlocal by_heart
            losses: FloatArray
            if self.loss:
                model = refits.fit(weights)
                losses = np.asarray(self.loss(model, X, y), np.float64)
            elif refits.bagged:
                model, outputs = refits.out_of_bag(weights)
                losses = self._losses(outputs, y)
            else:
                model = refits.fit(weights)
                if by_heart is None:
                    by_heart = not refits.linear and self._score(y, model.predict(X), weights) >= _BY_HEART
                losses = self._losses(refits.cross_fitted(weights) if by_heart else outputs_of(model, X), y)
            if losses.shape != y.shape or not np.isfinite(losses).all() or (losses < 0).any():
                raise InputError("the loss must give one finite number, at least 0, for each sample")
            return Fit(model, losses)

        return fit

    def _fit_trusted(self, refits: Refits, weights: FloatArray, members: Sequence[IntArray]) -> None:
        """Judge every label by models that did not see it, and fit those that pass."""
        present, self.n_iter_ = weights > 0, 1
        if present.sum() < _LEAST_SAMPLES:
            self.estimator_ = refits.fit(weights)
            self.easy_, self.losses_ = present, self._losses(outputs_of(self.estimator_, refits.X), refits.y)
            return
        outputs, doubts = refits.out_of_sample(weights), np.ones(len(weights))
        doubts[present] = self._doubts(outputs[present], refits.y[present])
        easy = doubts <= _MOST_DOUBT
        for rows in members:
            easy[rows[np.argsort(doubts[rows])[: int(np.ceil(self.start * len(rows)))]]] = True
        self.estimator_ = refits.fit(weights * easy)
        self.easy_, self.losses_ = easy, self._losses(outputs, refits.y)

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
        if self.keep == "auto":
            if self.loss:
                raise InputError("keep='auto' cannot judge by your loss; give keep a number, or leave loss out")
        elif not isinstance(self.keep, Real) or not schedule.start < float(self.keep) <= 1:
            raise InputError(f"keep must be above start ({self.start}) and at most 1, or 'auto', not {self.keep!r}")
        return schedule

    @abstractmethod
    def _estimator(self) -> Any: ...

    @abstractmethod
    def _strata(self, y: AnyArray) -> IntArray: ...

    @abstractmethod
    def _losses(self, outputs: FloatArray, y: AnyArray) -> FloatArray: ...

    @abstractmethod
    def _doubts(self, outputs: FloatArray, y: AnyArray) -> FloatArray: ...

    @abstractmethod
    def _score(self, y: AnyArray, predicted: AnyArray, weights: FloatArray) -> float: ...


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(self.estimator_ if hasattr(self, "estimator_") else self._estimator(), method)


class SelfPacedClassifier(ClassifierMixin, _SelfPaced):
    """Train a classifier on its easy samples first, and let it leave out the hardest.

    With a number for `keep`, it ends on the model with the lowest Σ sᵢ min(lᵢ, q), where q is the `keep` quantile
    of the losses in sample i's class.

    Parameters
    ----------
    estimator
        A classifier whose ``fit`` takes ``sample_weight``. By default, logistic regression.
    keep
        The share of each class that is trusted. With 1, a convex estimator ends as its plain fit. "auto" leaves
        out the labels that are probably wrong, but trusts at least `start` of each class.
    start, mu, pace, alternations
        As in `Schedule`. "auto" uses only `start`.
    loss
        ``loss(fitted, X, y)`` gives each sample's loss. By default it is the log loss of ``predict_proba``, or else
        of the softmax of ``decision_function``, or else the 0/1 loss. Not with "auto".
    random_state
        Seeds the random pace, the folds, and the estimator if that has no seed.

    Attributes
    ----------
    estimator_
        The model that was kept.
    easy_, losses_
        Which samples it was fitted on, and every sample's loss: out of sample with "auto" or an estimator that
        learns by heart, and otherwise under that model.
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

    def _losses(self, outputs: FloatArray, y: AnyArray) -> FloatArray:
        truth = y[:, None] == self.classes_
        if hasattr(self._estimator(), "predict_proba"):
            return -np.log(outputs[truth].clip(_LEAST_PROBABILITY, 1))
        if not hasattr(self._estimator(), "decision_function"):
            return 1 - outputs[truth]
        # Not the hinge loss: most of those are 0, so they would not rank the samples.
        return -log_softmax(outputs, axis=1)[truth]

    def _doubts(self, outputs: FloatArray, y: AnyArray) -> FloatArray:
        scores = np.log(outputs + _SMOOTHING) if hasattr(self._estimator(), "predict_proba") else outputs
        return label_doubts(scores, np.searchsorted(self.classes_, y))

    def _score(self, y: AnyArray, predicted: AnyArray, weights: FloatArray) -> float:
        return float(np.average(y == predicted, weights=weights))


class SelfPacedRegressor(RegressorMixin, _SelfPaced):
    """Train a regressor on its easy samples first, and let it leave out the hardest.

    The parameters and attributes are `SelfPacedClassifier`'s. The default estimator is ridge regression, and the
    default loss is the squared error.
    """

    def _estimator(self) -> Any:
        return Ridge() if self.estimator is None else self.estimator

    def _strata(self, y: AnyArray) -> IntArray:
        return np.zeros(len(y), np.int64)

    def _losses(self, outputs: FloatArray, y: AnyArray) -> FloatArray:
        return (outputs - y.astype(np.float64)) ** 2

    def _doubts(self, outputs: FloatArray, y: AnyArray) -> FloatArray:
        return target_doubts(outputs, y.astype(np.float64))

    def _score(self, y: AnyArray, predicted: AnyArray, weights: FloatArray) -> float:
        return r2_score(y, predicted, sample_weight=weights)
