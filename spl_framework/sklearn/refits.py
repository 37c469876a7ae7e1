"""Repeated fits of one estimator to one data set, and its predictions for samples that it has not seen."""

import warnings
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing, get_tags, indexable

from spl_framework import AnyArray, FloatArray, InputError, IntArray

_FOLDS = 4
# With fewer members, too few of them miss a sample to judge it.
_LEAST_BAGS = 20


def outputs_of(model: Any, X: Any) -> FloatArray:
    """A regressor's predictions. For a classifier, a column a class: probabilities, or else scores, or else votes."""
    if not is_classifier(model):
        return np.asarray(model.predict(X), np.float64)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if not hasattr(model, "decision_function"):
        return (model.predict(X)[:, None] == model.classes_).astype(np.float64)
    scores = model.decision_function(X)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    if scores.shape[1] != len(model.classes_):
        raise InputError("decision_function does not give one score a class; set its shape to 'ovr', or give loss")
    return scores


class Refits:
    def __init__(self, estimator: Any, X: Any, y: AnyArray, strata: IntArray, seed: int) -> None:
        self.estimator, self.X, self.y, self.strata, self.seed = estimator, X, y, strata, seed
        options = estimator.get_params(deep=False)
        self.linear = type(estimator).__module__.startswith("sklearn.linear_model.")
        # Only a convex fit forgets its start. An ensemble would keep its old members, and a network or a
        # stochastic descent the wrong labels that it has learnt.
        self.warm = self.linear and "warm_start" in options and not hasattr(estimator, "partial_fit")
        self.bagged = bool(
            "oob_score" in options and options.get("bootstrap") and options.get("n_estimators", 0) >= _LEAST_BAGS
        )
        self.pairwise = get_tags(estimator).input_tags.pairwise
        self.last: Any = None

    def fit(self, weights: FloatArray, rows: IntArray | None = None, **options: Any) -> Any:
        """A new model, of these rows or of all. `options` hold for the fit only."""
        model = clone(self.estimator)
        if self.warm and self.last is not None:
            model, options = deepcopy(self.last), {**options, "warm_start": True}
        if self.pairwise:
            # SVC drops samples without weight, and then reads the wrong columns of a precomputed kernel.
            weights = np.maximum(weights, 1e-12 * weights.max())
        given = {name: getattr(model, name) for name in options}
        X, y, weights = (self.X, self.y, weights) if rows is None else (self._X(rows), self.y[rows], weights[rows])
        self.last = model.set_params(**options).fit(X, y, sample_weight=weights).set_params(**given)
        return self.last

    def out_of_sample(self, weights: FloatArray) -> FloatArray:
        """`outputs_of` every sample, from models that did not see it."""
        if not self.bagged:
            return self.cross_fitted(weights)
        # About a third of the bags miss a sample, so this judges it by an ensemble of the size that was asked for.
        return self.out_of_bag(weights, n_estimators=3 * self.estimator.n_estimators)[1]

    def out_of_bag(self, weights: FloatArray, **options: Any) -> tuple[Any, FloatArray]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
            warnings.filterwarnings("ignore", "invalid value encountered in divide")
            model = self.fit(weights, oob_score=self.estimator.oob_score or True, **options)
        outputs = np.array(model.oob_decision_function_ if is_classifier(model) else model.oob_prediction_)
        in_every_bag = np.ones(len(weights), bool)
        for bag in model.estimators_samples_:
            in_every_bag &= np.bincount(bag, minlength=len(weights)) > 0
        if in_every_bag.any():
            outputs[in_every_bag] = outputs_of(model, self.X)[in_every_bag]
        return model, outputs

    def cross_fitted(self, weights: FloatArray) -> FloatArray:
        n = len(weights)
        order = np.lexsort((np.random.default_rng(self.seed).random(n), weights > 0, self.strata))
        folds = np.argsort(order) % _FOLDS
        # Every fit needs every class, so one that is too small to split is never held out.
        always = np.bincount(self.strata, weights > 0)[self.strata] < _FOLDS
        parts = []
        for fold in range(min(_FOLDS, n)):
            rows = np.flatnonzero(always | ((folds != fold) & (weights > 0)))
            held_out = self._X(np.flatnonzero(folds == fold), rows)
            parts.append(outputs_of(self.fit(weights, rows), held_out))
        return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]

    def _X(self, rows: IntArray, fitted: IntArray | None = None) -> Any:
        X = indexable(self.X)[0]
        X = _safe_indexing(X if hasattr(X, "__getitem__") else np.asarray(X), rows)
        if self.pairwise:
            return (X if hasattr(X, "shape") else np.asarray(X))[:, rows if fitted is None else fitted]
        return X
