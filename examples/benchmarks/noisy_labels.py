"""The self-paced wrappers beside their plain estimators and cleanlab, on data with spoilt labels.

python examples/benchmarks/noisy_labels.py DATA [linear | forest | regressors]

DATA holds MNIST's IDX files in digits/mnist/. The classifiers need `pip install cleanlab`.
"""

import gzip
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.preprocessing import StandardScaler

from spl_framework.sklearn import SelfPacedClassifier, SelfPacedRegressor

NOISE = (0.0, 0.1, 0.3)
SPLITS = 3
MNIST_IMAGES = 1000


def spoil(y, share, classes, rng):
    """Give that share of the samples another class, or add a large positive error to their target."""
    y, rows = y.copy(), rng.permutation(len(y))[: round(share * len(y))]
    if classes:
        y[rows] = (y[rows] + rng.integers(1, classes, len(rows))) % classes
    else:
        y[rows] += 5 * y.std() * rng.random(len(rows))
    return y


def mnist(data):
    def read(name, header, width):
        with gzip.open(data / "digits" / "mnist" / name) as file:
            return np.frombuffer(file.read(header + MNIST_IMAGES * width), np.uint8, offset=header)

    images, labels = read("train-images-idx3-ubyte.gz", 16, 784), read("train-labels-idx1-ubyte.gz", 8, 1)
    return images.reshape(-1, 784) / 255, labels.astype(int)


def rivals(plain):
    wrapper = SelfPacedClassifier if is_classifier(plain) else SelfPacedRegressor
    makers = {
        "Plain": lambda: clone(plain),
        '`keep="auto"`': lambda: wrapper(plain, keep="auto"),
    }
    if is_classifier(plain):
        from cleanlab.classification import CleanLearning

        # In one process, so that all its CPU time is counted and none goes on starting others.
        makers["cleanlab"] = lambda: CleanLearning(clone(plain), seed=0, find_label_issues_kwargs={"n_jobs": 1})
    else:
        makers["`keep=0.9`"] = lambda: wrapper(plain)
    return makers


def measure(makers, X, y, noise, classes, scale):
    """The errors and the CPU seconds, each by estimator and split."""
    errors, seconds = np.zeros((2, len(makers), SPLITS))
    for split, (train, test) in enumerate(ShuffleSplit(SPLITS, test_size=0.5, random_state=0).split(X)):
        scaled = StandardScaler().fit(X[train]).transform(X) if scale else X
        spoilt = spoil(y[train], noise, classes, np.random.default_rng(split))
        for column, make in enumerate(makers.values()):
            estimator, start = make(), time.process_time()
            estimator.fit(scaled[train], spoilt)
            seconds[column, split] = time.process_time() - start
            guess = estimator.predict(scaled[test])
            errors[column, split] = 100 * np.mean(guess != y[test]) if classes else np.abs(guess - y[test]).mean()
    return errors, seconds


def print_table(plain, sets):
    def row(*cells):
        print("|", " | ".join(cells), "|", flush=True)

    makers, results = rivals(plain), []
    row(f"`{type(plain).__name__}`", "Spoilt", *makers)
    row(*["---"] * (2 + len(makers)))
    for name, (X, y) in sets.items():
        for noise in NOISE:
            results.append(measure(makers, X, y, noise, len(set(y)) * is_classifier(plain), scale=name != "MNIST"))
            row(name, f"{noise:.0%}", *(f"{errors.mean():.1f} ± {errors.std(ddof=1):.1f}" for errors in results[-1][0]))
    errors, seconds = np.stack(results, axis=2)
    row("**Mean**", "", *(f"{each.mean():.2f}" for each in errors))
    row("**CPU seconds**", "", *(f"{each.sum():.1f}" for each in seconds))
    print()


def classifiers(plain, data):
    bundled = {"Iris": load_iris, "Wine": load_wine, "Breast cancer": load_breast_cancer, "Digits": load_digits}
    print_table(plain, {name: load(return_X_y=True) for name, load in bundled.items()} | {"MNIST": mnist(data)})


def regressors(data):
    print_table(Ridge(), {"Diabetes": load_diabetes(return_X_y=True)})


PARTS = {
    "linear": lambda data: classifiers(LogisticRegression(max_iter=500), data),
    "forest": lambda data: classifiers(RandomForestClassifier(30, random_state=0), data),
    "regressors": regressors,
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir() or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))
