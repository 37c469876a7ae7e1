"""How likely each label is to be wrong, given predictions from models that did not see it."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import beta

from spl_framework import FloatArray, IntArray

# Normal priors, as (mean, precision). They decide where the samples are few.
_SHARPNESS = (6.0, 0.5)
_ODDS_OF_RIGHT = (2.0, 0.3)
_BIAS_PRECISION = 0.5
_FLIP_PRECISION = 4.0
# Of Student's t. Right targets have somewhat heavy tails too.
_DEGREES = 8.0
# Where this many of so many neighbouring predictions are doubted, the targets there are only harder to predict.
_CROWD, _NEIGHBOURS = 14, 21


def _softmax(scores: FloatArray, axis: int) -> FloatArray:
    powers = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def label_doubts(scores: FloatArray, labels: IntArray) -> FloatArray:
    """Fit P(label | x) = Σₖ softmax(sharpness·scores + bias)ₖ flips[k, label], and give each P(class ≠ label).

    Classes that overlap disagree with the scores near the boundary, which a low sharpness explains. Only flips
    explain disagreement far from it. Each pair of classes has its own rate of flips, drawn towards a common one.
    """
    n, classes = scores.shape
    scores = np.ascontiguousarray(scores.T - scores.mean(axis=1))
    scores = scores / (scores.std() or 1)
    same, even_odds = np.eye(classes), np.log(max(classes - 1, 1))
    given = same[labels]
    priors = [_SHARPNESS, _ODDS_OF_RIGHT, (0, _BIAS_PRECISION), (0, _FLIP_PRECISION)]
    mean, precision = np.repeat(priors, [1, 1, classes, classes**2], axis=0).T

    def explain(theta: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        truth = _softmax(theta[0] * scores + theta[2 : 2 + classes, None], axis=0)
        flips = _softmax((theta[1] + even_odds) * same + theta[2 + classes :].reshape(same.shape), axis=1)
        joint = truth * flips.take(labels, axis=1) + 1e-300
        likelihood = joint.sum(axis=0)
        return truth, flips, joint / likelihood, likelihood

    def cost(theta: FloatArray) -> tuple[float, FloatArray]:
        truth, flips, posterior, likelihood = explain(theta)
        by_score, by_flip = truth - posterior, posterior.sum(axis=1)[:, None] * flips - posterior @ given
        slope = np.concatenate([[np.vdot(by_score, scores), by_flip.trace()], by_score.sum(axis=1), by_flip.ravel()])
        return precision @ (theta - mean) ** 2 / 2 - np.log(likelihood).sum(), slope + precision * (theta - mean)

    theta = minimize(cost, mean, jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x
    _, _, posterior, likelihood = explain(theta)
    # Scores that explain the labels no better than the classes' sizes do are guesses.
    if np.log(likelihood / given.mean(axis=0)[labels]).sum() <= 0:
        return np.zeros(n)
    return 1 - posterior[labels, np.arange(n)]


def target_doubts(predicted: FloatArray, targets: FloatArray) -> FloatArray:
    """Give each P(the target is wrong). A hard range of predictions is judged by its own spread.

    Otherwise, where most targets are exactly 0 and predicted so, all the others would be outliers.
    """
    residuals = targets - predicted
    doubts = _residual_doubts(residuals)
    # Ties fall at random, since wrong targets may be next to each other in the data.
    order = np.lexsort((np.random.default_rng(0).random(len(doubts)), predicted))
    doubted, window = doubts[order] > 0.5, np.ones(_NEIGHBOURS)
    crowded = np.convolve(np.convolve(doubted, window, "valid") >= _CROWD, window) > 0
    if len(hard := order[crowded & doubted]):
        doubts[hard] = _residual_doubts(residuals[hard])
    return doubts


def _residual_doubts(residuals: FloatArray) -> FloatArray:
    """Fit the residuals by EM as a mixture of Student's t and a uniform, and give each P(uniform)."""
    centre, span = np.median(residuals), np.ptp(residuals)
    scale, share = 1.5 * np.median(np.abs(residuals - centre)), 0.1
    if span == 0:
        return np.zeros(len(residuals))
    peak = 1 / (np.sqrt(_DEGREES) * beta(0.5, _DEGREES / 2))
    for _ in range(50):
        scale = max(scale, 1e-6 * span)
        z = (residuals - centre) / scale
        right = (1 - share) * peak * (1 + z**2 / _DEGREES) ** (-(_DEGREES + 1) / 2) / scale
        doubts = share / span / (share / span + right)
        pull = (1 - doubts) * (_DEGREES + 1) / (_DEGREES + z**2)
        centre, share = np.average(residuals, weights=pull), min(doubts.mean(), 0.5)
        scale = np.sqrt(pull @ (residuals - centre) ** 2 / (1 - doubts).sum())
    return doubts
