"""The self-paced wrappers against their plain estimators, on scikit-learn's bundled data with spoilt labels.

python examples/benchmarks/noisy_labels.py [classifiers | regressors]
"""

import sys
import time

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.preprocessing import StandardScaler

from spl_framework.sklearn import SelfPacedClassifier, SelfPacedRegressor

NOISE = (0.0, 0.1, 0.3)
KEEP = (0.9, 0.7)
SPLITS = 5


def spoil(y, share, classes, rng):
    """Give that share of the samples another class, or add a large positive error to their target."""
    y, rows = y.copy(), rng.permutation(len(y))[: round(share * len(y))]
    if classes:
        y[rows] = (y[rows] + rng.integers(1, classes, len(rows))) % classes
    else:
        y[rows] += 5 * y.std() * rng.random(len(rows))
    return y


def print_rows(name, load, plain):
    X, y = load(return_X_y=True)
    classes = len(set(y)) if is_classifier(plain) else 0
    wrapper = SelfPacedClassifier if classes else SelfPacedRegressor
    estimators = [plain, *(wrapper(plain, keep=keep) for keep in KEEP)]
    for noise in NOISE:
        errors, seconds = np.zeros((2, len(estimators), SPLITS))
        for split, (train, test) in enumerate(ShuffleSplit(SPLITS, test_size=0.5, random_state=0).split(X)):
            scaled = StandardScaler().fit(X[train]).transform(X)
            spoilt = spoil(y[train], noise, classes, np.random.default_rng(split))
            for column, estimator in enumerate(estimators):
                start = time.process_time()
                guess = clone(estimator).fit(scaled[train], spoilt).predict(scaled[test])
                seconds[column, split] = time.process_time() - start
                errors[column, split] = 100 * np.mean(guess != y[test]) if classes else np.abs(guess - y[test]).mean()
        cells = " | ".join(f"{row.mean():.1f} ± {row.std(ddof=1):.1f}" for row in errors)
        print(f"| {name} | {noise:.0%} | {cells} | {seconds[1].sum() / seconds[0].sum():.0f}× |", flush=True)


def classifiers():
    print_rows("Breast cancer, logistic regression", load_breast_cancer, LogisticRegression(max_iter=500))
    print_rows("Digits, logistic regression", load_digits, LogisticRegression(max_iter=500))
    print_rows("Breast cancer, random forest", load_breast_cancer, RandomForestClassifier(30, random_state=0))


def regressors():
    print_rows("Diabetes, ridge regression", load_diabetes, Ridge())


if __name__ == "__main__":
    parts = {"classifiers": classifiers, "regressors": regressors}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    print(f"| Data and estimator | Spoilt | Plain | {' | '.join(f'`keep={keep}`' for keep in KEEP)} | CPU time |")
    print("| --- " * (4 + len(KEEP)) + "|")
    for part in sys.argv[1:] or parts:
        parts[part]()
