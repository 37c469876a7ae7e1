"""Draw the idea of self-paced learning: two classes in the plane, and the easy set growing as K falls.

python examples/easy_set.py easy_set.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize
from scipy.special import expit

from spl_framework import Fit, Schedule, self_paced

rng = np.random.default_rng(0)
y = np.repeat([-1, 1], 60)
points = rng.normal(size=(len(y), 2)) * [1.0, 1.3] + y[:, None] * [1.1, 0.7]
X = np.column_stack([points, np.ones(len(y))])


class Logistic:
    """A learner needs one method: a weighted fit that gives every sample's loss."""

    def __init__(self):
        self.fits = {}

    def fit(self, weights, tolerance):
        def objective(w):
            margins = y * (X @ w)
            return w @ w / 2 + weights @ np.logaddexp(0, -margins), w - X.T @ (weights * y * expit(-margins))

        w = minimize(objective, np.zeros(3), jac=True).x
        # The loop keeps only its best model, and the picture needs the one for each easy set.
        self.fits[(weights > 0).tobytes()] = w
        return Fit(w, np.logaddexp(0, -y * (X @ w)), penalty=w @ w / 2)


def draw(axes, step, w):
    for label, colour, marker in ((-1, "#e16f24", "o"), (1, "#1f6feb", "s")):
        axes.scatter(*points[(y == label) & step.easy].T, s=22, marker=marker, color=colour, linewidths=0.7)
        axes.scatter(*points[(y == label) & ~step.easy].T, s=22, marker=marker, fc="none", ec=colour, linewidths=0.7)
    axes.axline((-w[2] / w[0], 0), (-(w[2] + w[1]) / w[0], 1), color="#1f2328", linewidth=1.2)
    axes.set_title(f"K = {step.K:.2g}: {step.easy.sum()} of {len(y)} easy", fontsize=11)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_color("#d8dee4")


learner = Logistic()
result = self_paced(learner, np.ones(len(y)), Schedule(warm_up=1, start=0.3, balance=True), strata=(y > 0).astype(int))
steps = [step for step in result.rounds if step.K]
figure = Figure((11, 3.1), layout="constrained")
for axes, place in zip(figure.subplots(1, 4), np.linspace(0, len(steps) - 1, 4).round().astype(int), strict=True):
    draw(axes, steps[place], learner.fits[steps[place].easy.tobytes()])
figure.supxlabel("Filled points are easy, and the line is fitted to them. Hollow points wait.", fontsize=10)
figure.savefig(path := sys.argv[1] if len(sys.argv) > 1 else "easy_set.png", dpi=110)
print(f"Wrote {path}.")
